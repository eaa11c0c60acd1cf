"""The whole of the paper's Figure 1."""

from functools import partial
from typing import Any, NamedTuple, Self

import keras
from keras import ops

from keras_transformer.layers import DecoderLayer, EncoderLayer, causal_mask, padding_mask
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.kernels.packed_rows import packed_masks, segment_positions
from keras_transformer.layers.kernels.products import dense_logits, tied_logits
from keras_transformer.layers.kernels.shortcuts import cached
from keras_transformer.models.architecture import Architecture, StackSettings, find_preset
from keras_transformer.models.sequence_model import SequenceModel
from keras_transformer.models.stacks import Decoder, Encoder


class ThreeAttentions(NamedTuple):
    """One tensor for each of the three places where the model attends (section 3.2.3)."""

    encoder: Tensor  # The source looks at the source.
    decoder: Tensor  # The target looks at the target so far.
    cross: Tensor  # The target looks at the source.


@serializable
class Transformer(SequenceModel):
    """`model((source_ids, target_ids))` gives the logits of each next target token.

    Its arguments are the fields of `Architecture`. If rows hold several sentences, as those of
    `make_batches` do, the ids are followed by the two sides' segments, which tell them apart.
    """

    encoder_layer_class = EncoderLayer
    decoder_layer_class = DecoderLayer

    @Architecture.documents
    def __init__(self, **kwargs: Any) -> None:
        a = Architecture.take(kwargs)
        super().__init__(pad_id=a.pad_id, **kwargs)
        self.architecture, self.settings, self.d_model = a, a.arguments(), a.d_model
        make_stack = partial(self.make, **a.arguments(StackSettings))
        self.encoder = make_stack(
            "encoder", Encoder, vocab_size=a.input_vocab_size, layer_class=self.encoder_layer_class
        )
        self.decoder = make_stack(
            "decoder",
            Decoder,
            vocab_size=a.target_vocab_size,
            layer_class=self.decoder_layer_class,
            num_layers=a.num_layers if a.num_decoder_layers is None else a.num_decoder_layers,
            embedding=self.encoder.pos_embedding.embedding if a.tie_embeddings else None,
        )
        self.final_layer = self.logits_bias = None
        if not a.tie_embeddings:
            self.final_layer = self.make("logits", keras.layers.Dense, a.target_vocab_size)
        elif a.logits_bias:
            self.logits_bias = self.add_weight((a.target_vocab_size,), "zeros", name="logits_bias")

    @classmethod
    def from_preset(cls, name: str, vocab_size: int, **changes: Any) -> Self:
        """A built `tiny`, `small`, `base` or `big`, with tied embeddings and any `changes`."""
        sizes = {"input_vocab_size": vocab_size, "target_vocab_size": vocab_size}
        model = cls(**{**find_preset(name).arguments(), **sizes, "tie_embeddings": True, **changes})
        model.build()
        return model

    def build(self, input_shape: Any = None) -> None:
        self.encoder.build((None, None))
        self.decoder.build((None, None))
        if self.final_layer is not None:
            self.final_layer.build((None, self.d_model))

    def call(
        self, inputs: tuple[Tensor, ...], training: bool = False, return_attention: bool = False
    ) -> Tensor:
        """With `return_attention`, also all weights: (batch, layers, heads, query_len, key_len)."""
        source_ids, target_ids, *segments = inputs
        # Tokens count from 0. In a packed row, they do so again in each sentence.
        source_at, target_at = map(segment_positions, segments) if segments else (None, None)
        # A search runs this for each token, and skips what is `cached`. Training skips nothing.
        encoder = partial(cached(self.encoder), training=training, return_attention=True)
        decoder = partial(cached(self.decoder), training=training, return_attention=True)

        masks = self.masks(*inputs)
        context, encoder_weights = encoder(source_ids, masks.encoder, source_at)
        x, decoder_weights = decoder(target_ids, context, masks.decoder, masks.cross, target_at)
        logits = self.logits(x)  # (batch, target_len, vocab_size)

        if not return_attention:
            return logits
        by_kind = (encoder_weights, *zip(*decoder_weights, strict=True))  # Its layers give two.
        return logits, ThreeAttentions(*(ops.stack(list(each), axis=1) for each in by_kind))

    def masks(self, source_ids: Tensor, target_ids: Tensor, *segments: Tensor) -> ThreeAttentions:
        """Nobody looks at padding, and the decoder never looks ahead (section 3.2.3)."""
        past = causal_mask(ops.shape(target_ids)[1])
        if segments:
            return ThreeAttentions(*packed_masks(*segments, past=past))
        source_mask = padding_mask(source_ids, self.pad_id)
        target_mask = self.real_targets(source_ids, target_ids)[:, None, :]  # Not padding.
        return ThreeAttentions(encoder=source_mask, decoder=target_mask & past, cross=source_mask)

    def logits(self, x: Tensor) -> Tensor:
        """Figure 1's "Linear". Its softmax is left to the loss and to the search (section 3.4)."""
        if self.final_layer is not None:
            return dense_logits(x, self.final_layer)
        return tied_logits(x, self.decoder.pos_embedding.embedding, self.logits_bias)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **self.settings}
