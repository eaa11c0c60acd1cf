"""Named sizes."""

from dataclasses import dataclass

from keras_transformer.errors import InputError


@dataclass(frozen=True)
class Preset:
    num_layers: int
    d_model: int
    num_heads: int
    dff: int
    dropout_rate: float
    norm_first: bool


PRESETS = {
    # For a CPU. `tiny` has the sizes of Transformer-Tiny (Wu et al., 2021).
    "tiny": Preset(4, 128, 4, 256, dropout_rate=0.1, norm_first=True),
    "small": Preset(4, 256, 4, 1024, dropout_rate=0.1, norm_first=True),
    # The paper's Table 3.
    "base": Preset(6, 512, 8, 2048, dropout_rate=0.1, norm_first=False),
    "big": Preset(6, 1024, 16, 4096, dropout_rate=0.3, norm_first=False),
}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose one of: {', '.join(PRESETS)}.")
    return PRESETS[name]
