"""`read_corpus`: from what the user named to pairs in the direction that they asked for."""

import os
from pathlib import Path

from keras_transformer.corpus.files import MAX_UNPACKED_MB, find_files
from keras_transformer.corpus.formats.aligned import read_aligned
from keras_transformer.corpus.pairs import Corpus
from keras_transformer.errors import InputError


def read_corpus(
    *files: str | os.PathLike[str],
    source_lang: str | None = None,
    target_lang: str | None = None,
    reverse: bool = False,
    encoding: str | None = None,
    split: str = "train",
    max_unpacked_mb: int = MAX_UNPACKED_MB,
) -> Corpus:
    """Read two aligned files."""
    found = [file for path in files for file in find_files(Path(path), encoding, max_unpacked_mb)]
    if len(found) != 2:
        raise InputError("Give two aligned files.")
    corpus = read_aligned(*found)
    corpus.source_lang = source_lang or corpus.source_lang
    corpus.target_lang = target_lang or corpus.target_lang
    return corpus.swapped() if reverse else corpus
