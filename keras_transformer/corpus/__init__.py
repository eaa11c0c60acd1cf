"""Files and named data sets in, sentence pairs out. Nothing here needs TensorFlow."""

from keras_transformer.corpus.chinese import is_chinese, simplification_rules, to_simplified
from keras_transformer.corpus.cleaning import Cleaned, clean
from keras_transformer.corpus.files import MAX_UNPACKED_MB
from keras_transformer.corpus.holdout import hold_out
from keras_transformer.corpus.pairs import TASKS, Corpus, Pair, check_pairs, fingerprint
from keras_transformer.corpus.questions import ask, split_question
from keras_transformer.corpus.reading import read_corpus
from keras_transformer.corpus.report import summary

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
