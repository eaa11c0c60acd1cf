"""Translating one sentence, so that it keeps its spans and its meaning and does not loop.

The model's best hypothesis is checked. If it fails, the best of a wider search that passes is
taken. Then the model is given an easier source: with a plainer negation, with what it lost hidden
from it, clause by clause, and at last piece by piece.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from unicodedata import normalize

from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import HAN, Languages
from keras_transformer.translation.checks.loops import without_loops
from keras_transformer.translation.checks.negation import negation_fault, opposite_fault, rephrased
from keras_transformer.translation.checks.numbers import (
    Loss,
    as_written,
    lost_amounts,
    lost_frequencies,
    lost_numbers,
)
from keras_transformer.translation.checks.omissions import (
    TOO_SHORT,
    UNTRANSLATED,
    garbled_word,
    is_too_short,
    is_untranslated,
    lost_latin_words,
)
from keras_transformer.translation.checks.quantities import lost_times, lost_units
from keras_transformer.translation.coroutines import Coroutine, together
from keras_transformer.translation.engine import Hypothesis
from keras_transformer.translation.masking import FOR_NUMBERS, FORMS, Form, Masked
from keras_transformer.translation.patterns import syntax_in
from keras_transformer.translation.spans import (
    ANY_MARK,
    CLOSE,
    OPEN,
    WORD,
    Item,
    Span,
    dealt,
    flat,
    has_words,
    spans_of,
    with_spans,
)
from keras_transformer.translation.words import words_of

NO_TRANSLATION = "The model gave no translation. The source stays."
PIECE_BY_PIECE = "Translated piece by piece"
# Where a sentence may be cut, the best first. The last two are only for one that does not fit.
_PAUSES = (r"[;:] +|[；：] *", r", +|， *", r"[ 、]+", r"(?<=[^\0-~]).")
_CORE = re.compile(r"(?s)(\W*)(.*[\w.!?。！？%])(.*)")


@dataclass(frozen=True)
class Version:
    """One translation of a sentence."""

    items: list[Item]
    score: float = 0.0
    truncated: bool = False
    seen: Pair | None = None  # What the model read and wrote, if it did so in one go.
    faults: list[str] = field(default_factory=list)  # Each is a warning.
    lost: list[Loss] = field(default_factory=list)
    needs_less: bool = False  # Whether it has a fault that shorter sources may mend.
    confidence: float = 1.0


def with_retries(
    sentence: Sequence[Item], languages: Languages, token: str = ""
) -> Coroutine[list[Version]]:
    """At least one version, best first. `token` goes before each source.

    It is to be sent a search's hypotheses: at first of the usual one, and then of a wide one.
    """
    found = yield from _attempts(sentence, FORMS[:1], languages, token)
    plainer = rephrased(flat(sentence), languages[0])
    if found and found[0].needs_less and plainer != flat(sentence):
        sentence, found = dealt(plainer, iter(spans_of(sentence))), []
    if not found or found[0].faults:
        found = _best([*found, *(yield from _attempts(sentence, FORMS, languages, token))])
    if found and (lost := found[0].lost):
        # Grammar depends on a number, so it is hidden from the model only as a last resort.
        lost = [*_around(lost, flat(sentence), languages), *lost]
        hidden = with_spans(sentence, ((x.start, x.end, Span(WORD, (), x.written)) for x in lost))
        forms = FOR_NUMBERS if all(each.is_number for each in lost) else FORMS
        found = _best([*found, *(yield from _attempts(hidden, forms, languages, token))])
    if found and (found[0].needs_less or found[0].truncated) and (halves := halved(sentence)):
        whole = yield from by_clauses(
            halves, languages, lambda x: with_retries(x, languages, token)
        )
        if len(whole.faults) + whole.truncated < len(found[0].faults) + found[0].truncated:
            return [whole]
    if found:
        return found
    if not spans_of(sentence):
        return [Version(list(sentence), faults=[NO_TRANSLATION], confidence=0.0)]
    return [(yield from _piece_by_piece(sentence, languages, token))]


def _around(lost: list[Loss], source: str, languages: Languages) -> list[Loss]:
    """The times and quantities of which these are a part. Unchecked, their rest could get lost."""
    every = (*lost_times(source, "", languages), *lost_units(source, "", languages))
    return [x for x in every if any(x.start <= each.start < x.end for each in lost)]


def _said_once(items: list[Item]) -> list[Item]:
    """A model that sees a placeholder for 3,000元 may add a 元 of its own."""
    result = items[:1]
    for before, item in pairwise(items):
        is_amount = isinstance(before, Span) and re.search(r"\d", before.target or "")
        unit = re.sub(r".*[\d\s]", "", before.target or "") if isinstance(before, Span) else ""
        if is_amount and unit and isinstance(item, str):
            item = re.sub(rf"^ ?{re.escape(unit)}(?![a-z])", "", item)
        result.append(item)
    return result


def halved(sentence: Sequence[Item], pauses: int = 2) -> list[list[Item]]:
    """Cut outside any tag, near its middle, at the best of so many kinds of pause. Or empty."""
    text = flat(sentence)
    depths = list(accumulate((x == OPEN) - (x == CLOSE) for x in text))
    for pause in _PAUSES[:pauses]:
        cuts = [x.end() for x in re.finditer(pause, text) if not depths[x.end() - 1]]
        least = len(text) // 10 + 1
        if cuts := [cut for cut in cuts if least <= cut <= len(text) - least]:
            cut, spans = min(cuts, key=lambda x: abs(2 * x - len(text))), iter(spans_of(sentence))
            if has_words(text[:cut]) and has_words(text[cut:]):
                return [dealt(text[:cut].rstrip(), spans), dealt(text[cut:], spans)]
    return []


def by_clauses(
    halves: list[list[Item]],
    languages: Languages,
    translate: Callable[[list[Item]], Coroutine[list[Version]]],
) -> Coroutine[Version]:
    """Each half alone, joined by the source's mark as the target language writes it."""
    text, spans = flat(halves[0]), spans_of(halves[0])
    mark = normalize("NFKC", text[-1]) if text[-1] in ",;:，；：" else ""
    halves = [dealt(text[:-1] if mark else text, iter(spans)), halves[1]]
    first, second = (each[0] for each in (yield from together(list(map(translate, halves)))))
    left, right = flat(first.items).rstrip(" .。,，;；:："), flat(second.items)
    if HAN.search(left + right):
        mark = mark and chr(ord(mark) + 0xFEE0)
    else:
        mark += " "
        opening = re.match(r"[A-Z][a-z]*\b", right)
        if opening and opening[0].lower() in words_of(languages[1]).get("openings", "").split():
            right = right[0].lower() + right[1:]
    return Version(
        dealt(left + mark + right, iter(spans_of([*first.items, *second.items]))),
        first.score + second.score,
        first.truncated or second.truncated,
        faults=first.faults + second.faults,
        confidence=min(first.confidence, second.confidence),
    )


