"""`load`: from what a user calls a model to a translator or a language model, on an engine."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from keras_transformer.errors import InputError
from keras_transformer.exporting.versions import generator_export, versions
from keras_transformer.hub import Repository
from keras_transformer.shipped import is_published, locate
from keras_transformer.startup import import_tensorflow
from keras_transformer.translation.notices import LANGUAGE_MODELS, only_generates
from keras_transformer.version import __version__

ENGINES = ("tensorflow", "ctranslate2")


def load(
    model: str | os.PathLike,
    prefix: str | None = None,
    target_lang: str | None = None,
    engine: str | None = None,
) -> Any:
    """Open a MODEL, which is any of these:

    - a shipped model's name, such as "en-zh";
    - a run folder, an export, or a folder of numbered versions, where the highest wins;
    - a run's `checkpoints` folder, which stands for its weights whatever became of its export;
    - a published checkpoint: its folder, or its name on the hub, such as "hf:google-t5/t5-small".

    If it writes several languages, `target_lang` chooses one. `prefix` instead gives a checkpoint
    the words to put before each source, or Marian's language token, such as "cmn_Hans".

    With `engine="ctranslate2"`, the model is converted once and kept in the user's cache. After
    that, as for a CTranslate2 export, TensorFlow is not imported.

    A `Generator`'s export gives it back. That, and a checkpoint of the Llama or GPT-2 family, have
    `generate` and `stream`.
    """
    check_engine(engine)
    if not is_language_model(place := locate(model)):
        return load_for(None, model, prefix, target_lang, engine)
    if prefix or target_lang or engine == "ctranslate2":
        raise InputError(
            f"{model} is a language model. It takes no prefix or target_lang, and runs only on "
            "TensorFlow, so give `load` its name alone."
        )
    import_tensorflow()
    from keras_transformer.exporting import saved_model
    from keras_transformer.models.pretrained import families

    if export := generator_export(place):
        return saved_model.read_generator(export)
    return families.read_generator(Repository(str(place)))


def load_for(
    task: str | None,
    model: str | os.PathLike,
    prefix: str | None,
    target_lang: str | None,
    engine: str | None = None,
) -> Any:
    check_engine(engine)
    place = locate(model)
    if is_language_model(place):
        raise only_generates(str(model), task)
    fingerprint = fingerprint_of(place, prefix, target_lang)
    translator = _on_engine(task, model, place, prefix, target_lang, engine)
    translator.loaded_from = fingerprint, translator.settings
    translator.asked_lang = target_lang
    return translator


def fingerprint_of(
    place: Path | str, prefix: str | None, target_lang: str | None
) -> Callable[[], str]:
    """Tells models apart without loading them, and is the same on any machine."""
    if not is_published(place):
        exports = Path(place, "export") if Path(place, "run.json").is_file() else Path(place)
        place = [place, *versions(exports).values()][-1]

    @cache
    def fingerprint() -> str:
        if isinstance(place, str):
            return f"{Repository(place).need('config.json').parent.name} {prefix} {target_lang}"
        hashes = []
        for path in _files_of(place):
            with path.open("rb") as file:
                hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
        return f"{hashes} {prefix} {target_lang}"

    return fingerprint


def _on_engine(
    task: str | None,
    model: str | os.PathLike,
    place: Path | str,
    prefix: str | None,
    target_lang: str | None,
    engine: str | None,
) -> Any:
    export = ctranslate2_export(place)
    if engine == "tensorflow" or not (engine or export):
        return _for_tensorflow(task, place, prefix, target_lang)
    from keras_transformer.exporting.ctranslate2_engine import CTranslate2Translator

    if export and prefix is not None:
        raise InputError(f"{model} keeps the prefix that it was made with, so leave --prefix out.")
    translator = CTranslate2Translator(export or _converted(place, prefix))
    task = task or (target_lang and "translate")
    return translator.for_task(task, target_lang) if task else translator


def check_engine(engine: str | None) -> None:
    if engine not in (None, *ENGINES):
        raise InputError(f"The engine must be {' or '.join(ENGINES)}, not {engine!r}.")


def ctranslate2_export(place: Path | str) -> Path | None:
    """The folder itself or its highest version, if that is one, whole or not."""
    if isinstance(place, str):
        return None
    folder = [place, *versions(place).values()][-1]
    return (
        folder
        if any((folder / n).exists() for n in ("model.bin", "keras_transformer.json"))
        else None
    )


def is_language_model(place: Path | str) -> bool:
    if generator_export(place):
        return True
    is_checkpoint = is_published(place) and not ctranslate2_export(place)
    return is_checkpoint and Repository(str(place)).family in LANGUAGE_MODELS


def _for_tensorflow(*arguments: Any) -> Any:
    import_tensorflow()
    from keras_transformer.exporting import tensorflow_loading

    return tensorflow_loading.load_for(*arguments)


def _converted(place: Path | str, prefix: str | None) -> Path:
    import platformdirs

    from keras_transformer.exporting.ctranslate2_engine import check_installed

    check_installed()
    key = hashlib.sha256(repr((__version__, prefix, _state_of(place))).encode()).hexdigest()
    folder = platformdirs.user_cache_path("keras-transformer") / "ctranslate2" / key[:20]
    if known := versions(folder):
        return known[max(known)]
    translator = _for_tensorflow(None, place, prefix, None)
    print(f"Converting {place} for CTranslate2, once, into {folder}...", file=sys.stderr)
    from keras_transformer.exporting.export import export

    return export(translator, folder, "ctranslate2")


def _state_of(place: Path | str) -> object:
    """What changes whenever a model does: the hub's commit, or its files' sizes and times."""
    if isinstance(place, str):
        return str(Repository(place).need("config.json"))
    found = ((path, path.stat()) for path in _files_of(place))
    return sorted((str(path.resolve()), about.st_size, about.st_mtime_ns) for path, about in found)


def _files_of(folder: Path) -> list[Path]:
    paths = folder.iterdir() if is_published(folder) else folder.rglob("*")
    return sorted(path for path in paths if path.is_file() and path.name[0] != ".")
