"""From what a user calls a model to a translator."""

import os

from keras_transformer.errors import InputError
from keras_transformer.saving.run_folder import RunFolder
from keras_transformer.saving.saved_model import LoadedTranslator
from keras_transformer.saving.versions import versions
from keras_transformer.shipped import locate
from keras_transformer.translation import Translator


def load(model: str | os.PathLike) -> Translator | LoadedTranslator:
    """Open a run folder, a SavedModel, a folder of numbered versions (the highest wins), or a
    shipped model by its name, such as "en-zh"."""
    folder = locate(model)
    run = RunFolder(folder)
    if (folder / "saved_model.pb").is_file():
        return LoadedTranslator(folder)
    if numbered := versions(run.exports if run.started else folder):
        return load(numbered[max(numbered)])
    if (folder / "model.bin").is_file():
        raise InputError(f"{folder} is for CTranslate2. Give the model that it was exported from.")
    if run.started:
        return run.last_translator()
    raise InputError(
        f"{folder} holds no model. Give the --out folder of `train`, `demo` or `export`, or a "
        "SavedModel inside it."
    )
