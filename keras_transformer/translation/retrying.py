"""Translating one sentence, so that it keeps its spans and its numbers and does not loop.

The model's best hypothesis is checked. If it fails, the best of a wider search that passes is
taken, and then other placeholders are tried. At last the words between the spans go piece by piece.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from keras_transformer.formats.pairs import Pair
from keras_transformer.translation.checks.loops import without_loops
from keras_transformer.translation.checks.numbers import Languages, Number, as_written, lost_numbers
from keras_transformer.translation.coroutines import Coroutine, together
from keras_transformer.translation.engine import Translation
from keras_transformer.translation.masking import FOR_NUMBERS, FORMS, Form, Masked
from keras_transformer.translation.patterns import syntax_in
from keras_transformer.translation.spans import (
    ANY_MARK,
    WORD,
    Item,
    Span,
    flat,
    has_words,
    spans_of,
    with_spans,
)

PIECE_BY_PIECE = "Translated piece by piece"
_CORE = re.compile(r"(?s)(\W*)(.*[\w.!?。！？%])(.*)")


@dataclass(frozen=True)
class Version:
    """One translation of a sentence."""

    items: list[Item]
    score: float = 0.0
    truncated: bool = False
    seen: Pair | None = None  # What the model read and wrote, if it did so in one go.
    faults: list[str] = field(default_factory=list)  # Each is a warning.
    lost: list[Number] = field(default_factory=list)


def with_retries(
    sentence: Sequence[Item], languages: Languages, token: str = ""
) -> Coroutine[list[Version]]:
    """At least one version, best first. `token` goes before each source.

    It is to be sent a search's hypotheses: at first of the usual one, and then of a wide one.
    """
    found = yield from _attempts(sentence, (FORMS[0], *FORMS), languages, token)
    if found and (lost := found[0].lost):
        # Grammar depends on a number, so it is hidden from the model only as a last resort.
        text = flat(sentence)
        hidden = ((x.start, x.end, Span(WORD, (), as_written(x, text, languages))) for x in lost)
        others = yield from _attempts(with_spans(sentence, hidden), FOR_NUMBERS, languages, token)
        found = _best([*found, *others])
    if found:
        return found
    if not spans_of(sentence):
        return [
            Version(list(sentence), faults=["The model gave no translation. The source stays."])
        ]
    return [(yield from _piece_by_piece(sentence, languages, token))]


def _attempts(
    sentence: Sequence[Item], forms: Iterable[Form], languages: Languages, token: str
) -> Coroutine[list[Version]]:
    found: list[Version] = []
    for number, form in enumerate(forms):
        if (masked := Masked(sentence, form)).text is not None:
            [hypotheses] = yield [token + masked.text]
            checked = (_checked(each, masked, sentence, languages) for each in hypotheses)
            found = _best([*found, *filter(None, checked)])
        if (found and not found[0].faults) or (number and (found or not spans_of(sentence))):
            break
    return found


def _best(versions: list[Version]) -> list[Version]:
    fewest = min((len(version.faults) for version in versions), default=0)
    return [version for version in versions if len(version.faults) == fewest]


def _checked(
    hypothesis: Translation, masked: Masked, sentence: Sequence[Item], languages: Languages
) -> Version | None:
    """None if it has lost a span. Other faults are mended as far as they can be, and named."""
    source, faults = masked.text or "", []
    text = re.sub(r"[\n\r\v\f\x85\u2028]+", " ", ANY_MARK.sub("", hypothesis.text))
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
    plain = flat(sentence)
    lost = lost_numbers(plain, flat(items), languages)
    faults += [f"The translation lacks the number {plain[x.start : x.end]}." for x in lost]
    seen = source, hypothesis.text
    return Version(items, hypothesis.score, hypothesis.truncated, seen, faults, lost)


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
    )


def _without(text: str, codes: list[str]) -> str:
    for code in codes:
        text = text.replace(code, " ")
    return text


def _listed(codes: list[str]) -> str:
    names = list(dict.fromkeys(" ".join(code.split())[:40] or "a tag" for code in codes))
    return ", ".join(names[:4]) + (" and more" if len(names) > 4 else "")
