"""The public names that need TensorFlow. Importing this registers every class with Keras."""

# ruff: noqa: F401
import keras_transformer.models.conformer
import keras_transformer.models.pretrained.bert
import keras_transformer.models.pretrained.families
from keras_transformer.corpus.batches import make_batches, make_text_batches
from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer
from keras_transformer.decoding.generator import Generator
from keras_transformer.decoding.sampling import generate
from keras_transformer.decoding.translator import Translator
from keras_transformer.exporting.export import export
from keras_transformer.layers import (
    DecoderLayer,
    EncoderLayer,
    FeedForward,
    MultiHeadAttention,
    PositionalEmbedding,
)
from keras_transformer.models import Decoder, Encoder, LanguageModel, Transformer
from keras_transformer.training import recipe
