"""The package's Transformer at a toy size, with a part replaced or taken out."""

from typing import Any

from keras import ops

from keras_transformer.layers import (
    AddAndNorm,
    DecoderLayer,
    EncoderLayer,
    FeedForward,
    MultiHeadAttention,
)
from keras_transformer.layers.common import Shape, Tensor
from keras_transformer.models.transformer import ThreeAttentions, Transformer
from keras_transformer.study.tasks import Task

TOY = {"num_layers": 2, "d_model": 32, "num_heads": 4, "dff": 64, "dropout_rate": 0.0}


class NoFeedForward(FeedForward):
    """Has no weights, and adds nothing."""

    def build(self, input_shape: Shape) -> None:
        pass

    def call(self, x: Tensor) -> Tensor:
        return ops.zeros_like(x)


class NoResidual(AddAndNorm):
    """LayerNorm(Sublayer(x)): what a sublayer does not pass on is lost."""

    def call(self, x: Tensor, update: Tensor, training: bool = False) -> Tensor:
        return super().call(ops.zeros_like(x), update, training)


class NoNorm(AddAndNorm):
    """x + Sublayer(x)."""

    def build(self, x_shape: Shape) -> None:
        pass

    def before(self, x: Tensor) -> Tensor:
        return x

    def call(self, x: Tensor, update: Tensor, training: bool = False) -> Tensor:
        return x + self.dropout(update, training=training)


class NoCausalMask(Transformer):
    """Its decoder sees the whole of the target that it is given, the future included."""

    def masks(self, source_ids: Tensor, target_ids: Tensor, *segments: Tensor) -> ThreeAttentions:
        everything = self.real_targets(source_ids, target_ids)[:, None, :]
        return super().masks(source_ids, target_ids)._replace(decoder=everything)


def with_parts(layer_class: type, **parts: Any) -> Any:
    """A subclass that names these parts. It keeps the class's name, under which Keras stores it."""
    return type(layer_class.__name__, (layer_class,), parts)


def toy_transformer(
    task: Task,
    *,
    attention: type[MultiHeadAttention] = MultiHeadAttention,
    feed_forward: type[FeedForward] = FeedForward,
    add_and_norm: type[AddAndNorm] = AddAndNorm,
    model: type[Transformer] = Transformer,
    **changes: Any,
) -> Transformer:
    """A built model of 2 + 2 layers of width 32. `changes` are arguments of `Transformer`."""
    parts = {
        "attention_class": attention,
        "feed_forward_class": feed_forward,
        "add_and_norm_class": add_and_norm,
    }

    class Variant(model):  # type: ignore[valid-type, misc]
        encoder_layer_class = with_parts(EncoderLayer, **parts)
        decoder_layer_class = with_parts(DecoderLayer, **parts)

    sizes = {"input_vocab_size": len(task.tokens), "target_vocab_size": len(task.tokens)}
    made = Variant(**{**TOY, **sizes, "tie_embeddings": True, **changes})
    made.build()
    return made
