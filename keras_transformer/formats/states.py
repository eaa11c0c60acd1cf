"""The words with which tools and tables mark a translation as unfinished."""

import re
from functools import lru_cache

_STATE_NAME = re.compile(
    r"(x|translation|target|segment|review)?(state|status)|x?confirmationlevel|flags|状态|狀態"
)
_FUZZY_NAME = re.compile(r"(x|is)?(fuzzy|draft|needs(review|editing))")
_UNFINISHED = re.compile(
    r"x?(new|initial|todo|pending|inprogress|obsolete|pretranslated|machinetranslated"
    r"|un(translated|finished|confirmed)|not(translated|started|confirmed)"
    r"|(needs|draft|fuzzy|rejected).*)|草稿|[未待]翻[译譯]"
)
_YES = {"true", "yes", "y", "1", "x", "fuzzy", "draft", "wahr", "ja", "vrai", "oui", "是"}


@lru_cache(1024)
def names_state(name: str) -> bool:
    """Whether a column, a key or a property of this name says how far a translation has got."""
    return bool(_STATE_NAME.fullmatch(_plain(name)) or _FUZZY_NAME.fullmatch(_plain(name)))


@lru_cache(1024)
def is_unfinished(value: str, name: str = "state") -> bool:
    if _FUZZY_NAME.fullmatch(_plain(name)):
        return _plain(value) in _YES
    return any(_UNFINISHED.fullmatch(_plain(part)) for part in value.split(","))


def _plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
