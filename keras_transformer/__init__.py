"""The Transformer of "Attention Is All You Need", in Keras 3 and TensorFlow.

Names load when they are first used, so reading a corpus never waits for TensorFlow.
"""

import os
from typing import TYPE_CHECKING, Any

from keras_transformer.errors import InputError
from keras_transformer.startup import import_tensorflow
from keras_transformer.version import __version__ as __version__

# These are read when TensorFlow starts. oneDNN prepares a kernel for each new shape, and decoding
# changes shape at every step; training runs under XLA, which does not use it.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# Keep freed memory. Otherwise each training step gets its large arrays from the system anew.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
os.environ.setdefault("KERAS_BACKEND", "tensorflow")  # A user's keras.json may name another.

if TYPE_CHECKING:
    from keras_transformer.api import (
        Decoder,
        DecoderLayer,
        Encoder,
        EncoderLayer,
        FeedForward,
        Generator,
        LanguageModel,
        MultiHeadAttention,
        PositionalEmbedding,
        Tokenizer,
        Transformer,
        Translator,
        export,
        generate,
        make_batches,
        make_text_batches,
        recipe,
    )
    from keras_transformer.corpus.reading import read_corpus
    from keras_transformer.exporting.loading import load
    from keras_transformer.translation.scoring import evaluate

__all__ = [
    "Decoder",
    "DecoderLayer",
    "Encoder",
    "EncoderLayer",
    "FeedForward",
    "Generator",
    "InputError",
    "LanguageModel",
    "MultiHeadAttention",
    "PositionalEmbedding",
    "Tokenizer",
    "Transformer",
    "Translator",
    "evaluate",
    "export",
    "generate",
    "load",
    "make_batches",
    "make_text_batches",
    "read_corpus",
    "recipe",
]


def __getattr__(name: str) -> Any:
    if name == "read_corpus":
        from keras_transformer.corpus.reading import read_corpus

        return read_corpus
    if name == "load":
        from keras_transformer.exporting.loading import load

        return load
    if name == "evaluate":
        from keras_transformer.translation.scoring import evaluate

        return evaluate
    if name == "plots":
        import keras_transformer.plots as plots

        return plots
    if name not in (*__all__, "layers", "models", "training", "study"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_tensorflow()
    import keras_transformer.api as api

    if name == "study":
        import keras_transformer.study as study

        return study
    # Importing a folder, such as layers/, has made it an attribute of this package.
    return getattr(api, name) if name in __all__ else globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
