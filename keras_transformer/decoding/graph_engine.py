"""The Engine that runs a Translator's graph functions, live or loaded from a SavedModel."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer
from keras_transformer.formats.pairs import Pair
from keras_transformer.plots import Attention, readable_labels
from keras_transformer.translation.engine import Hypothesis, PairScore
from keras_transformer.translation.settings import SEARCH_RULES, Settings

_EXECUTOR = "SINGLE_THREADED_EXECUTOR"
# It runs loops as functions, and this also keeps TensorFlow from rewriting them for the usual one.
_CONFIG = tf.compat.v1.ConfigProto(experimental={"executor_type": _EXECUTOR}).SerializeToString()


def in_this_thread(function: Any, *arguments: Any) -> Any:
    """`function(*arguments)`, for a `tf.function` with one signature, live or loaded.

    A decoding step is some hundred operations of microseconds each. TensorFlow's usual executor
    hands them from thread to thread, which costs as much as the operations do.

    With a GPU, or any second device, it is run in the usual way.
    """
    if len(tf.config.list_logical_devices()) > 1 or tf.config.functions_run_eagerly():
        return function(*arguments)
    loaded = getattr(function, "concrete_functions", None)
    traced = loaded[0] if loaded else function.get_concrete_function()
    results = tf.raw_ops.StatefulPartitionedCall(
        args=[*tf.nest.flatten(arguments), *traced.captured_inputs],
        Tout=[each.dtype for each in traced.outputs],
        f=traced,
        config_proto=_CONFIG,
        executor_type=_EXECUTOR,
    )
    return tf.nest.pack_sequence_as(traced.structured_outputs, results)


LENGTHS = (16, 32, 64)  # `Translator.search_compiled` pads a source to a power of two.
AFTER = 20  # Sentences of one length. A server that is seldom used saves the time and the memory.


class SingleSentences:
    """Compiles the search for lengths that keep coming, while a server goes on answering.

    XLA about halves a small model's time for one sentence, after some seconds of compiling for each
    length. It does little for a batch or a large model, whose time goes to arithmetic.
    """

    def __init__(self, search: Callable[[str], object], count_tokens: Callable[[str], int]) -> None:
        self._search, self._count_tokens = search, count_tokens
        self._seen: Counter[int] = Counter()
        self._ready: set[int] = set()
        self._compiling = threading.Lock()

    def is_compiled_for(self, sentences: Sequence[str]) -> bool:
        if len(sentences) != 1:
            return False
        tokens = self._count_tokens(sentences[0]) + 1  # With the end mark.
        if not (length := next((each for each in LENGTHS if tokens <= each), 0)):
            return False
        if length in self._ready:
            return True
        self._seen[length] += 1
        if self._seen[length] >= AFTER and self._compiling.acquire(blocking=False):
            self._seen[length] = 0
            threading.Thread(target=self._compile, args=(length, sentences[0]), name="xla").start()
        return False

    def _compile(self, length: int, sentence: str) -> None:
        try:
            with suppress(tf.errors.OpError):  # A user's own layer may be beyond XLA.
                self._search(sentence)
                self._ready.add(length)
        finally:
            self._compiling.release()


_DTYPES: dict[type, type] = {float: np.float32, int: np.int32, bool: np.bool_}


def search_rules(settings: Settings) -> dict[str, Any]:
    """The settings that a graph takes as inputs, each in its type."""
    kinds = {name: _DTYPES[type(getattr(Settings, name))] for name in SEARCH_RULES}
    return {name: np.array(getattr(settings, name), kind) for name, kind in kinds.items()}


@dataclass(frozen=True)
class GraphEngine:
    graph: Any  # It has the functions of a `Translator`.
    settings: Settings
    tokenizers: Callable[[], Sequence[Tokenizer]]  # An export reads them only when it must.
    single: SingleSentences | None = None  # In a server.

    @property
    def one_core_each(self) -> bool:
        return tf.config.threading.get_intra_op_parallelism_threads() == 1

    def search(self, sentences: Sequence[str], beam: int, n_best: int) -> list[list[Hypothesis]]:
        arguments = map(tf.constant, (sentences, beam, n_best))
        if self.single and beam == self.settings.beam and self.single.is_compiled_for(sentences):
            found = in_this_thread(self.graph.search_compiled, *arguments)
        elif self.settings.tasks:
            rules = tf.nest.map_structure(tf.constant, search_rules(self.settings))
            found = in_this_thread(self.graph.search_by, *arguments, rules)
        else:  # Exports of format 1 have only this.
            found = in_this_thread(self.graph.search, *arguments)
        written = self.tokenizers()[-1].encode(tf.reshape(found["translation"], [-1]))
        found["tokens"] = tf.reshape(written.row_lengths() + 1, found["score"].shape)
        found.setdefault("unknown", tf.zeros_like(found["truncated"]))  # Earlier exports lack it.
        columns = _columns(found, "translation", "score", "truncated", "tokens", "unknown")
        return [
            [
                Hypothesis(text.decode(), score, cut, self.settings.confidence(score, n), unknown)
                for text, score, cut, n, unknown in zip(*row, strict=True)
                if math.isfinite(score)
            ]
            for row in zip(*columns, strict=True)
        ]

    def score(self, pairs: Sequence[Pair]) -> list[PairScore]:
        found = self.graph.score(*map(tf.constant, zip(*pairs, strict=True)))
        return list(map(PairScore, *_columns(found, *PairScore._fields)))

    def count_tokens(self, sources: Sequence[str]) -> list[int]:
        ids = self.tokenizers()[0].encode_source(tf.constant(sources, tf.string))
        return ids.row_lengths().numpy().tolist()

    def attend(self, pair: Pair) -> tuple[Attention, bool]:
        found = self.graph.attend(*(tf.constant([text]) for text in pair))
        source, target = (
            readable_labels([piece.decode() for piece in pieces])
            for [pieces] in _columns(found, "source_tokens", "target_tokens")
        )
        weights = (found[name][0].numpy() for name in ("encoder", "decoder", "cross"))
        return Attention(source, target, *weights), bool(found["truncated"][0])


def _columns(found: dict[str, tf.Tensor], *names: str) -> list[list]:
    return [found[name].numpy().tolist() for name in names]
