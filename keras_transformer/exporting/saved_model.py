"""Exporting a translator or a generator as a SavedModel, and loading one back."""

import errno
import logging
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import pydantic
import tensorflow as tf
from google.protobuf.json_format import MessageToDict
from google.protobuf.wrappers_pb2 import BytesValue
from tensorflow.core.protobuf import saved_model_pb2

from keras_transformer.decoding.generator import Generator
from keras_transformer.decoding.graph_engine import GraphEngine, SingleSentences, in_this_thread
from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.exporting.model_state import (
    Origin,
    Tokenizers,
    describe,
    provenance_now,
    read_tokenizers,
    rebuild,
    weight_names,
    write_tokenizers,
)
from keras_transformer.exporting.plain_tokenizers import read_tokenizer
from keras_transformer.exporting.run_folder import RunFolder
from keras_transformer.exporting.settings_files import (
    EXPORT_VERSION,
    GENERATOR_VERSION,
    DamagedFile,
    ExportSettings,
    GeneratorSettings,
    read_settings,
    write_settings,
)
from keras_transformer.exporting.versions import GENERATOR_SETTINGS
from keras_transformer.layers.common import Tensor
from keras_transformer.layers.weights import weights_hash
from keras_transformer.plots import Explanation
from keras_transformer.process import callers, is_large
from keras_transformer.translation.engine import Engine
from keras_transformer.translation.settings import Settings
from keras_transformer.translation.text_translator import TextTranslator
from keras_transformer.version import __version__

EXTRAS = "assets.extra"  # The folder that TensorFlow sets aside for other programs' files.
SETTINGS = f"{EXTRAS}/keras_transformer.json"
_WARMUP_FILE = "tf_serving_warmup_requests"
_WARMUP_TEXTS = ("Hello.", "One, two, three.")  # Any language will do: it is the graph that warms.


def write_saved_model(exported: "Translator | LoadedTranslator | Generator", folder: Path) -> None:
    logger = tf.get_logger()
    level = logger.level
    logger.setLevel(max(level, logging.WARNING))  # It would announce the draft's temporary name.
    try:
        if isinstance(exported, Generator):
            _write_generator(exported, folder)
        else:
            _write_translator(exported, folder)
    except tf.errors.ResourceExhaustedError:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder)) from None
    finally:
        logger.setLevel(level)


def write_description(
    translator: "Translator | LoadedTranslator", folder: Path, **more: Any
) -> None:
    """The settings and the tokenizers."""
    names = write_tokenizers(folder, (translator.tokenizer, translator.target_tokenizer))
    model = translator.model
    settings = {
        "written_by": f"keras_transformer {__version__}",
        "model": describe(model),
        "tokenizers": names,
        "translator": asdict(translator.settings),
        "provenance": provenance_now(translator.provenance, translator.origin, model),
    }
    write_settings(folder / Path(SETTINGS).name, EXPORT_VERSION, settings | more)


def _write_translator(translator: "Translator | LoadedTranslator", folder: Path) -> None:
    live = translator.live if isinstance(translator, LoadedTranslator) else translator
    signatures = {"serving_default": live.serve, "compiled": live.serve_compiled}
    tf.saved_model.save(live, str(folder), signatures)
    (folder / EXTRAS).mkdir()
    write_warmup(folder / EXTRAS)
    write_description(translator, folder / EXTRAS, weights=weight_names(translator.model))


def _write_generator(generator: Generator, folder: Path) -> None:
    tf.saved_model.save(generator, str(folder), {"serving_default": generator.serve})
    (folder / EXTRAS).mkdir()
    write_warmup(folder / EXTRAS)
    settings = {
        "written_by": f"keras_transformer {__version__}",
        "model": describe(generator.model),
        "tokenizers": write_tokenizers(folder / EXTRAS, (generator.tokenizer,) * 2),
        "max_tokens": generator.max_tokens,
        "weights": weight_names(generator.model),
    }
    write_settings(folder / GENERATOR_SETTINGS, GENERATOR_VERSION, settings)


