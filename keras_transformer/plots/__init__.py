"""Pictures of a Transformer at work, drawn from plain arrays and tokens.

Nothing here needs TensorFlow, and matplotlib loads only when the first figure is drawn.
"""

from keras_transformer.plots.architecture import plot_architecture
from keras_transformer.plots.attention import Attention
from keras_transformer.plots.curves import plot_curves
from keras_transformer.plots.explanation import Explanation
from keras_transformer.plots.heads import plot_head, plot_heads
from keras_transformer.plots.labels import readable_labels
from keras_transformer.plots.masks import plot_mask
from keras_transformer.plots.positions import plot_positions
from keras_transformer.plots.viewer import viewer_html

__all__ = [
    "Attention",
    "Explanation",
    "plot_architecture",
    "plot_curves",
    "plot_head",
    "plot_heads",
    "plot_mask",
    "plot_positions",
    "readable_labels",
    "viewer_html",
]
