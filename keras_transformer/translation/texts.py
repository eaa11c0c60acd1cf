"""Translating whole texts: reuse, protect, split, translate each sentence, and join."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple
from unicodedata import normalize

from keras_transformer.formats.pairs import Pair
from keras_transformer.formats.segments import Pieces, joined
from keras_transformer.languages import HAN, Languages, is_chinese, to_traditional
from keras_transformer.translation import notices, preparing
from keras_transformer.translation.coroutines import Coroutine, together
from keras_transformer.translation.engine import Translation, different
from keras_transformer.translation.masking import with_terms_spaced
from keras_transformer.translation.memory import Memory
from keras_transformer.translation.patterns import with_protected
from keras_transformer.translation.preparing import CountTokens
from keras_transformer.translation.resources import Resources
from keras_transformer.translation.retrying import Version, by_clauses, halved, with_retries
from keras_transformer.translation.sentences import split_sentences
from keras_transformer.translation.settings import Settings
from keras_transformer.translation.spans import (
    ANY_MARK,
    WORD,
    Item,
    Span,
    as_source,
    as_target,
    dealt,
    flat,
    has_words,
    items_of,
    paired,
    spans_of,
    spelled,
    unmatched,
    with_spans,
    written_out,
)

# A sentence, and its text's language token if it has one -> its translations, best first.
Translate = Callable[[list[Item], str], Coroutine[list[Version]]]


class Sentence(NamedTuple):
    source: str
    alternatives: list[Translation]  # Best first.
    each_seen: list[Pair]  # For each, what the model read and wrote, with placeholders.
    warnings: list[str]
    confidence: float  # From 0 to 1. It is 1 for what needed no model.

    @property
    def seen(self) -> Pair:
        return self.each_seen[0]


@dataclass(frozen=True)
class Translated:
    pieces: Pieces
    alternatives: list[Translation]  # Of the whole text, best first. Its score is its sentences'.
    sentences: list[Sentence]
    warnings: list[str]
    reused: bool  # All of it came from the memory.

    @property
    def text(self) -> str:
        return self.alternatives[0].text

    @property
    def truncated(self) -> bool:
        return self.alternatives[0].truncated

    @property
    def confidence(self) -> float:
        """That of its least sure sentence."""
        return min((sentence.confidence for sentence in self.sentences), default=1.0)


def searches(beam: int, n_best: int) -> Iterator[tuple[int, int | None]]:
    """The beam and `n_best` of each round. After a failed check, all of a wide beam is used."""
    yield beam, n_best
    yield from itertools.repeat((max(beam, 4), None))


def translating(
    texts: Sequence[Pieces],
    settings: Settings,
    translate: Translate,
    resources: Resources,
    whole_lines: bool = False,
    traditional: str | None = None,
) -> Coroutine[list[Translated]]:
    """It yields, and is to be sent, whatever `translate` does for each sentence.

    With `traditional`, such as "zh-TW", what the model writes is put into those characters.
    """
    return together(
        [
            _text(pieces, settings, translate, resources, whole_lines, traditional)
            for pieces in texts
        ]
    )


def by_model(settings: Settings, count_tokens: CountTokens) -> Translate:
    """Its coroutines are to be sent each source's hypotheses, from the `searches` in turn."""
    return partial(_versions, settings, count_tokens)


def _versions(
    settings: Settings, count_tokens: CountTokens, source: list[Item], token: str
) -> Coroutine[list[Version]]:
    languages = _languages(settings, token)

    def within_window(sentence: list[Item], is_part: bool = False) -> Coroutine[list[Version]]:
        """One that does not fit is cut at every semicolon, and then wherever it must be."""
        pauses = 4 if _is_too_long(sentence, settings, count_tokens) else int(is_part)
        if pauses and (halves := halved(sentence, pauses)):
            return [(yield from by_clauses(halves, languages, lambda x: within_window(x, True)))]
        return (yield from with_retries(sentence, languages, token))

    def mended(translation: list[Item]) -> list[Item]:
        text = flat(translation)
        if text == read and spans_of(translation) == spans_of(source):
            return source
        if read != flat(source):
            text = preparing.with_copies_as_they_were(text, flat(source))
        text = preparing.with_quotation_marks(text, languages[1])
        return dealt(text, iter(spans_of(translation)))

    read = preparing.prepared(flat(source), count_tokens, languages[0])
    versions = yield from within_window(dealt(read, iter(spans_of(source))))
    return [replace(version, items=mended(version.items)) for version in versions]


def _languages(settings: Settings, token: str) -> Languages:
    targets = {each["prefix"]: each["target_lang"] for each in settings.tasks}
    return settings.source_lang, targets[token] if token else settings.target_lang


def _in_traditional(version: Version, source: list[Item], lang: str) -> Version:
    """The source's own spans, such as a glossary's terms, stay as they were written."""
    items = written_out(version.items, source)
    return replace(
        version, items=[to_traditional(x, lang) if isinstance(x, str) else x for x in items]
    )