def _attempts(
    sentence: Sequence[Item], forms: Iterable[Form], languages: Languages, token: str
) -> Coroutine[list[Version]]:
    """With one form after another, until the model gives all the placeholders back."""
    for form in forms:
        if (masked := Masked(sentence, form)).text is not None:
            [hypotheses] = yield [token + masked.text]
            checked = (_checked(each, masked, sentence, languages) for each in hypotheses)
            if (found := _best(list(filter(None, checked)))) or not spans_of(sentence):
                return found
    return []


def _best(versions: list[Version]) -> list[Version]:
    fewest = min((len(version.faults) for version in versions), default=0)
    return [version for version in versions if len(version.faults) == fewest]


def _checked(
    hypothesis: Hypothesis, masked: Masked, sentence: Sequence[Item], languages: Languages
) -> Version | None:
    """None if it has lost a span. Other faults are mended as far as they can be, and named."""
    source, faults = masked.text or "", []
    text = re.sub(r"[\n\r\v\f\x85\u2028]+", " ", ANY_MARK.sub("", hypothesis.text))
    if hypothesis.has_unknown:
        faults.append("The model could not spell a character, which is missing.")
    if "\ufffd" in text:
        text = text.replace("\ufffd", "")
        faults.append("The model wrote a broken character, which was left out.")
    if text != (text := without_loops(text, source)):
        faults.append("The model repeated itself, and the repeats were cut. Check the translation.")
    if spans_of(sentence) and (made_up := syntax_in(text)):
        faults.append(f"The model made up {_listed(made_up)}, which was left out.")
        text = _without(text, made_up)
    if not text.strip() or (items := masked.restore(text)) is None:
        return None
    if not any(map(str.isalnum, flat(items))):
        return None
    items = _said_once(items)
    plain, written = flat(sentence), flat(items)
    lost = _losses(plain, written, languages)
    general = _general_faults(plain, written, languages)
    faults += [*general, *(each.message for each in lost)]
    seen = source, hypothesis.text
    _, score, truncated, confidence, _ = hypothesis
    return Version(items, score, truncated, seen, faults, lost, bool(general), confidence)


