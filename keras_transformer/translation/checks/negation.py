"""A negation that is lost or added turns a meaning round.

Languages negate in many ways: "cannot" may be "unable", and 不便宜 "expensive". So the check
objects only where one side surely negates, and the other has nothing that could.
"""

import re

from keras_transformer.languages import Languages
from keras_transformer.translation.words import pattern_of, words_of


def negation_fault(source: str, translation: str, languages: Languages) -> str | None:
    ours, theirs = languages
    if not all("negation" in words_of(lang) for lang in languages):
        return None
    if (found := _negation(source, ours)) and not _may_negate(translation, theirs):
        return f'The translation may have lost the negation "{found}".'
    if (found := _negation(translation, theirs)) and not _may_negate(source, ours):
        return f'The translation may have added the negation "{found}".'
    verb = pattern_of(ours, "reversal").search(source)
    is_known = verb and "reversing" in words_of(theirs) and verb[0] not in translation
    if verb and is_known and not pattern_of(theirs, "reversing").search(translation):
        return f'The translation may say the opposite of "{verb[0]}".'
    return None


def opposite_fault(source: str, translation: str, languages: Languages) -> str | None:
    """Only where each side has one word of a couple, and both negate or neither does."""
    ours, theirs = (words_of(lang).get("opposites", {}) for lang in languages)
    for name in filter(theirs.__contains__, ours):
        said = _only_one(ours[name], source)
        written = said and _only_one(theirs[name], translation)
        if said and written and said[0] != written[0]:
            negates = bool(_negation(source, languages[0]))
            if negates == bool(_negation(translation, languages[1])):
                return f'The translation may say the opposite of "{said[1]}".'
    return None


def _only_one(couple: list[str], text: str) -> tuple[int, str] | None:
    """Which of the two the text has, and in what word. None if it has both, or neither."""
    found = [(n, x[0]) for n, each in enumerate(couple) if (x := re.search(each, text, re.I))]
    return found[0] if len(found) == 1 else None


def rephrased(text: str, lang: str | None) -> str:
    """With its negations in their commonest forms, which a model is the least likely to drop."""
    for pattern, plainer in words_of(lang).get("rephrasing", ()):
        text = re.sub(pattern, plainer, text, flags=re.IGNORECASE)
    return text


def _negation(text: str, lang: str | None) -> str | None:
    found = pattern_of(lang, "negation").search(pattern_of(lang, "not_negation").sub(" ", text))
    return found and found[0]


def _may_negate(text: str, lang: str | None) -> bool:
    text = pattern_of(lang, "affirming").sub(" ", text)
    return any(pattern_of(lang, key).search(text) for key in ("negation", "negative"))
