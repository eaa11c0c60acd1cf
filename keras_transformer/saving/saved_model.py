"""Exporting a translator as a SavedModel, and loading one back."""

import errno
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from keras_transformer import __version__
from keras_transformer.errors import InputError
from keras_transformer.layers.common import Tensor
from keras_transformer.saving.files import read_settings, write_settings
from keras_transformer.saving.tokenizers import Tokenizers, read_tokenizers, write_tokenizers
from keras_transformer.saving.warmup import write_warmup
from keras_transformer.saving.weights import describe, rebuild, set_weights, weight_names
from keras_transformer.translation import Translator
from keras_transformer.translation.front import Front, Settings

FORMAT_VERSION = 1
EXTRAS = "assets.extra"  # The folder that TensorFlow sets aside for other programs' files.
SETTINGS = f"{EXTRAS}/keras_transformer.json"


def write_saved_model(translator: "Translator | LoadedTranslator", folder: Path) -> None:
    logger = tf.get_logger()
    level = logger.level
    logger.setLevel(max(level, logging.WARNING))  # It would announce the draft's temporary name.
    try:
        _write(translator, folder)
    except tf.errors.ResourceExhaustedError:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder)) from None
    finally:
        logger.setLevel(level)


def write_description(
    translator: "Translator | LoadedTranslator", folder: Path, **more: Any
) -> None:
    """The settings and the tokenizers."""
    names = write_tokenizers(folder, (translator.tokenizer, translator.target_tokenizer))
    settings = {
        "written_by": f"keras_transformer {__version__}",
        "model": describe(translator.model),
        "tokenizers": names,
        "translator": asdict(translator.settings),
        "provenance": translator.provenance,
    }
    write_settings(folder / Path(SETTINGS).name, FORMAT_VERSION, settings | more)


def _write(translator: "Translator | LoadedTranslator", folder: Path) -> None:
    live = translator.live if isinstance(translator, LoadedTranslator) else translator
    signatures = {"serving_default": live.serve, "compiled": live.serve_compiled}
    tf.saved_model.save(live, str(folder), signatures)
    (folder / EXTRAS).mkdir()
    write_warmup(folder / EXTRAS)
    write_description(translator, folder / EXTRAS, weights=weight_names(translator.model))


class LoadedTranslator(Front):
    """An export. It translates with its saved graph, and builds no Keras model unless asked.

    Once `.model` has been used, it translates with that, so that further training shows.
    """

    def __init__(self, folder: Path) -> None:
        if not (folder / SETTINGS).is_file():
            raise InputError(
                f"{folder} is a SavedModel, but it has no {SETTINGS}. Give a whole export of "
                "keras-transformer."
            )
        self.folder = folder
        self._stored = read_settings(folder / SETTINGS, FORMAT_VERSION)
        self.settings = Settings(**self._stored["translator"])
        self.provenance: dict[str, Any] = self._stored["provenance"]

    def __call__(self, text: Tensor) -> Tensor:
        return self._graph(text)

    search = property(lambda self: self._graph.search)
    score = property(lambda self: self._graph.score)
    attend = property(lambda self: self._graph.attend)
    tokenizer = property(lambda self: self._tokenizers[0])
    target_tokenizer = property(lambda self: self._tokenizers[-1])

    @property
    def model(self) -> keras.Model:
        """The trainable Keras model."""
        return self.live.model

    @cached_property
    def live(self) -> Translator:
        model = rebuild(self._stored["model"])
        with self._reading():
            reader = tf.train.load_checkpoint(str(self.folder / "variables" / "variables"))
            weights = {
                name: reader.get_tensor(f"weights/{number}/.ATTRIBUTES/VARIABLE_VALUE")
                for number, name in enumerate(self._stored["weights"])
            }
        set_weights(model, weights)
        return Translator(model, *self._tokenizers, **asdict(self.settings))

    @cached_property
    def saved_model(self) -> Any:
        with self._reading():
            return tf.saved_model.load(str(self.folder))

    @property
    def _graph(self) -> Any:
        return self.live if "live" in vars(self) else self.saved_model

    @cached_property
    def _tokenizers(self) -> Tokenizers:
        with self._reading():
            return read_tokenizers(self.folder / EXTRAS, self._stored["tokenizers"])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, RuntimeError, IndexError, tf.errors.OpError) as error:
            cause = str(error).strip().partition("\n")[0][:200]
            raise InputError(
                f"The export in {self.folder} is damaged or incomplete ({cause}). "
                "Copy it or export it again."
            ) from None
