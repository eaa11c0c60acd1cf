"""Find a font for every character of a label, or else words to stand in for it."""

import functools
import re
import unicodedata
from collections.abc import Sequence

from matplotlib import font_manager
from matplotlib.textpath import text_to_path
from noto_cjk_sans_otc import FONT_PATH

# The first comes with matplotlib and the second with this package, so every machine has both.
_BUNDLED = ("DejaVu Sans", "Noto Sans CJK SC")
# These claim characters that they draw as boxes, or in colours that matplotlib cannot show.
_UNUSABLE = re.compile(r"Last ?Resort|Colou?r|Emoji", re.IGNORECASE)
_LONGEST_LABEL = 28


def drawable(tokens: Sequence[str]) -> tuple[list[str], list[str]]:
    """Give a label for each token, and the font families that can draw them all."""
    labels = [
        _shorten("".join(c if _family_of(c) else _placeholder(c) for c in token))
        for token in tokens
    ]
    needed = {family for c in "".join(labels) if (family := _family_of(c))}
    return labels, [*_bundled_families(), *sorted(needed.difference(_BUNDLED))]


def label_inches(tokens: Sequence[str]) -> float:
    """Give the length of the longest label, at the largest size that labels are drawn."""
    labels, families = drawable(tokens)
    font = font_manager.FontProperties(family=families, size=9)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(label, font, ismath=False)[0] for label in labels) / 72


@functools.cache
def _bundled_families() -> tuple[str, ...]:
    font_manager.fontManager.addfont(str(FONT_PATH))
    return _BUNDLED


@functools.lru_cache(maxsize=8192)
def _family_of(character: str) -> str | None:
    if not character.isprintable():
        return None
    installed = {
        font.name
        for font in font_manager.fontManager.ttflist
        if font.weight == 400 and font.style == "normal" and not _UNUSABLE.search(font.name)
    }
    for family in (*_bundled_families(), *sorted(installed)):
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        if font_manager.get_font(path).get_char_index(ord(character)):
            return family
    return None


def _placeholder(character: str) -> str:
    """Name a character: "[parrot]" for the emoji, "[ko kai]" for THAI CHARACTER KO KAI."""
    name = unicodedata.name(character, "").lower()
    name = re.sub(r".* (letter|character|syllable|vowel sign) ", "", name)
    return f"[{name or f'U+{ord(character):04X}'}]"


def _shorten(label: str) -> str:
    if len(label) <= _LONGEST_LABEL:
        return label
    return f"{label[: _LONGEST_LABEL - 7]}…{label[-6:]}"  # The end may say "2/4".
