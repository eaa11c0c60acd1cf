"""`load`: from what a user calls a model to a translator or a language model, on an engine."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from keras_transformer import choosing
from keras_transformer.choosing import Route
from keras_transformer.errors import InputError
from keras_transformer.exporting import conversions
from keras_transformer.exporting.ctranslate2_engine import CTranslate2Translator
from keras_transformer.exporting.versions import files_of, generator_export, newest, versions
from keras_transformer.hub import Repository
from keras_transformer.languages import closeness, language_tag
from keras_transformer.shipped import is_published, locate
from keras_transformer.startup import import_tensorflow
from keras_transformer.translation.notices import LANGUAGE_MODELS, only_generates
from keras_transformer.translation.pivoting import ThroughEnglish

ENGINES = ("tensorflow", "ctranslate2")


def load(
    model: str | os.PathLike | None = None,
    prefix: str | None = None,
    target_lang: str | None = None,
    engine: str | None = None,
    source_lang: str | None = None,
) -> Any:
    """Open a translator for two languages, as in `load(source_lang="de", target_lang="en")`.

    That is a model on this machine, or else OPUS-MT's, which is downloaded, or else two in turn,
    through English. Or open a MODEL, which is any of these:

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
    if model is None:
        choosing.check_no_prefix(prefix)
        return load_route(choosing.announced(choosing.route(source_lang, target_lang)), engine)
    if not is_language_model(place := locate(model)):
        return load_for(None, model, prefix, target_lang, engine, source_lang)
    if prefix or source_lang or target_lang or engine == "ctranslate2":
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
    source_lang: str | None = None,
    quickest: bool = False,
) -> Any:
    """With no `engine`, it is the model's own or, if `quickest`, CTranslate2 where that can be."""
    check_engine(engine)
    place = locate(model)
    if is_language_model(place):
        raise only_generates(str(model), task)
    if source_lang:
        choosing.known_language(source_lang)
    task = task or (target_lang and "translate")
    translator = _on_engine(task, place, prefix, target_lang, engine, quickest)
    own = translator.settings.source_lang
    if source_lang and own and not closeness(source_lang, own):
        raise InputError(
            f"The model reads {own}, not {source_lang!r:.40}. Leave --model out, and the languages "
            "choose one."
        )
    return _as_loaded(translator, fingerprint_of(place, prefix, target_lang), target_lang)


def load_route(route: Route, engine: str | None = None, quickest: bool = False) -> Any:
    first, *others = (load_step(step, engine, quickest) for step in route.steps)
    translator = ThroughEnglish(first, *others) if others else first
    return _as_loaded(translator, partial(fingerprint_of_route, route), route.target)


def load_step(step: choosing.Step, engine: str | None, quickest: bool = False) -> Any:
    """A model for a group of languages does not know that it was chosen for these two."""
    model = load_for("translate", step.place, None, step.target, engine, quickest=quickest)
    source, target = model.settings.languages
    if source and target:
        return model
    languages = {"source_lang": source or step.source, "target_lang": target or step.target}
    return model.with_settings(replace(model.settings, **languages))


def _as_loaded(translator: Any, fingerprint: Callable[[], str], target_lang: str | None) -> Any:
    translator.asked_lang = target_lang
    translator.loaded_from = fingerprint, (translator.settings, translator.traditional)
    return translator


def fingerprint_of_route(route: Route) -> str:
    """That of a shipped model alone is the same whether it was chosen or named."""
    *before, last = route.steps
    asked = language_tag(route.target)
    if not before and isinstance(last.place, Path):
        return fingerprint_of(last.place, None, None if asked == last.target else asked)()
    return " ".join(f"{x.source} {fingerprint_of(x.place, None, asked)()}" for x in route.steps)


def fingerprint_of(
    place: Path | str, prefix: str | None, target_lang: str | None
) -> Callable[[], str]:
    """Tells models apart without loading them, and is the same on any machine and engine."""
    place = newest(place)

    @cache
    def fingerprint() -> str:
        if isinstance(place, str):
            return f"{Repository(place).need('config.json').parent.name} {prefix} {target_lang}"
        hashes = []
        for path in files_of(place):
            with path.open("rb") as file:
                hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
        return f"{hashes} {prefix} {target_lang}"

    return fingerprint


def _on_engine(
    task: str | None,
    place: Path | str,
    prefix: str | None,
    target_lang: str | None,
    engine: str | None,
    quickest: bool,
) -> Any:
    export = ctranslate2_export(place)
    if engine == "tensorflow" or not (engine or export or quickest):
        return _on_tensorflow().load_for(task, place, prefix, target_lang)
    if export and prefix is not None:
        raise InputError(f"{place} keeps the prefix that it was made with, so leave --prefix out.")

    def original() -> Any:
        """Set to no task, since one conversion serves them all."""
        if task and is_published(place):
            _on_tensorflow().check_task(task, str(place), prefix, target_lang)
        return _on_tensorflow().load_for(None, place, prefix, None)

    if export:
        translator = CTranslate2Translator(export)
    else:
        translator = conversions.converted(newest(place), prefix, original, must=bool(engine))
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


def _on_tensorflow() -> Any:
    import_tensorflow()
    from keras_transformer.exporting import tensorflow_loading

    return tensorflow_loading