def _text(
    pieces: Pieces,
    settings: Settings,
    translate: Translate,
    resources: Resources,
    whole_lines: bool,
    traditional: str | None,
) -> Coroutine[Translated]:
    token, pieces = _language_token(pieces, settings)
    if known := resources.memory.find(pieces):
        version = _from_memory(items_of(known), pieces, resources.memory)
        sentence = _sentence(token, items_of(pieces), [version], settings)
        return Translated(known, sentence.alternatives, [sentence], version.faults, reused=True)
    languages = _languages(settings, token)
    items = with_protected(items_of(pieces))
    items = with_spans(items, resources.glossary.find(flat(items)))
    items = paired(with_spans(items, preparing.unspellable(flat(items), settings)))
    outline = split_sentences(flat(items), settings.source_lang, whole_lines)
    spans = iter(spans_of(items))
    in_turn = itertools.chain(*itertools.zip_longest(outline.gaps, outline.sentences, fillvalue=""))
    parts = [dealt(part, spans) for part in in_turn]
    gaps, sentences = parts[::2], parts[1:-1:2]
    has_han = bool(HAN.search(flat(items)))
    reused = [_reused(sentence, resources.memory) for sentence in sentences]

    def coroutine(sentence: list[Item], known: list[Item] | None) -> Coroutine[list[Version]]:
        if known:
            return [_from_memory(known, as_source(sentence), resources.memory)]
        if not _is_for_the_model(flat(sentence), has_han, languages[0]):
            return [Version(sentence)]
        versions = yield from translate(sentence, token)
        return [_in_traditional(x, sentence, traditional) if traditional else x for x in versions]

    def whole(versions: list[Version]) -> Version:
        texts = [flat(version.items) for version in versions]
        text = flat(items) if texts == outline.sentences else outline.join(texts, languages[1])
        text = preparing.with_quotation_marks(text, languages[1])
        in_turn = zip(gaps, [*(version.items for version in versions), []], strict=True)
        spans = iter(spans_of(itertools.chain(*itertools.chain(*in_turn))))
        score = sum((version.score for version in versions), 0.0)
        return Version(
            with_terms_spaced(dealt(text, spans)),
            score,
            any(version.truncated for version in versions),
        )

    found = yield from together(list(map(coroutine, sentences, reused)))
    best = [versions[0] for versions in found]
    ranks = range(max(map(len, found), default=1))
    wholes = [whole([each[min(rank, len(each) - 1)] for each in found]) for rank in ranks]
    read = " ".join(x for x in outline.sentences if _is_for_the_model(x, has_han, languages[0]))
    return Translated(
        as_target(wholes[0].items),
        different(_translations(wholes)),
        [_sentence(token, *each, settings) for each in zip(sentences, found, strict=True)],
        list(dict.fromkeys(_warnings(read, best, settings))),
        reused=bool(reused) and all(reused),
    )


def _is_for_the_model(sentence: str, beside_chinese: bool, lang: str | None) -> bool:
    """An English sentence in a Chinese text stays as it is."""
    is_english = beside_chinese and is_chinese(lang) and not HAN.search(sentence)
    return has_words(sentence) and not (is_english and normalize("NFKC", sentence).isascii())


def _is_too_long(sentence: list[Item], settings: Settings, count_tokens: CountTokens) -> bool:
    """With room for the prefix and the placeholders. A token has at least a byte."""
    text = settings.prefix + ANY_MARK.sub(" X10 ", flat(sentence))
    return len(text.encode()) + 2 >= settings.max_tokens <= count_tokens([text])[0] + 2


def _language_token(pieces: Pieces, settings: Settings) -> tuple[str, Pieces]:
    """If a text opens with a token such as >>fra<<, each of its sentences is given that."""
    first = pieces[0] if pieces else None
    if not isinstance(first, str) or not (token := settings.language_token(first)):
        return "", pieces
    return token, joined(first.removeprefix(token).lstrip(" "), *pieces[1:])


def _reused(sentence: list[Item], memory: Memory) -> list[Item] | None:
    """The sentence's old translation, as one span."""
    if unmatched(spans_of(sentence)) or not (known := memory.find(as_source(sentence))):
        return None
    return [Span(WORD, known)]


def _from_memory(items: list[Item], source: Pieces, memory: Memory) -> Version:
    return Version(items, faults=list(filter(None, [memory.doubt(source)])))


def _sentence(
    token: str, source: list[Item], versions: list[Version], settings: Settings
) -> Sentence:
    plain, translations = spelled(as_source(source)), _translations(versions)
    seen: dict[str, Pair] = {}
    for version, (text, _, _) in zip(versions, translations, strict=True):
        read, written = version.seen or (plain, text)
        seen.setdefault(text, (token + read, written))
    faults = list(dict.fromkeys(_faults(versions[0], settings)))
    confidence = round(versions[0].confidence, 3)
    return Sentence(token + plain, different(translations), list(seen.values()), faults, confidence)


def _translations(versions: list[Version]) -> list[Translation]:
    return [Translation(spelled(as_target(x.items)), x.score, x.truncated) for x in versions]


def _warnings(text: str, best: list[Version], settings: Settings) -> Iterator[str]:
    if notice := notices.about_script(text, settings):
        yield notice
    faults = (fault for version in best for fault in _faults(version, settings))
    # The notice has said why the model is unsure.
    yield from (fault for fault in faults if not (notice and fault.startswith(notices.UNSURE)))


def _faults(version: Version, settings: Settings) -> Iterator[str]:
    if version.truncated:
        yield notices.about_truncation(settings)
    yield from version.faults
    if version.confidence < notices.LEAST_CONFIDENCE and not (version.faults or version.truncated):
        yield notices.about_confidence(version.confidence)
