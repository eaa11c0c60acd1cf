"""ViT (Dosovitskiy et al., 2021) is the Transformer's encoder, with patches for its tokens.

One more token goes before them, and what the encoder makes of that one names the picture.
"""

from typing import Any, Literal, Self

import keras
import numpy as np
import pydantic
from keras import ops
from pydantic import PositiveFloat, PositiveInt

from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.layers.common import Tensor
from keras_transformer.layers.variants import Patches
from keras_transformer.models import Encoder
from keras_transformer.models.pretrained.known_keys import PICTURES, check_keys
from keras_transformer.models.pretrained.loader import checked, fill, read_config
from keras_transformer.models.pretrained.weight_files import Weights

TABLE = {
    "encoder/layer_{n}/add_self/norm": "layer.{n}.layernorm_before",
    "encoder/layer_{n}/self_attention/heads/attention_output": "layer.{n}.attention.output.dense",
    "encoder/layer_{n}/self_attention/heads/{part}": "layer.{n}.attention.attention.{part}",
    "encoder/layer_{n}/add_ffn/norm": "layer.{n}.layernorm_after",
    "encoder/layer_{n}/ffn/widen": "layer.{n}.intermediate.dense",
    "encoder/layer_{n}/ffn/narrow": "layer.{n}.output.dense",
    "encoder/final_norm": "layernorm",
    "patches/project": "patch_embeddings.projection",
    "logits": "classifier",
}


class VitConfig(pydantic.BaseModel):
    hidden_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    intermediate_size: PositiveInt
    image_size: PositiveInt = 224
    patch_size: PositiveInt = 16
    layer_norm_eps: PositiveFloat = 1e-12
    id2label: dict[int, str] = {0: "LABEL_0", 1: "LABEL_1"}
    num_channels: Literal[3] = 3
    hidden_act: Literal["gelu"] = "gelu"
    qkv_bias: Literal[True] = True

    @property
    def num_tokens(self) -> int:
        return 1 + (self.image_size // self.patch_size) ** 2

    @pydantic.model_validator(mode="after")
    def _patches_fit(self) -> Self:
        if self.image_size % self.patch_size:
            raise ValueError("the picture is not a whole number of patches")
        return self


class Colours(pydantic.BaseModel):
    """How red, green and blue were scaled in training."""

    rescale_factor: PositiveFloat = 1 / 255
    image_mean: tuple[float, float, float] = (0.5, 0.5, 0.5)
    image_std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (0.5, 0.5, 0.5)
    do_rescale: Literal[True] = True
    do_normalize: Literal[True] = True


class Vit(keras.Model):
    """Pictures (batch, size, size, 3), from 0 to 255 -> the logits of `labels`."""

    def __init__(self, config: VitConfig, colours: Colours, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size, self.colours = config.image_size, colours
        self.labels = tuple(label for _, label in sorted(config.id2label.items()))
        self.patches = Patches(config.patch_size, config.hidden_size, name="patches")
        self.encoder = Encoder(
            vocab_size=None,
            num_layers=config.num_hidden_layers,
            d_model=config.hidden_size,
            num_heads=config.num_attention_heads,
            dff=config.intermediate_size,
            dropout_rate=0.0,
            norm_first=True,
            activation="gelu",
            epsilon=config.layer_norm_eps,
            positions="learned",
            max_positions=config.num_tokens,
            name="encoder",
        )
        self.final_layer = keras.layers.Dense(len(self.labels), name="logits")

    def build(self, input_shape: Any = None) -> None:
        d_model = self.encoder.d_model
        self.class_token = self.add_weight((1, 1, d_model), "zeros", name="class_token")
        self.patches.build((None, self.size, self.size, 3))
        self.encoder.build((None, None, d_model))
        self.final_layer.build((None, d_model))

    def __call__(self, pictures: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if (shape := tuple(np.shape(pictures)))[1:] != (self.size, self.size, 3):
            raise InputError(
                f"The model takes pictures of (batch, {self.size}, {self.size}, 3), not {shape}. "
                f"Give read_picture(file, {self.size})[None]."
            )
        return super().__call__(pictures, *args, **kwargs)

    def tokens(self, pictures: Tensor) -> Tensor:
        """The class token, then the patches. -> (batch, 1 + patches, d_model)"""
        mean, std = np.array([self.colours.image_mean, self.colours.image_std], "float32")
        x = self.patches((ops.cast(pictures, "float32") * self.colours.rescale_factor - mean) / std)
        return ops.concatenate([self.class_token + ops.zeros_like(x[:, :1]), x], axis=1)

    def call(self, pictures: Tensor, return_attention: bool = False) -> Tensor:
        """With `return_attention`, also all weights: (batch, layers, heads, tokens, tokens)."""
        x, attention = self.encoder(self.tokens(pictures), return_attention=True)
        logits = self.final_layer(x[:, 0])
        return (logits, ops.stack(attention, axis=1)) if return_attention else logits


def read_vit(repository: Repository) -> Vit:
    config, name = read_config(repository, "vit", VitConfig), "preprocessor_config.json"
    about, side = repository.read_json(name), config.image_size
    sizes = side, [side, side], {"height": side, "width": side}
    check_keys(repository, name, about, {**PICTURES, "size": sizes})
    colours = checked(repository, about, Colours, name)
    weights, d_model, size = Weights(repository), config.hidden_size, config.patch_size
    if not weights.has("classifier.weight"):
        raise InputError(
            f"{repository.name} has no classifier. Give a ViT that was fine-tuned to name "
            "pictures, such as google/vit-base-patch16-224."
        )
    extra = f"layer.{config.num_hidden_layers}.layernorm_before.weight"
    weights.refuse(extra, "more layers than config.json says")
    # Theirs is a convolution that moves a whole patch at a time, which is the same thing.
    filters = weights.get((d_model, 3, size, size), "patch_embeddings.projection.weight")
    positions = weights.get((1, config.num_tokens, d_model), "position_embeddings")
    arrays = {
        "patches/project/kernel": filters.transpose(2, 3, 1, 0),
        "class_token": weights.get((1, 1, d_model), "cls_token"),
        "encoder/embedding/positions/embeddings": positions,
    }
    model = Vit(config, colours)
    fill(model, weights, TABLE, arrays)
    return model
