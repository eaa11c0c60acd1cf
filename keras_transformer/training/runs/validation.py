"""Judging weights on held-out pairs, and choosing which to export."""

from collections.abc import Sequence
from typing import Any

from keras_transformer.decoding.translator import Translator
from keras_transformer.exporting.checkpoints import Checkpoints
from keras_transformer.exporting.model_state import average, set_weights
from keras_transformer.formats.pairs import Pair
from keras_transformer.plots.curves import metric_of
from keras_transformer.translation.scoring import evaluate
from keras_transformer.translation.tasks import TASKS
from keras_transformer.translation.text_translator import TextTranslator

Row = dict[str, Any]  # Of the history.
AVERAGED = 3  # The paper averages its last checkpoints too (section 6.1).


def validate(translator: TextTranslator, pairs: Sequence[Pair]) -> Row:
    """Cross-entropy for each token, without smoothing, and the task's metric by greedy search."""
    scores = translator.log_probs(pairs)
    loss = -sum(score.log_prob for score in scores) / sum(score.tokens for score in scores)
    key = next(iter(TASKS[translator.settings.task or "translate"].metrics))
    score = getattr(evaluate(translator, pairs, beam=1), key)
    return {"valid_loss": round(loss, 4), f"valid_{key}": round(score, 2)}


def _merit(row: Row) -> tuple[float, float]:
    return row[str(metric_of([row]))], -row["valid_loss"]


def _validated(history: list[Row]) -> list[Row]:
    return [row for row in history if "valid_loss" in row]


def steps_worth_keeping(history: list[Row]) -> set[int]:
    """The best checkpoint so far, and those that would be averaged."""
    rows = _validated(history)
    return {row["step"] for row in rows[-AVERAGED:] + sorted(rows, key=_merit)[-1:]}


def load_best(
    translator: Translator, pairs: Sequence[Pair], checkpoints: Checkpoints, history: list[Row]
) -> Row:
    """Give the translator the best single checkpoint or the average of the last, if that is better.

    Returns the winner's scores, and the `steps` that it is made of.
    """
    rows = {row["step"]: row for row in _validated(history)}
    found = filter(None, map(checkpoints.read, sorted(steps_worth_keeping(history))))
    weights = {checkpoint.step: checkpoint.weights for checkpoint in found}
    candidates = [(rows[step], [step], weights[step]) for step in weights]
    last = [step for step in list(rows)[-AVERAGED:] if step in weights]
    if len(last) > 1:
        mean = average([weights[step] for step in last])
        set_weights(translator.model, mean)
        candidates.append((validate(translator, pairs), last, mean))
    row, steps, best = max(candidates, key=lambda candidate: _merit(candidate[0]))
    set_weights(translator.model, best)
    return {"steps": steps} | {key: row[key] for key in row if key.startswith("valid_")}
