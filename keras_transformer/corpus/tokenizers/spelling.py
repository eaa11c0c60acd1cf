"""What tokenizers do to text besides cutting it up, as patterns and their replacements.

A graph applies them with RE2, and the CTranslate2 engine with the `regex` module. So that both give
the same ids, they are written once, in what the two have in common.
"""

import re
from collections.abc import Sequence

Rules = list[tuple[str, str]]

# Sources. Targets are never tidied: a model should write as its corpus does.
INVISIBLE: Rules = [("[\u00ad\u200b\ufeff]", "")]  # Soft hyphen, zero-width space, byte-order mark.
SPACES: Rules = [(r"[\t\n\f\r\pZ]+", " ")]
FOLDING: Rules = [
    ("[‘’‚‛`ʼ]", "'"),
    ("[“”„‟«»「」『』]", '"'),
    (r"([^.。 ]) ?[.。]$", r"\1"),  # "..." stays.
]
FOLDS = "<folds>"  # A piece that no text spells. It marks a vocabulary made for folded sources.

# The space that T5 learned to write before a stop, a comma or an "'s".
CLOSING_UP: Rules = [(r" ([.?!,]|n't|'(?:m|s|ve|re))", r"\1"), (" ' ", "'")]

# Full-width marks for Chinese. Those inside 1,250, 10:30 or f(x) stay as they are.
_WIDE = dict(zip(",!?:;", "，！？：；", strict=True))
_CHINESE = r"\p{Han}“”‘’《》「」『』（）。、，！？：；…"
WIDENING: Rules = [
    (r" ?\(([^()]*\p{Han}[^()]*)\) ?", r"（\1）"),
    (rf"([{_CHINESE}]) ?\(([^()]*)\) ?", r"\1（\2）"),
    *((rf" ?[{narrow}] ?([{_CHINESE}]|$)", rf"{mark}\1") for narrow, mark in _WIDE.items()),
    *((rf"([{_CHINESE}]) ?[{narrow}] ?", rf"\1{mark}") for narrow, mark in _WIDE.items()),
]
# A model with several targets writes other languages too, and Japanese has marks of its own.
HAS_HAN, HAS_KANA = r"(?s).*\p{Han}.*", r"(?s).*[\p{Hiragana}\p{Katakana}\p{Hangul}].*"

# GPT-2's words, each followed by CUT. Of several spaces, the last belongs to the word that follows.
CUT = "\ufdd0"  # Unicode sets this code point aside for a program's own use.
_SPACE = r"\t-\r\x85\pZ"
_WORD = rf"'(?:s|t|re|ve|m|ll|d)| ?\pL+| ?\pN+| ?[^{_SPACE}\pL\pN{CUT}]+|[{_SPACE}]+"
CUTTING: Rules = [
    (CUT, ""),
    (f"^[{_SPACE}]+$", ""),
    (f"([{_SPACE}][^{_SPACE}])", rf"{CUT}\1"),
    (f"({_WORD})", rf"\1{CUT}"),
]
# A byte that Latin-1 prints stands for itself. The others, in order, are the letters from U+0100.
_UNPRINTED = [byte for byte in range(256) if byte == 32 or not chr(byte).isprintable()]
LETTER_OF_BYTE = [256 + _UNPRINTED.index(n) if n in _UNPRINTED else n for n in range(256)]

# Pieces that a search may not write: a translation is one line of text. The others are for
# pre-training, or round a table up.
UNFIT = r"[\x00-\x1f\x7f]|^(?:<extra_id_\d+>|<unused_\d+>|<mask>)$"
CONTROL_BYTES = [f"<0x{byte:02X}>" for byte in (*range(32), 127)]


def setting_apart(tokens: Sequence[str]) -> Rules:
    """Spaces around the tokens that were added to a vocabulary, so that each is a word."""
    longest_first = "|".join(map(re.escape, sorted(tokens, key=len, reverse=True)))
    return [(f"({longest_first})", r" \1 ")] if tokens else []
