"""Opening the models of `serve`, and each later version of them, on the chosen engine."""

from pathlib import Path
from typing import Any

from keras_transformer.cli.options import opened
from keras_transformer.errors import InputError
from keras_transformer.exporting.ctranslate2_engine import CTranslate2Translator
from keras_transformer.exporting.loading import ctranslate2_export
from keras_transformer.exporting.versions import versions
from keras_transformer.serving.predict import PLAIN_SIGNATURES
from keras_transformer.serving.watcher import Signatures, VersionWatcher, warmed
from keras_transformer.shipped import is_published
from keras_transformer.translation.text_translator import TextTranslator


def watched(name: str, place: Path | str, **options: Any) -> VersionWatcher:
    """`options` are those of `load_to_serve`."""
    if is_published(place):  # It has no versions to follow.
        return VersionWatcher(None, lambda _: load_to_serve(place, **options), name)
    has_ctranslate2 = any(map(ctranslate2_export, versions(Path(place)).values()))

    def load(version: Path) -> tuple[TextTranslator, Signatures]:
        # TensorFlow is not to be imported only to find that a copy has hardly begun.
        if has_ctranslate2 and not (ctranslate2_export(version) or _has_graph(version)):
            raise InputError(f"{version} holds no whole export. Copy it again.")
        return load_to_serve(version, **options)

    return VersionWatcher(Path(place), load, name)


def load_to_serve(
    place: Path | str,
    prefix: str | None = None,
    target_lang: str | None = None,
    engine: str | None = None,
) -> tuple[TextTranslator, Signatures]:
    translator = warmed(opened(place, prefix, None, target_lang, engine))
    if isinstance(translator, CTranslate2Translator) or not _has_graph(Path(place)):
        return translator, PLAIN_SIGNATURES
    from keras_transformer.exporting.saved_model import describe_signatures

    return translator, describe_signatures(Path(place))


def _has_graph(folder: Path) -> bool:
    return (folder / "saved_model.pb").is_file()
