"""From what a user calls a model to a translator."""

import os
from pathlib import Path

from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.saving.run_models import from_checkpoints
from keras_transformer.saving.saved_model import EXTRAS, LoadedTranslator
from keras_transformer.shipped import locate
from keras_transformer.storage.run_folder import RunFolder
from keras_transformer.storage.versions import versions


def load(model: str | os.PathLike, *, prefix: str | None = None) -> Translator | LoadedTranslator:
    """Open a MODEL, which is any of these:

    - a shipped model's name, such as "en-zh";
    - a run folder, a SavedModel, or a folder of numbered versions, where the highest wins;
    - a run's `checkpoints` folder, which stands for its weights whatever became of its export;
    - a Marian checkpoint's folder, or its name on the hub, such as "hf:Helsinki-NLP/opus-mt-en-de".
      If it writes several languages, `prefix` chooses one, such as "cmn_Hans".
    """
    folder = find_folder(model, prefix)
    run, around = RunFolder(folder), RunFolder(folder.parent)
    if around.started and folder == around.checkpoints.folder:
        return from_checkpoints(around)
    if _is_export(folder):
        return LoadedTranslator(folder)
    if numbered := versions(run.exports if run.started else folder):
        return load(numbered[max(numbered)])
    if (folder / "model.bin").is_file():
        raise InputError(f"{folder} is for CTranslate2. Give the model that it was exported from.")
    if run.started:
        return from_checkpoints(run)
    raise InputError(
        f"{folder} holds no model. Give the --out folder of `train`, `demo` or `export`, a "
        "SavedModel inside it, or a Marian checkpoint with its config.json."
    )


def _is_export(folder: Path) -> bool:
    """Whole or not. A run exports nothing but SavedModels."""
    has_a_part = any((folder / name).exists() for name in ("saved_model.pb", EXTRAS))
    return has_a_part or RunFolder.of_export(folder) is not None


def find_folder(model: str | os.PathLike, prefix: str | None = None) -> Path:
    """The folder that stands for a MODEL. For a published one, that is its converted copy."""
    place = locate(model)
    # CTranslate2's folders have a config.json too.
    if isinstance(place, str) or (
        (place / "config.json").is_file() and not (place / "model.bin").is_file()
    ):
        from keras_transformer.saving.converting import converted

        return converted(str(place), prefix)
    if prefix is not None:
        raise InputError(
            f"{model} is no Marian checkpoint. An export keeps the prefix that it was made with, "
            "so leave --prefix out."
        )
    return place
