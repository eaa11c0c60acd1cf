"""What a user may ask of a training run."""

import math
from dataclasses import dataclass, fields
from typing import Any

from keras_transformer.errors import InputError
from keras_transformer.layers.kernels.dropout import check_dropout_rate
from keras_transformer.models.architecture import find_preset
from keras_transformer.models.train_step import check_consistency
from keras_transformer.training.recipes import PAPER_PRESETS

PRECISIONS = ("float32", "mixed_bfloat16", "mixed_float16")
SIZES = (
    "num_layers",
    "num_decoder_layers",
    "d_model",
    "num_heads",
    "dff",
    "norm_first",
    "positions",
)
MAX_RANK = 256
_SHARES = ("copying", "swapping", "source_noise")
_MAY_BE_ZERO = ("seed", "dropout_rate", "consistency", "sampled_softmax", *_SHARES)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Options:
    """Everything that decides a run's weights. None means the preset's value, or one that suits
    the corpus. Each field is the flag of the same name of the `train` command."""

    preset: str = "tiny"
    task: str = "translate"
    init: str | None = None
    lora: int | None = None
    vocab_size: int | None = None
    simplify: bool = False
    mainland: bool = False
    fold: bool = False
    both_ways: bool = False
    copying: float | None = None
    swapping: float | None = None
    source_noise: float | None = None
    embeddings: str | None = None
    num_layers: int | None = None
    num_decoder_layers: int | None = None
    d_model: int | None = None
    num_heads: int | None = None
    dff: int | None = None
    norm_first: bool | None = None
    positions: str | None = None
    dropout_rate: float | None = None
    consistency: float | None = None
    sampled_softmax: int | None = None
    learning_rate: float | None = None
    embedding_rate: float | None = None
    batch_tokens: int | None = None
    accumulate: int | None = None
    precision: str | None = None
    minutes: float | None = None
    epochs: int | None = None
    steps: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            is_amount = type(value) in (int, float) and field.name not in _MAY_BE_ZERO
            if is_amount and not 0 < value < math.inf:
                raise InputError(f"{flag(field.name)} must be above 0, not {value}.")
        find_preset(self.preset)
        check_dropout_rate(self.dropout_rate or 0)
        check_consistency(self.consistency or 0)
        if not 0 <= self.seed < 2**31:
            raise InputError(f"--seed must be between 0 and {2**31 - 1}, not {self.seed}.")
        if self.precision not in (None, *PRECISIONS):
            raise InputError(
                f"--precision is one of {', '.join(PRECISIONS)}; not {self.precision}."
            )
        if len(budgets := self.given("minutes", "epochs", "steps")) > 1:
            raise InputError(f"Give one budget, not {' and '.join(map(flag, budgets))}.")
        if self.lora and not self.init:
            raise InputError("--lora adapts a model that is trained already. Name one with --init.")
        if self.lora and self.lora > MAX_RANK:
            raise InputError(f"--lora is a rank of at most {MAX_RANK}, such as 8; not {self.lora}.")
        if self.both_ways and self.task != "translate":
            raise InputError(
                f"Only translations go both ways. With --task {self.task}, omit --both-ways."
            )
        for name, share in self.given(*_SHARES).items():
            if not 0 <= share <= 1:
                raise InputError(f"{flag(name)} is a share from 0 to 1, such as 0.1; not {share}.")
            if share and name != "source_noise" and self.task != "translate":
                raise InputError(
                    f"{flag(name)} is for translation. With --task {self.task}, omit it."
                )
        if self.copying and self.fold:
            raise InputError("A model that folds case cannot copy names. Leave out --fold.")
        if self.embedding_rate and self.preset in PAPER_PRESETS:
            raise InputError(f"--preset {self.preset} has one rate. Leave out --embedding-rate.")
        sizes = self.given(*SIZES, "vocab_size", "embeddings")
        if self.preset != Options.preset:
            sizes["preset"] = self.preset
        if self.init and sizes:
            raise InputError(
                f"--init keeps the sizes and the vocabulary of {self.init}. "
                f"Leave out {' and '.join(map(flag, sizes))}."
            )

    def given(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}
