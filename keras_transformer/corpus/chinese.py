"""Traditional to Simplified Chinese, by OpenCC."""

import re
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

from keras_transformer.corpus.languages import language_tag

if TYPE_CHECKING:
    import opencc

# Mandarin, Cantonese, Wu, Min Nan, Hakka, Gan and Literary Chinese, beside Chinese as a whole.
_CHINESE = {"zh", "cmn", "yue", "wuu", "nan", "hak", "gan", "lzh"}
# The blocks of Han characters: the basic plane's, the compatibility forms, and planes 2 and 3.
_BLOCKS = (range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x33480))
HAN = re.compile("[\u4e00-\u9fff]")  # The block that has all everyday characters.
_PRONOUNS = str.maketrans("妳牠祂衪", "你它他他")


def is_chinese(lang: str | None) -> bool:
    """Whether a code or a name, such as "zh-CN", "cmn_Hans" or "中文", stands for Chinese."""
    tag = language_tag(lang) if lang else None
    return tag is not None and tag.split("-")[0] in _CHINESE


def to_simplified(text: str) -> str:
    """The text in Simplified characters. Other scripts pass through unchanged."""
    return text if text.isascii() else _converter().convert(text)


def in_mainland_spelling(text: str) -> str:
    """As `to_simplified`, which leaves Taiwan's 著 for 着, 甚么 for 什么, and pronouns like 妳."""
    if "著" in text:  # Only by its Traditional neighbours is it known where 著 is right.
        text = _converter("tw2s").convert(_converter("s2t").convert(text))
    return to_simplified(text).replace("甚么", "什么").translate(_PRONOUNS)


def simplification_rules() -> dict[str, str]:
    """What OpenCC makes of each character that it changes when the character stands alone."""
    characters = [chr(code) for code in chain(*_BLOCKS)]
    converted = to_simplified("\n".join(characters)).split("\n")
    return {old: new for old, new in zip(characters, converted, strict=True) if old != new}


@cache
def _converter(rules: str = "t2s") -> "opencc.OpenCC":
    import opencc

    return opencc.OpenCC(rules)
