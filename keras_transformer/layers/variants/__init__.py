"""Parts from after the paper, one in each file.

An argument chooses some by name, as norm="rms". A subclass of a layer names any as its part.
"""

from keras_transformer.layers.variants.convolution import ConvolutionModule
from keras_transformer.layers.variants.distilling import Distilling
from keras_transformer.layers.variants.gated import GatedFeedForward
from keras_transformer.layers.variants.patches import Patches
from keras_transformer.layers.variants.prob_sparse import ProbSparseAttention
from keras_transformer.layers.variants.relative_bias import RelativeBias
from keras_transformer.layers.variants.rms_norm import RMSNorm
from keras_transformer.layers.variants.rotary import RotaryPositions
from keras_transformer.layers.variants.shared_keys import SharedKeysAttention
from keras_transformer.layers.variants.unscaled_attention import UnscaledAttention

__all__ = [
    "ConvolutionModule",
    "Distilling",
    "GatedFeedForward",
    "Patches",
    "ProbSparseAttention",
    "RMSNorm",
    "RelativeBias",
    "RotaryPositions",
    "SharedKeysAttention",
    "UnscaledAttention",
]