def read_generator(folder: Path) -> Generator:
    files = _ExportFiles(folder, GENERATOR_SETTINGS, GENERATOR_VERSION, GeneratorSettings)
    return Generator(files.read_model(), files.tokenizers[0], files.stored["max_tokens"])


class LoadedTranslator(TextTranslator):
    """An export. It translates with its saved graph, and builds no Keras model unless asked.

    Once `.model` has been used, it translates with that, so that further training shows.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._files = folder, _TranslatorFiles(folder)  # Its tasks share these.
        self.settings = self._files.settings
        self.provenance: dict[str, Any] = dict(self._files.stored["provenance"])

    def __call__(self, text: Tensor) -> Tensor:
        """A sentence, or a batch of them -> translations, in the same shape."""
        text = tf.convert_to_tensor(text, tf.string)
        return tf.reshape(self._own_graph(tf.reshape(text, [-1])), tf.shape(text))

    @property
    def engine(self) -> Engine:
        files = self._files
        single = files.single_sentences if callers() > 1 else None
        return GraphEngine(files.graph, self.settings, lambda: files.tokenizers, single)

    search = property(lambda self: self._own_graph.search)
    score = property(lambda self: self._files.graph.score)
    attend = property(lambda self: self._files.graph.attend)
    tokenizer = property(lambda self: self._files.tokenizers[0])
    target_tokenizer = property(lambda self: self._files.tokenizers[-1])
    saved_model = property(lambda self: self._files.saved_model)
    origin = property(lambda self: self._files.origin)

    @property
    def model(self) -> keras.Model:
        """The trainable Keras model."""
        return self._files.live.model

    @property
    def live(self) -> Translator:
        live = self._files.live
        return live if self.settings == live.settings else live.with_settings(self.settings)

    def trace(self, source: str) -> Explanation:
        return self.live.trace(source)

    @property
    def _own_graph(self) -> Any:
        """The saved signatures do the task that was chosen when they were saved."""
        return self._files.graph if self.settings == self._files.settings else self.live


class _ExportFiles:
    """Each is read when it is first needed, and any damage is named."""

    def __init__(
        self, folder: Path, settings: str, version: int, schema: type[pydantic.BaseModel]
    ) -> None:
        self.folder, self._settings_file = folder, settings
        self._need("saved_model.pb", settings)
        try:
            self.stored = read_settings(folder / settings, version, schema)
        except DamagedFile as error:
            raise self._damaged(error.problem) from None
        self._need(*(f"{EXTRAS}/{name}" for name in self.stored["tokenizers"]))

    def read_model(self) -> keras.Model:
        with self._reading(self._settings_file):
            model = rebuild(self.stored["model"])
        with self._reading("variables"):
            reader = tf.train.load_checkpoint(str(self.folder / "variables" / "variables"))
        with self._reading(self._settings_file):
            numbers = _stored_numbers(weight_names(model), self.stored["weights"])
        with self._reading("variables"):
            for weight, number in zip(model.weights, numbers, strict=True):
                weight.assign(reader.get_tensor(f"weights/{number}/.ATTRIBUTES/VARIABLE_VALUE"))
        return model

    @cached_property
    def tokenizers(self) -> Tokenizers:
        names = self.stored["tokenizers"]
        with self._reading(" or ".join(f"{EXTRAS}/{name}" for name in names)):
            return read_tokenizers(self.folder / EXTRAS, names)

    def _need(self, *names: str) -> None:
        for name in names:
            if not (self.folder / name).is_file():
                raise self._damaged(f"{self.folder / name} is missing.")

    @contextmanager
    def _reading(self, files: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (
            OSError,
            ValueError,
            TypeError,
            RuntimeError,
            LookupError,
            tf.errors.OpError,
        ) as error:
            cause = str(error).strip().partition("\n")[0][:200]
            raise self._damaged(f"{self.folder / files} is damaged ({cause}).") from None

    def _damaged(self, problem: str) -> InputError:
        if (run := RunFolder.of_export(self.folder)) is None:
            return InputError(f"{problem} Copy the whole export again, or export the model anew.")
        command = ["keras-transformer", "export", run.checkpoints.folder, "--out", run.exports]
        return InputError(
            f"{problem} Export the run again from its checkpoints: {shlex.join(map(str, command))}"
        )


class _TranslatorFiles(_ExportFiles):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, SETTINGS, EXPORT_VERSION, ExportSettings)
        self.settings = Settings(**self.stored["translator"])
        self.origin: Origin | None = None  # Known once the model is, for only then can it change.

    @cached_property
    def live(self) -> Translator:
        model = self.read_model()
        self.origin = Origin(str(self.folder), weights_hash(model), self.stored["provenance"])
        return Translator(model, *self.tokenizers, **asdict(self.settings))

    @cached_property
    def saved_model(self) -> Any:
        with self._reading("saved_model.pb or variables"):
            return tf.saved_model.load(str(self.folder))

    @property
    def graph(self) -> Any:
        return self.live if "live" in vars(self) else self.saved_model

    @cached_property
    def single_sentences(self) -> SingleSentences | None:
        if self.settings.tasks or is_large(self.folder):
            return None
        tokenizer = read_tokenizer(self.folder / EXTRAS / self.stored["tokenizers"][0])
        search, beam = self.saved_model.search_compiled, self.settings.beam
        return SingleSentences(
            lambda text: in_this_thread(search, *map(tf.constant, ([text], beam, 1))),
            lambda text: len(tokenizer.encode_source(text)),
        )


def _stored_numbers(names: list[str], stored: list[str]) -> list[int]:
    """Where each of a rebuilt model's weights is among those of its export.

    Keras numbers the layers that were given no name, as in "dense_7", and not alike each time. So
    where the names differ in only that, the weights go by their order.
    """

    def role(name: str) -> list[str]:
        return [re.sub(r"_\d+$", "", part) for part in name.split("/")]

    def is_alike(one: str, other: str) -> bool:
        """A layer that was built before its model was has a shorter path."""
        return all(a == b for a, b in zip(role(one)[::-1], role(other)[::-1], strict=False))

    if len(names) == len(set(names)) and set(names) == set(stored):
        return [stored.index(name) for name in names]
    if len(names) == len(stored) and all(map(is_alike, names, stored)):
        return list(range(len(names)))
    differing = sorted(set(names) ^ set(stored))
    raise LookupError(f"the model and the export do not both have {', '.join(differing[:3])}")


def write_warmup(extras: Path) -> None:
    """Write the request that TensorFlow Serving replays before a new version takes traffic.

    The message types belong to tensorflow-serving-api, which pins its own TensorFlow. Only a few
    nested fields are needed, so they go by their numbers in Serving's apis/*.proto.
    """
    text = tf.make_tensor_proto(_WARMUP_TEXTS, tf.string).SerializeToString()
    model_spec = _field(3, b"serving_default")  # ModelSpec.signature_name
    entry = _field(1, b"text") + _field(2, text)  # A map's key and value.
    request = _field(1, model_spec) + _field(2, entry)  # PredictRequest.model_spec and .inputs
    record = _field(6, _field(1, request))  # PredictionLog.predict_log, PredictLog.request
    with tf.io.TFRecordWriter(str(extras / _WARMUP_FILE)) as writer:
        writer.write(record)


def _field(number: int, content: bytes) -> bytes:
    """A string or a message as a field: a byte for its number and kind, its length, and itself."""
    return bytes([number << 3 | 2]) + BytesValue(value=content).SerializeToString()[1:]


def describe_signatures(folder: Path) -> dict[str, Any]:
    """A SavedModel's signatures by name, as TensorFlow Serving's metadata route gives them."""
    saved = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    signatures = saved.meta_graphs[0].signature_def
    options: dict[str, Any] = {
        "preserving_proto_field_name": True,
        "always_print_fields_with_no_presence": True,
    }
    return {name: MessageToDict(each, **options) for name, each in signatures.items()}
