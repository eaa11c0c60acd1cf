"""A decoder alone on a toy task: it reads the source, and goes on with the target."""

from typing import Any

import tensorflow as tf
from keras import ops

from keras_transformer.layers import EncoderLayer, MultiHeadAttention
from keras_transformer.layers.common import Tensor
from keras_transformer.models import LanguageModel
from keras_transformer.models.sequence_model import IDS
from keras_transformer.study.ablations import TOY, with_parts
from keras_transformer.study.tasks import PAD, Task


class ToyLanguageModel(LanguageModel):
    """Takes and gives what a `Transformer` does, so that `compare` can train it."""

    ids_spec = (IDS, IDS)

    def call(self, inputs: tuple[Tensor, Tensor], training: bool = False) -> Tensor:  # type: ignore[override]
        source_ids, target_ids = inputs
        ids = tf.concat([source_ids, target_ids], axis=1)
        # Each target moves up to its source, and the source's padding goes to the end.
        lengths = tf.reduce_sum(tf.cast(source_ids != PAD, tf.int32), axis=1, keepdims=True)
        places, width = tf.range(tf.shape(ids)[1]), tf.shape(source_ids)[1]
        taken = tf.where(places < lengths, places, places - lengths + width)
        ids = tf.gather(tf.pad(ids, [(0, 0), (0, width)]), taken, batch_dims=1)
        logits = super().call(ids, training=training)
        return tf.gather(logits, lengths + tf.range(tf.shape(target_ids)[1]), batch_dims=1)

    def compute_mask(self, inputs: tuple[Tensor, Tensor], previous_mask: Any = None) -> Tensor:
        return ops.not_equal(inputs[1], PAD)


def toy_language_model(
    task: Task, *, attention: type[MultiHeadAttention] = MultiHeadAttention, **changes: Any
) -> LanguageModel:
    """A built pre-norm model of 2 layers of width 32. `changes` are `LanguageModel`'s arguments."""
    layer_class = with_parts(EncoderLayer, attention_class=attention)
    settings: dict[str, Any] = TOY | {"norm_first": True, "pad_id": PAD} | changes
    model = ToyLanguageModel(vocab_size=len(task.tokens), layer_class=layer_class, **settings)
    model.build()
    return model
