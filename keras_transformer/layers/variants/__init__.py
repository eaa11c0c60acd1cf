"""Parts from after the paper, one in each file.

A setting chooses some by name, as norm="rms". `swapped` puts any in the place of the paper's.
"""

from keras_transformer.layers.parts import swapped
from keras_transformer.layers.variants.conformer import ConformerLayer
from keras_transformer.layers.variants.distilling import Distilling
from keras_transformer.layers.variants.gated import GatedFeedForward
from keras_transformer.layers.variants.no_bias import NO_BIAS
from keras_transformer.layers.variants.normed_embedding import NormedEmbedding
from keras_transformer.layers.variants.patches import Patches
from keras_transformer.layers.variants.prob_sparse import ProbSparseAttention
from keras_transformer.layers.variants.relative_bias import RelativeBias
from keras_transformer.layers.variants.rms_norm import RMSNorm
from keras_transformer.layers.variants.rotary import RotaryPositions
from keras_transformer.layers.variants.shared_keys import SharedKeysAttention
from keras_transformer.layers.variants.unscaled_attention import UnscaledAttention

__all__ = [
    "NO_BIAS",
    "ConformerLayer",
    "Distilling",
    "GatedFeedForward",
    "NormedEmbedding",
    "Patches",
    "ProbSparseAttention",
    "RMSNorm",
    "RelativeBias",
    "RotaryPositions",
    "SharedKeysAttention",
    "UnscaledAttention",
    "swapped",
]
