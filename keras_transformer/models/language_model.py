"""The decoder alone. With no source to look across at, its layers are the encoder's, masked."""

from typing import Any

from keras import ops

from keras_transformer.layers import causal_mask, padding_mask
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.kernels.products import tied_logits
from keras_transformer.layers.kernels.shortcuts import cached
from keras_transformer.models.architecture import StackSettings
from keras_transformer.models.sequence_model import SequenceModel
from keras_transformer.models.stacks import Encoder


@serializable
class LanguageModel(SequenceModel):
    """Ids (batch, length) -> the logits of each next token. Its arguments are an `Encoder`'s."""

    @StackSettings.documents
    def __init__(self, *, vocab_size: int, layer_class: Any = None, **kwargs: Any) -> None:
        settings = StackSettings.take(kwargs).arguments()
        super().__init__(pad_id=settings["pad_id"], **kwargs)
        # It is the mask, and not the class, that makes this stack a decoder.
        self.stack = self.make(
            "stack", Encoder, vocab_size=vocab_size, layer_class=layer_class, **settings
        )

    def build(self, input_shape: Any = None) -> None:
        self.stack.build((None, None))

    def call(self, ids: Tensor, training: bool = False, return_attention: bool = False) -> Tensor:
        mask = causal_mask(ops.shape(ids)[1]) & padding_mask(ids, self.pad_id)
        x, weights = cached(self.stack)(ids, mask, training=training, return_attention=True)
        logits = self.logits(x)
        return (logits, ops.stack(weights, axis=1)) if return_attention else logits

    def logits(self, x: Tensor) -> Tensor:
        return tied_logits(x, self.stack.pos_embedding.embedding)

    def get_config(self) -> dict[str, Any]:
        return {**self.stack.get_config(), **super().get_config()}
