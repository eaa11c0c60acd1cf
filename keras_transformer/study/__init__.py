"""What the lessons in notebooks/ need: toy tasks, changed parts, baselines, and real models."""

from keras_transformer.corpus.datasets.texts import sst2, tiny_shakespeare
from keras_transformer.layers.variants import ProbSparseAttention, SharedKeysAttention
from keras_transformer.layers.variants import UnscaledAttention as DotProductAttention
from keras_transformer.study.ablations import (
    NoCausalMask,
    NoFeedForward,
    NoNorm,
    NoResidual,
    toy_transformer,
)
from keras_transformer.study.baselines import Convolutional, Recurrent
from keras_transformer.study.checks import check
from keras_transformer.study.experiments import Experiment, compare, translate
from keras_transformer.study.figures import attention_of, plot_by_length, plot_times, plot_trials
from keras_transformer.study.informer import Informer
from keras_transformer.study.listener import Listener
from keras_transformer.study.pictures import plot_over_picture, read_picture
from keras_transformer.study.positions import IndexPositions
from keras_transformer.study.published import load_bert, load_gpt2, load_tokenizer, load_vit
from keras_transformer.study.scores import (
    AdditiveAttention,
    CosineAttention,
    OneProjectionAttention,
)
from keras_transformer.study.series import etth1
from keras_transformer.study.sounds import augmented, log_mel, spoken_digits
from keras_transformer.study.tasks import numbers, phone_numbers
from keras_transformer.study.toy_language_model import toy_language_model
from keras_transformer.study.trainer import Trainer
from keras_transformer.study.weights import copy_weights
from keras_transformer.training.runs.validation import validate

__all__ = [
    "AdditiveAttention",
    "Convolutional",
    "CosineAttention",
    "DotProductAttention",
    "Experiment",
    "IndexPositions",
    "Informer",
    "Listener",
    "NoCausalMask",
    "NoFeedForward",
    "NoNorm",
    "NoResidual",
    "OneProjectionAttention",
    "ProbSparseAttention",
    "Recurrent",
    "SharedKeysAttention",
    "Trainer",
    "attention_of",
    "augmented",
    "check",
    "compare",
    "copy_weights",
    "etth1",
    "load_bert",
    "load_gpt2",
    "load_tokenizer",
    "load_vit",
    "log_mel",
    "numbers",
    "phone_numbers",
    "plot_by_length",
    "plot_over_picture",
    "plot_times",
    "plot_trials",
    "read_picture",
    "spoken_digits",
    "sst2",
    "tiny_shakespeare",
    "toy_language_model",
    "toy_transformer",
    "translate",
    "validate",
]
