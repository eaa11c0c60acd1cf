"""Watching one sentence's search: which hypotheses it kept at each step, and which it dropped."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer
from keras_transformer.decoding.search import Beam
from keras_transformer.decoding.tracing import labels_of
from keras_transformer.layers.common import Tensor
from keras_transformer.translation.settings import Settings

Ids = tuple[int, ...]
DROPPED_SHOWN = 4  # At each step, the best of those that were dropped. The rest are only counted.


class SearchLog:
    """Give its `watch` to `beam_search`. It chooses nothing, and only reads what the beam holds."""

    def __init__(self, tokenizer: Tokenizer, settings: Settings) -> None:
        self.tokenizer, self.settings = tokenizer, settings
        self.steps: list[list[dict[str, Any]]] = []

    def watch(
        self, before: Any, growing: Tensor, gains: Tensor, tokens: Tensor, after: Any
    ) -> None:
        length = len(self.steps)
        prefixes = before.open_ids[0, :, :length]
        # A finished hypothesis competes as it is. Each of the others does so through its children.
        candidates: dict[Ids, tuple[float, float | None]] = {
            ids: (score, None) for ids, score in self._held(before, length).items()
        }
        rows = (x.numpy().tolist() for x in (prefixes, before.log_probs[0], gains[0], tokens[0]))
        for grows, prefix, log_prob, *children in zip(growing[0].numpy(), *rows, strict=True):
            if grows:
                del candidates[tuple(prefix)]
                for gain, token in zip(*children, strict=True):
                    score = (log_prob + gain) / self.settings.penalty(length + 1)
                    candidates[(*prefix, token)] = score, math.exp(gain)

        kept = self._held(after, length + 1)
        step = [
            {"ids": ids, "score": kept.get(ids, score), "probability": p, "kept": ids in kept}
            for ids, (score, p) in candidates.items()
            if math.isfinite(score)
        ]
        self.steps.append(sorted(step, key=lambda candidate: -candidate["score"]))

    def up_to_the_end(self, ids: np.ndarray) -> list[int]:
        """With the first end mark, if there is one."""
        ends = np.flatnonzero(ids == self.tokenizer.end_id)
        return ids[: ends[0] + 1 if len(ends) else None].tolist()

    def summary(self, winner: Sequence[int]) -> dict[str, Any]:
        steps = []
        for candidates in self.steps:
            dropped = [each for each in candidates if not each["kept"]][:DROPPED_SHOWN]
            shown = [self._shown(x, winner) for x in candidates if x["kept"] or x in dropped]
            steps.append({"candidates": shown, "more": len(candidates) - len(shown)})
        return {
            "beam": self.settings.beam,
            "alpha": self.settings.length_penalty,
            "published": self.settings.published_search,
            "ended": winner[-1] == self.tokenizer.end_id,
            "steps": steps,
        }

    def _shown(self, candidate: dict[str, Any], winner: Sequence[int]) -> dict[str, Any]:
        ids = candidate["ids"]
        return candidate | {
            "tokens": labels_of(self.tokenizer, ids),
            "finished": ids[-1] == self.tokenizer.end_id,
            "wins": ids == tuple(winner[: len(ids)]),
        }

    def _held(self, beam: Beam, length: int) -> dict[Ids, float]:
        """Its hypotheses after `length` steps, with their scores."""
        rows = [*zip(beam.ids[0].numpy(), beam.scores[0].numpy(), strict=True)]
        scores = beam.log_probs[0].numpy() / self.settings.penalty(max(length, 1))
        rows += zip(beam.open_ids[0].numpy(), scores, strict=True)
        return {
            tuple(self.up_to_the_end(ids[:length])): float(score)
            for ids, score in rows
            if math.isfinite(score)
        }
