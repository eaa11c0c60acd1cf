"""Every attention weight of one translation, together with its tokens."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from keras_transformer.errors import InputError

START_LABEL = "<s>"
KINDS = ("encoder", "decoder", "cross")


@dataclass(frozen=True, eq=False, repr=False)
class AttentionWeights:
    """Where each token looked, in the paper's three uses of attention (section 3.2.3).

    Each array is query by key: a row holds the weights that one position gives to all the others.

    Attributes:
        source_tokens: The labels of the source, ending with "</s>".
        target_tokens: The token that each decoder position produces, ending with "</s>".
        encoder: (layers, heads, source_len, source_len)
        decoder: (layers, heads, target_len, target_len); its keys are `decoder_inputs`.
        cross: (layers, heads, target_len, source_len)
    """

    source_tokens: list[str]
    target_tokens: list[str]
    encoder: np.ndarray
    decoder: np.ndarray
    cross: np.ndarray

    def __post_init__(self) -> None:
        for side in ("source_tokens", "target_tokens"):
            tokens = list(getattr(self, side))
            if not tokens or not all(isinstance(token, str) for token in tokens):
                raise InputError(f"{side} is {tokens!r}. Give a list of one or more strings.")
            object.__setattr__(self, side, tokens)
        for kind in KINDS:
            object.__setattr__(self, kind, np.asarray(getattr(self, kind), dtype=np.float32))
            self._check(kind)
        if self.decoder.shape[:2] != self.cross.shape[:2]:
            raise InputError(
                f"The decoder weights have (layers, heads) = {self.decoder.shape[:2]} but the "
                f"cross weights have {self.cross.shape[:2]}. Take both from the same decoder."
            )

    def _check(self, kind: str) -> None:
        weights, queries, keys = self.select(kind)
        if weights.shape[2:] != (len(queries), len(keys)) or weights.size == 0:
            raise InputError(
                f"The {kind} weights have shape {weights.shape}, but the tokens call for "
                f"(layers, heads, {len(queries)}, {len(keys)}). Drop any batch axis and padding."
            )
        if not np.isfinite(weights).all():
            raise InputError(
                f"The {kind} weights hold NaN or infinity. Use a model whose training did not "
                "diverge."
            )

    @property
    def decoder_inputs(self) -> list[str]:
        """What the decoder reads: its own output, shifted right by one (section 3.1)."""
        return [START_LABEL, *self.target_tokens[:-1]]

    def select(self, kind: str) -> tuple[np.ndarray, list[str], list[str]]:
        """Give the weights of one kind of attention, its queries' labels and its keys' labels."""
        match kind:
            case "encoder":
                return self.encoder, self.source_tokens, self.source_tokens
            case "decoder":
                return self.decoder, self.target_tokens, self.decoder_inputs
            case "cross":
                return self.cross, self.target_tokens, self.source_tokens
        raise InputError(f"There is no {kind!r} attention. Choose from: {', '.join(KINDS)}.")

    def to_dict(self) -> dict[str, Any]:
        """Give the five fields as plain lists, ready for JSON, with weights to three decimals."""
        # Rounded as float32, 0.1 would be written as 0.10000000149011612.
        weights = {kind: getattr(self, kind).astype(float).round(3).tolist() for kind in KINDS}
        return {
            "source_tokens": list(self.source_tokens),
            "target_tokens": list(self.target_tokens),
            **weights,
        }
