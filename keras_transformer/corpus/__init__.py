"""From files and named data sets to pairs, and from pairs to batches of ids.

Only `batches.py` and the tokenizers need TensorFlow.
"""

from typing import TYPE_CHECKING, Any

from keras_transformer.corpus.cleaning import clean
from keras_transformer.corpus.holdout import hold_out
from keras_transformer.corpus.report import summary

if TYPE_CHECKING:
    from keras_transformer.corpus.reading import read_corpus

__all__ = ["clean", "hold_out", "read_corpus", "summary"]


def __getattr__(name: str) -> Any:
    """Using a model needs a tokenizer from this folder, and none of the readers."""
    if name != "read_corpus":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from keras_transformer.corpus.reading import read_corpus

    return read_corpus
