"""The trained models that come with the package, and the folders that hold models."""

import json
import os
from pathlib import Path
from typing import Any

from keras_transformer.errors import InputError

HUB = "hf:"  # Before the name of a model on the Hugging Face hub.
DEFAULT = "en-zh"
ABOUT = {
    "en-zh": "English to Simplified Chinese; everyday text and first drafts",
    "zh-en": "Chinese, Simplified or Traditional, to English; everyday text and first drafts",
    "multi30k-en-de": "English to German; tokenised lower-case captions; non-commercial use only",
}

_PACKAGE = Path(__file__).parent
# A wheel holds the folder inside the package. A clone holds it beside the package.
_INSTALLED = _PACKAGE / "saved_models"
FOLDER = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.parent / "saved_models"
_SIGNS_OF_A_MODEL = ("saved_model.pb", "run.json", "config.json", "*/saved_model.pb")


def installed() -> list[str]:
    return [name for name in ABOUT if (FOLDER / name).is_dir()]


def folder_of(name: str) -> Path:
    if name not in installed():
        raise InputError(
            f"{name} does not come with this installation. Clone the repository, and give "
            f"its folder saved_models/{name}."
        )
    return FOLDER / name


def settings_of(name: str) -> dict[str, Any]:
    """An installed model's languages, scripts and search settings, without loading it."""
    path = folder_of(name) / "1" / "assets.extra" / "keras_transformer.json"
    return json.loads(path.read_bytes())["translator"]


def is_published(place: Path | str) -> bool:
    """Whether what `locate` found is someone's checkpoint. CTranslate2 has a config.json too."""
    if isinstance(place, str):
        return True
    return (place / "config.json").is_file() and not (place / "model.bin").is_file()


def locate(model: str | os.PathLike) -> Path | str:
    """A MODEL's folder, or its name if it is on the hub.

    A model of the user's own wins over a shipped one of the same name. A corpus does not.
    """
    if str(model).startswith(HUB):
        return str(model)
    folder = Path(model).expanduser()
    if model in ABOUT and not any(any(folder.glob(sign)) for sign in _SIGNS_OF_A_MODEL):
        return folder_of(str(model))
    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder, nor a shipped model ({', '.join(installed())}). Give one "
            f"of those, the --out folder of `train`, `demo` or `export`, or {HUB}OWNER/NAME."
        )
    return folder


def cache_folder() -> Path:
    """For what can be made again."""
    if folder := os.environ.get("KERAS_TRANSFORMER_CACHE"):
        return Path(folder).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("keras-transformer")
