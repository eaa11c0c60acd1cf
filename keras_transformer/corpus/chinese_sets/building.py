"""From a source's raw pairs to a data set: one spelling, no test sentences, and built only once."""

import re
from collections.abc import Callable, Iterable, Sequence

from keras_transformer.corpus.downloads import cache_folder
from keras_transformer.corpus.holdout import without_overlap
from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import HAN, in_mainland_spelling

VERSION = 1  # Of all in this folder. A change that alters a set must raise it.
MAX_WORDS = 70

_WIDE = "\u3000-\u9fff“”‘’，！？：；（）"
_MARKS = str.maketrans("「」『』‧•", "“”‘’··", "\u200b")


def built(
    name: str, extract: Callable[[], Iterable[Pair]], unseen: Callable[[], Sequence[Pair]]
) -> list[Pair]:
    """No pair shares a side with one of the `unseen`."""
    path = cache_folder() / "built" / f"{name}-{VERSION}.tsv"
    if not path.is_file():
        pairs = without_overlap(dict.fromkeys(filter(_is_fit, map(_tidied, extract()))), unseen())
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        unfinished.write_text("".join(f"{a}\t{b}\n" for a, b in pairs), encoding="utf-8")
        unfinished.replace(path)
    lines = path.read_text(encoding="utf-8").splitlines()
    return [(english, chinese) for english, _, chinese in (line.partition("\t") for line in lines)]


def _tidied(pair: Pair) -> Pair:
    """Chinese gets full-width marks, and no spaces beside its characters."""
    english, chinese = (" ".join(side.split()) for side in pair)
    chinese = in_mainland_spelling(chinese).translate(_MARKS)
    chinese = re.sub(r'"([^"]*)"', r"“\1”", chinese)
    chinese = re.sub(f"(?<=[{_WIDE}]) | (?=[{_WIDE}])", "", chinese)
    wide = dict(zip(",?!;:.", "，？！；：。", strict=True))
    chinese = re.sub(rf"(?<={HAN.pattern})(?:[,?!;:]|\.$)", lambda mark: wide[mark[0]], chinese)
    return english, chinese


def _is_fit(pair: Pair) -> bool:
    english, chinese = pair
    words, characters = len(english.split()), len(HAN.findall(chinese))
    is_chinese = characters >= max(1, 0.2 * len(chinese)) and not HAN.search(english)
    return is_chinese and 0 < words <= MAX_WORDS and 0.5 * words - 2 <= characters <= 3 * words + 6
