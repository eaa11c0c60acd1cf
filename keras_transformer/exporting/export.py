"""Writing a translator in one of the formats that other programs run."""

import os
from functools import partial
from pathlib import Path

from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.exporting.ctranslate2_export import write_ctranslate2
from keras_transformer.exporting.saved_model import LoadedTranslator, write_saved_model
from keras_transformer.exporting.versions import add_version, versions
from keras_transformer.models.pretrained.text_generator import TextGenerator
from keras_transformer.translation.notices import only_generates

MAIN_FILES = {"savedmodel": "saved_model.pb", "ctranslate2": "model.bin"}


def export(
    translator: Translator | LoadedTranslator,
    folder: str | os.PathLike,
    format: str = "savedmodel",
    quantization: str = "float32",
) -> Path:
    """Write the next numbered version in `folder`, and return its path.

    `format` is "savedmodel" or "ctranslate2". The latter can also have `quantization="int8"`.
    """
    folder = Path(folder).expanduser()
    if isinstance(translator, TextGenerator):
        raise only_generates(translator.repository.name)
    if format not in MAIN_FILES:
        raise InputError(f"The format must be {' or '.join(MAIN_FILES)}, not {format!r}.")
    for other, name in MAIN_FILES.items():
        if other != format and any((path / name).exists() for path in versions(folder).values()):
            raise InputError(f"{folder} holds {other} exports. Choose a new or empty folder.")
    if format == "ctranslate2":
        return add_version(
            folder, partial(write_ctranslate2, translator, quantization=quantization)
        )
    if quantization != "float32":
        raise InputError(
            f"A SavedModel is float32. For {quantization}, use the ctranslate2 format."
        )
    return add_version(folder, partial(write_saved_model, translator))
