"""The Transformer of "Attention Is All You Need", in Keras 3 and TensorFlow.

Names load when they are first used, so reading a corpus never waits for TensorFlow.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from keras_transformer.startup import import_tensorflow

__version__ = "0.1.0"

# These are read when TensorFlow starts. oneDNN prepares a kernel for each new shape, and decoding
# changes shape at every step; training runs under XLA, which does not use it.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# Keep freed memory. Otherwise each training step gets its large arrays from the system anew.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
os.environ.setdefault("KERAS_BACKEND", "tensorflow")  # A user's keras.json may name another.

if TYPE_CHECKING:
    from keras_transformer.corpus import read_corpus
    from keras_transformer.decoding.sampling import generate
    from keras_transformer.decoding.translator import Translator
    from keras_transformer.errors import InputError
    from keras_transformer.exporting.export import export
    from keras_transformer.exporting.loading import load
    from keras_transformer.layers import (
        DecoderLayer,
        EncoderLayer,
        FeedForward,
        MultiHeadAttention,
        PositionalEmbedding,
    )
    from keras_transformer.models import Decoder, Encoder, LanguageModel, Transformer
    from keras_transformer.text import Tokenizer, make_batches
    from keras_transformer.training import recipe
    from keras_transformer.translation import evaluate

__all__ = [
    "Decoder",
    "DecoderLayer",
    "Encoder",
    "EncoderLayer",
    "FeedForward",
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
    "read_corpus",
    "recipe",
]

_HOMES = {
    "errors": ("InputError",),
    "corpus": ("read_corpus",),
    "layers": (
        "DecoderLayer",
        "EncoderLayer",
        "FeedForward",
        "MultiHeadAttention",
        "PositionalEmbedding",
    ),
    "models": ("Decoder", "Encoder", "LanguageModel", "Transformer"),
    "text": ("Tokenizer", "make_batches"),
    "translation": ("evaluate",),
    "decoding.translator": ("Translator",),
    "decoding.sampling": ("generate",),
    "exporting.export": ("export",),
    "exporting.loading": ("load",),
    "training": ("recipe",),
    "plots": (),
    "study": (),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name == home or name in names:
            if home not in ("errors", "corpus", "exporting.loading", "plots", "translation"):
                import_tensorflow()
            module = importlib.import_module(f"{__name__}.{home}")
            if home in ("layers", "models"):
                # A saved model names its parts, optimiser and loss too, so Keras must know those.
                for other in (
                    "layers.variants",
                    "models.pretrained.families",
                    "models.pretrained.llama",
                    "training",
                ):
                    importlib.import_module(f"{__name__}.{other}")
            return module if name == home else getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
