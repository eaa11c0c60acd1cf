"""The tasks, as data. Training and evaluating look a task up here, and do not fork by it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from keras_transformer.formats.pairs import split_question
from keras_transformer.translation import long_texts
from keras_transformer.translation.coroutines import Coroutine
from keras_transformer.translation.long_texts import Window


@dataclass(frozen=True)
class Task:
    doing: str
    # Each of its results has `text` and `truncated`.
    coroutine: Callable[[Sequence[str], Window], Coroutine[Any]]
    metrics: Mapping[str, str]  # From its key to its name. Validation goes by the first.
    search: Mapping[str, Any]  # The settings of a model that learns the task anew.
    validation_pairs: int  # Longer texts take longer to judge.
    part_to_learn: Callable[[str, str, Window], str] | None = None  # Or long pairs are dropped.
    stretch: int = 1  # In training, a row of sources is so many times as long as one of targets.


def _translating(sentences: Sequence[str], window: Window) -> Coroutine[Any]:
    return (yield list(sentences))


def _answering(sources: Sequence[str], window: Window) -> Coroutine[Any]:
    return long_texts.answering([split_question(source) for source in sources], window)


_ANY_LENGTH = {"length_ratio": 512.0}  # An output's length does not follow from its source's.
TASKS = {
    "translate": Task("Translating", _translating, {"bleu": "BLEU", "chrf": "chrF"}, {}, 1000),
    "summarize": Task(
        "Summarising",
        long_texts.summarizing,
        {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L", "rougeLsum": "ROUGE-Lsum"},
        {**_ANY_LENGTH, "no_repeat_ngram": 3, "max_output_tokens": 200},
        100,
        long_texts.summary_to_learn,
        stretch=4,
    ),
    "answer": Task(
        "Answering",
        _answering,
        {"f1": "F1", "exact_match": "Exact match"},
        # With no length penalty, a score is a log-probability, and windows can be compared.
        {**_ANY_LENGTH, "beam": 1, "length_penalty": 0.0, "max_output_tokens": 64},
        300,
        long_texts.answer_to_learn,
        stretch=4,
    ),
}
