"""Which scripts, such as Latin or Han, a text is written in."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from fontTools.unicodedata import script, script_name


def usual_scripts(texts: Iterable[str], least_share: float = 0.02) -> list[str]:
    """The most used first. A few Latin names in Chinese sentences do not teach a model English."""
    sizes = _sizes("".join(texts))
    return [name for name, size in sizes.most_common() if size >= least_share * sizes.total()]


def unknown_script(text: str, known: Collection[str]) -> str | None:
    """If most of the text is in scripts other than the `known` ones, the chief of those."""
    sizes = _sizes(text)
    others = Counter({name: size for name, size in sizes.items() if name not in known})
    return others.most_common(1)[0][0] if 2 * others.total() > sizes.total() else None


def _sizes(text: str) -> Counter[str]:
    """Bytes of letters in each script. A Chinese character says about as much as three letters."""
    sizes: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if unicodedata.category(character).startswith("L"):
            sizes[script_name(script(character))] += count * len(character.encode())
    del sizes["Common"]  # Such as the mark that lengthens a vowel in both Japanese syllabaries.
    return sizes
