"""The Engine that runs a Translator's graph functions, live or loaded from a SavedModel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from keras_transformer.corpus import Pair
from keras_transformer.plots import Attention, readable_labels
from keras_transformer.translation.engine import PairScore, Translation


@dataclass(frozen=True)
class GraphEngine:
    graph: Any  # It has the functions `search`, `score` and `attend`.

    @property
    def one_core_each(self) -> bool:
        return tf.config.threading.get_intra_op_parallelism_threads() == 1

    def search(self, sentences: Sequence[str], beam: int, n_best: int) -> list[list[Translation]]:
        found = self.graph.search(*map(tf.constant, (sentences, beam, n_best)))
        rows = zip(*_columns(found, "translation", "score", "truncated"), strict=True)
        return [
            [
                Translation(text.decode(), score, truncated)
                for text, score, truncated in zip(*row, strict=True)
                if math.isfinite(score)
            ]
            for row in rows
        ]

    def score(self, pairs: Sequence[Pair]) -> list[PairScore]:
        found = self.graph.score(*map(tf.constant, zip(*pairs, strict=True)))
        return list(map(PairScore, *_columns(found, *PairScore._fields)))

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
