"""A published checkpoint becomes an ordinary export once, and that is kept."""

import hashlib
import sys
from functools import partial
from pathlib import Path

import filelock
import pooch

from keras_transformer import __version__
from keras_transformer.pretrained.marian import FILES, read_marian, read_tokenizers
from keras_transformer.pretrained.marian_config import read_marian_config
from keras_transformer.pretrained.repository import Repository
from keras_transformer.pretrained.weight_files import find_weights
from keras_transformer.saving.saved_model import write_saved_model
from keras_transformer.storage.versions import add_version, versions


def converted(name: str, prefix: str | None) -> Path:
    """The folder of the export that stands for this checkpoint, as its files are now."""
    repository = Repository(name)
    # The small files first, so that a mistake shows before the weights are downloaded.
    source, _ = read_tokenizers(repository, read_marian_config(repository), prefix)
    files = [*map(repository.need, FILES), find_weights(repository)]
    stamps = [(path.resolve(), path.stat().st_size, path.stat().st_ctime_ns) for path in files]
    key = hashlib.sha256(repr((__version__, source.vocabulary.prefix, stamps)).encode()).hexdigest()
    folder = pooch.os_cache("keras-transformer") / "models" / key[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not versions(folder):
            print(f"Converting {name}, once, into {folder}...", file=sys.stderr)
            add_version(folder, partial(write_saved_model, read_marian(repository, prefix)))
    return folder
