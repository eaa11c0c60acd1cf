"""One sentence's way through Figure 1, and the page that steps through it."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from keras_transformer.errors import InputError
from keras_transformer.plots.viewer import framed, read_asset, script_json

# With the end mark. The page holds thousands of numbers for each token, and a cell for each pair.
MAX_TOKENS = {"sentence": 40, "translation": 80}
LANGUAGES = ("en", "zh")
# The page's script is these files of explainer/, joined. Each uses only those before it.
SCRIPTS = (
    *("numbers.js", "text.js", "controls.js", "charts.js", "steps.js", "figure.js"),
    *("vector_views.js", "attention_views.js", "output_views.js", "page.js"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What every box of Figure 1 computed for one sentence. A notebook shows it as a page.

    Attributes:
        sentence: What the model read.
        translation: What it wrote.
        model: Its sizes, and which kind of each part it has.
        source: The `ids` that the encoder read, and their labels, `tokens`.
        target: The same for the decoder, and the token that came after each: `next_tokens`.
        arrays: Each box's output, by names such as "encoder/0/self/queries".
        predictions: At each position of the target, the likeliest next tokens.
        search: At each step of the search, the hypotheses that were kept and dropped.
    """

    sentence: str
    translation: str
    model: dict[str, Any]
    source: dict[str, list]
    target: dict[str, list]
    arrays: dict[str, np.ndarray]
    predictions: list[list[dict[str, Any]]]
    search: dict[str, Any]

    @property
    def truncated(self) -> bool:
        """Whether the translation was cut at its limit."""
        return not self.search["ended"]

    def to_html(self) -> str:
        """One page that needs nothing from the network."""
        data = vars(self) | {"arrays": {name: _packed(x) for name, x in self.arrays.items()}}
        texts = {code: json.loads(read_asset(f"explainer/{code}.json")) for code in LANGUAGES}
        scripts = ("viewer.js", *(f"explainer/{name}" for name in SCRIPTS))
        return Template(read_asset("explainer/page.html")).substitute(
            style=read_asset("viewer.css") + read_asset("explainer/page.css"),
            script="\n".join(map(read_asset, scripts)),
            data=script_json(data),
            texts=script_json(texts),
        )

    def save(self, path: str | Path) -> None:
        """Write the page."""
        path = Path(path).expanduser()
        check_file_name(path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.to_html(), encoding="utf-8")
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Choose another place."
            ) from error

    def __repr__(self) -> str:
        return f"<Explanation {self.sentence!r} -> {self.translation!r}>"

    def _repr_html_(self) -> str:
        return framed(self.to_html(), "Figure 1, step by step")


def check_file_name(path: Path) -> None:
    if path.suffix.lower() != ".html":
        raise InputError(f"An explanation is a web page, so {path} will not do. End it in .html.")


def check_length(side: str, tokens: int, models_limit: int | None = None) -> None:
    limit = min(MAX_TOKENS[side], models_limit or MAX_TOKENS[side])
    if tokens > limit:
        raise InputError(
            f"The {side} has {tokens:,} tokens, and `explain` draws at most {limit}. Give a "
            "shorter sentence, or use `attention`, which shows only the attention weights."
        )


def _packed(array: np.ndarray) -> dict[str, Any]:
    """Each float32 is rounded to its three high bytes: an error of at most 1 part in 65,536."""
    rounded = np.ascontiguousarray(array, "<f4").view("<u4") + np.uint32(0x80)
    high_bytes = rounded.reshape(-1, 1).view(np.uint8)[:, 1:]
    return {"shape": array.shape, "base64": base64.b64encode(high_bytes.tobytes()).decode()}
