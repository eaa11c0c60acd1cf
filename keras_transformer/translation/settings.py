"""What a translator knows besides its weights and its vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass

from keras_transformer.errors import InputError

MAX_BEAM = 32


@dataclass(frozen=True)
class Settings:
    source_lang: str | None = None
    target_lang: str | None = None
    beam: int = 4
    length_penalty: float = 0.6  # The paper's alpha.
    length_ratio: float = 3.0  # A translation may have this many times the source's tokens, + 10.
    max_tokens: int = 256  # In a sentence, with its end mark.
    simplified: bool = False  # Whether Traditional Chinese is read, and written, as Simplified.
    source_scripts: Sequence[str] = ()  # Those that it was trained on, such as "Latin".


def check_beam(beam: int, n_best: int = 1) -> None:
    if not 1 <= beam <= MAX_BEAM:
        raise InputError(f"The beam must be between 1 and {MAX_BEAM}, not {beam}.")
    if not 1 <= n_best <= beam:
        raise InputError(
            f"n-best must be between 1 and the beam ({beam}), not {n_best}. "
            "Ask for fewer, or widen the beam."
        )
