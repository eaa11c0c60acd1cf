"""The models that the Transformer replaced. They take and give what it does, and train alike."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.decoding.cache import Cache, CacheStep, empty_cache
from keras_transformer.layers import MultiHeadAttention, PositionalEmbedding, padding_mask
from keras_transformer.layers.common import Tensor
from keras_transformer.models.sequence_model import IDS, SequenceModel
from keras_transformer.study.scores import AdditiveAttention


class Baseline(SequenceModel):
    """Built when it is made, like `toy_transformer`, so that its weights follow from the seed."""

    ids_spec = (IDS, IDS)

    def build(self, input_shape: Any = None) -> None:
        ids = ops.ones((1, 1), "int32")
        self.call((ids, ids))

    def compute_mask(self, inputs: tuple[Tensor, Tensor], previous_mask: Any = None) -> Tensor:
        return ops.not_equal(inputs[1], self.pad_id)

    def encode(self, source_ids: Tensor, beam: Tensor = 1, room: Tensor = 0) -> Cache:
        """There are no keys and values to keep, so each `step` runs the whole model."""
        return empty_cache(ops.cast(source_ids, "int32"), ops.shape(source_ids)[0], beam, room, 0)

    def step(
        self, ids: Tensor, parents: Tensor, index: Tensor, cache: Cache, grow: bool = True
    ) -> tuple[Tensor, Cache]:
        step = CacheStep(cache, (), ids, parents, index, grow)
        return step.finish(self(step.inputs)[:, step.last])


class Recurrent(Baseline):
    """An LSTM reads the source both ways, and another writes the target from its last state.

    That one state is all that the decoder knows of the source (Sutskever et al., 2014). With
    `attention`, each of its outputs also looks at every source position, by the additive score.
    """

    def __init__(self, vocab_size: int, width: int, attention: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)

        def lstm(units: int) -> keras.layers.LSTM:
            layer = keras.layers.LSTM(
                units, return_sequences=True, return_state=True, use_cudnn=False
            )
            layer.supports_masking = True  # It does honour a mask, but Keras warns that it cannot.
            return layer

        self.embedding = keras.layers.Embedding(vocab_size, width // 2, "glorot_uniform")
        self.forwards, self.backwards = lstm(width // 2), lstm(width // 2)
        self.decoder = lstm(width)
        self.attention = AdditiveAttention(width, num_heads=1) if attention else None
        self.final_layer = keras.layers.Dense(vocab_size, name="logits")
        self.build()

    def call(self, inputs: tuple[Tensor, Tensor], training: bool = False) -> Tensor:
        source_ids, target_ids = inputs
        source, mask = self.embedding(source_ids), padding_mask(source_ids)
        ahead, *ahead_state = self.forwards(source, mask=mask[:, 0])
        back, *back_state = self.backwards(source[:, ::-1], mask=mask[:, 0, ::-1])
        context = tf.concat([ahead, back[:, ::-1]], axis=-1)
        # Each direction ends with an output and a cell state.
        state = [tf.concat(halves, axis=-1) for halves in zip(ahead_state, back_state, strict=True)]
        x, *_ = self.decoder(self.embedding(target_ids), initial_state=state)
        if self.attention is not None:
            x = ops.concatenate([x, self.attention(x, context, mask)], axis=-1)
        return self.final_layer(x)


class Convolutional(Baseline):
    """Gated convolutions, three tokens wide, in place of self-attention (Gehring et al., 2017).

    As in that paper, it is told positions, and every decoder layer attends to the source.
    """

    def __init__(self, vocab_size: int, width: int, num_layers: int = 3, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        layers = range(num_layers)
        self.embedding = PositionalEmbedding(vocab_size, width)
        self.encoder = [keras.layers.Conv1D(2 * width, 3, padding="same") for _ in layers]
        self.decoder = [keras.layers.Conv1D(2 * width, 3, padding="causal") for _ in layers]
        self.attention = [MultiHeadAttention(width, num_heads=1) for _ in layers]
        self.final_layer = keras.layers.Dense(vocab_size, name="logits")
        self.build()

    def call(self, inputs: tuple[Tensor, Tensor], training: bool = False) -> Tensor:
        source_ids, target_ids = inputs
        mask = padding_mask(source_ids)
        real = ops.cast(mask[:, 0, :, None], self.compute_dtype)
        context = self.embedding(source_ids)
        for convolution in self.encoder:
            context += ops.glu(convolution(context * real))  # Padding must look like the edge.
        x = self.embedding(target_ids) + 0  # The sum drops a mask that Conv1D would warn of.
        for convolution, attention in zip(self.decoder, self.attention, strict=True):
            x += ops.glu(convolution(x))
            x += attention(x, context, mask)
        return self.final_layer(x)
