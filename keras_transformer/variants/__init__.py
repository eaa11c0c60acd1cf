"""Parts from after the paper, one in each file. A setting chooses one by name, as norm="rms"."""

from keras_transformer.variants.gated import GatedFeedForward
from keras_transformer.variants.rms_norm import RMSNorm
from keras_transformer.variants.rotary import RotaryPositions

__all__ = ["GatedFeedForward", "RMSNorm", "RotaryPositions"]
