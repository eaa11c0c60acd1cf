"""Files and named data sets in, sentence pairs out. Nothing here needs TensorFlow."""

from keras_transformer.corpus.cleaning import Cleaned, clean
from keras_transformer.corpus.holdout import hold_out
from keras_transformer.corpus.reading import read_corpus
from keras_transformer.corpus.report import summary
from keras_transformer.formats.files import MAX_UNPACKED_MB
from keras_transformer.formats.pairs import (
    TASKS,
    Corpus,
    Pair,
    ask,
    check_pairs,
    fingerprint,
    split_question,
)
from keras_transformer.languages import is_chinese, simplification_rules, to_simplified

__all__ = [
    "MAX_UNPACKED_MB",
    "TASKS",
    "Cleaned",
    "Corpus",
    "Pair",
    "ask",
    "check_pairs",
    "clean",
    "fingerprint",
    "hold_out",
    "is_chinese",
    "read_corpus",
    "simplification_rules",
    "split_question",
    "summary",
    "to_simplified",
]
