"""From what a user calls a model to a translator."""

import os
from pathlib import Path

from keras_transformer.errors import InputError
from keras_transformer.saving.run_folder import RunFolder
from keras_transformer.saving.saved_model import LoadedTranslator
from keras_transformer.saving.versions import versions
from keras_transformer.translation import Translator


def load(model: str | os.PathLike) -> Translator | LoadedTranslator:
    """Open a run folder, a SavedModel, or a folder of numbered versions, where the highest wins."""
    folder = Path(model).expanduser()
    run = RunFolder(folder)
    if (folder / "saved_model.pb").is_file():
        return LoadedTranslator(folder)
    if numbered := versions(run.exports if run.started else folder):
        return load(numbered[max(numbered)])
    if (folder / "model.bin").is_file():
        raise InputError(f"{folder} is for CTranslate2. Give the model that it was exported from.")
    if run.started:
        return run.last_translator()
    problem = "holds no model" if folder.is_dir() else "is not a folder"
    raise InputError(
        f"{folder} {problem}. Give the --out folder of `train`, `demo` or `export`, or a "
        "SavedModel inside it."
    )
