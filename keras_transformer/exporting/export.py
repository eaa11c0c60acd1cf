"""Writing a translator or a generator in one of the formats that other programs run."""

import os
from functools import partial
from pathlib import Path

from keras_transformer.decoding.generator import Generator
from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.exporting.ctranslate2_export import write_ctranslate2
from keras_transformer.exporting.saved_model import LoadedTranslator, write_saved_model
from keras_transformer.exporting.versions import add_version, generator_export, versions
from keras_transformer.models.pretrained.text_generator import PublishedGenerator
from keras_transformer.translation.notices import only_generates
from keras_transformer.translation.pivoting import ThroughEnglish

MAIN_FILES = {"savedmodel": "saved_model.pb", "ctranslate2": "model.bin"}


def export(
    translator: Translator | LoadedTranslator | Generator,
    folder: str | os.PathLike,
    format: str = "savedmodel",
    quantization: str = "float32",
) -> Path:
    """Write the next numbered version in `folder`, and return its path.

    `format` is "savedmodel" or "ctranslate2". The latter can also have `quantization="int8"`.
    """
    folder = Path(folder).expanduser()
    if isinstance(translator, PublishedGenerator):
        raise only_generates(translator.repository.name)
    if isinstance(translator, ThroughEnglish):
        raise translator.needs_one_model()
    if format not in MAIN_FILES:
        raise InputError(f"The format must be {' or '.join(MAIN_FILES)}, not {format!r}.")
    for other, name in MAIN_FILES.items():
        if other != format and any((path / name).exists() for path in versions(folder).values()):
            raise InputError(f"{folder} holds {other} exports. Choose a new or empty folder.")
    if versions(folder) and bool(generator_export(folder)) != isinstance(translator, Generator):
        kind = "a generator" if generator_export(folder) else "a translator"
        raise InputError(f"{folder} holds the exports of {kind}. Choose a new or empty folder.")
    if format == "ctranslate2":
        if isinstance(translator, Generator):
            raise InputError("A Generator exports only as a SavedModel. Leave the format out.")
        return add_version(
            folder, partial(write_ctranslate2, translator, quantization=quantization)
        )
    if quantization != "float32":
        raise InputError(
            f"A SavedModel is float32. For {quantization}, use the ctranslate2 format."
        )
    return add_version(folder, partial(write_saved_model, translator))