def faults_of(source: str, translation: str, languages: Languages) -> list[str]:
    """What the checks of meaning say of any translation."""
    both = source, translation, languages
    return [*_general_faults(*both), *(each.message for each in _losses(*both))]


def _general_faults(source: str, translation: str, languages: Languages) -> list[str]:
    both = source, translation, languages
    omissions = TOO_SHORT * is_too_short(*both), UNTRANSLATED * is_untranslated(*both)
    turned = negation_fault(*both) or opposite_fault(*both)
    return list(filter(None, [turned, *omissions, garbled_word(*both)]))


def _losses(source: str, translation: str, languages: Languages) -> list[Loss]:
    both = source, translation, languages
    wider = [*lost_times(*both), *lost_units(*both), *lost_frequencies(*both)]
    wider += lost_latin_words(*both)
    return wider + [
        Loss(
            x.start,
            x.end,
            as_written(x, source, languages),
            f"The translation lacks the number {source[x.start : x.end]}.",
            is_number=True,
        )
        for x in (*lost_numbers(*both), *lost_amounts(*both))
    ]


def _piece_by_piece(
    sentence: Sequence[Item], languages: Languages, token: str
) -> Coroutine[Version]:
    spans = spans_of(sentence)

    def piece(item: Item) -> Coroutine[Version]:
        if isinstance(item, Span) or not has_words(item) or not (parts := _CORE.match(item)):
            return Version([item])
        before, core, after = parts.groups()
        [best, *_] = yield from with_retries([core], languages, token)
        *items, last = (_without(x, syntax_in(x)) if isinstance(x, str) else x for x in best.items)
        if (
            isinstance(last, str) and core[-1].isalnum()
        ):  # A model ends all as if it were a sentence.
            last = last.rstrip(".。")
        return replace(best, items=[before, *items, last, after])

    pieces = yield from together([piece(item) for item in sentence])
    warning = f"{PIECE_BY_PIECE}, to keep {_listed([x.code for x in spans])}. Check the wording."
    return Version(
        [item for each in pieces for item in each.items],
        sum(each.score for each in pieces),
        any(each.truncated for each in pieces),
        faults=[warning, *(fault for each in pieces for fault in each.faults)],
        confidence=min(each.confidence for each in pieces),
    )


def _without(text: str, codes: list[str]) -> str:
    for code in codes:
        text = text.replace(code, " ")
    return text


def _listed(codes: list[str]) -> str:
    names = list(dict.fromkeys(" ".join(code.split())[:40] or "a tag" for code in codes))
    return ", ".join(names[:4]) + (" and more" if len(names) > 4 else "")
