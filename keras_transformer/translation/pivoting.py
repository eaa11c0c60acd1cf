"""Translating through English, by two models in turn.

A text is split, protected and looked up once, in its own language. Each sentence then goes through
both models with its placeholders and terms, and each step is checked and retried as any is.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any, NoReturn

from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import Pair
from keras_transformer.formats.segments import Pieces
from keras_transformer.translation import preparing
from keras_transformer.translation.batching import Report
from keras_transformer.translation.coroutines import Coroutine, advance, together
from keras_transformer.translation.engine import Hypothesis
from keras_transformer.translation.glossary import Glossary
from keras_transformer.translation.resources import Resources
from keras_transformer.translation.retrying import NO_TRANSLATION, Version
from keras_transformer.translation.sentences import split_sentences
from keras_transformer.translation.settings import Settings, check_beam
from keras_transformer.translation.spans import (
    Item,
    as_target,
    dealt,
    flat,
    has_words,
    spans_of,
    spelled,
    with_spans,
    written_out,
)
from keras_transformer.translation.text_translator import TextTranslator
from keras_transformer.translation.texts import Translated, by_model, translating


class TwoSteps:
    """Run `into_english` to its end with the first model, and then `onward` with the second.

    `resources` are from the source to the target. `glossaries` are each model's own.
    """

    def __init__(
        self,
        first: TextTranslator,
        second: TextTranslator,
        texts: Sequence[Pieces],
        resources: Resources,
        whole_lines: bool = False,
        traditional: str | None = None,
        glossaries: Sequence[Glossary] = (Glossary(), Glossary()),
    ) -> None:
        self._first, self._second, self._glossaries = first, second, glossaries
        settings, traditional = _joined(first, second), traditional or second.traditional
        self._texts: Coroutine[list[Translated]] = translating(
            texts, settings, _handed_over, resources, whole_lines, traditional
        )

    def into_english(self) -> Coroutine[None]:
        sentences: Any
        sentences, self._done = advance(self._texts, None)
        self._sentences: list[list[Item]] = sentences or []
        translate = by_model(self._first.settings, self._first.engine.count_tokens)
        with_terms = (with_spans(x, self._glossaries[0].find(flat(x))) for x in self._sentences)
        found = yield from together([translate(sentence, "") for sentence in with_terms])
        self._english = [versions[0] for versions in found]

    def onward(self) -> Coroutine[list[Translated]]:
        if not self._sentences:
            return self._done
        self._translate = by_model(self._second.settings, self._second.engine.count_tokens)
        found = yield from together(list(map(self._from_english, self._sentences, self._english)))
        return advance(self._texts, found)[1]

    def _from_english(self, source: list[Item], english: Version) -> Coroutine[list[Version]]:
        """One sentence may have become several, and a model that is given two often drops one."""
        if english.items == source and NO_TRANSLATION in english.faults:
            return [english]
        settings, items = self._second.settings, written_out(english.items, source)
        items = with_spans(items, self._glossaries[1].find(flat(items)))
        items = with_spans(items, preparing.unspellable(flat(items), settings))
        outline = split_sentences(flat(items), settings.source_lang, False)
        spans, in_turn = (
            iter(spans_of(items)),
            zip_longest(outline.gaps, outline.sentences, fillvalue=""),
        )
        parts = [dealt(part, spans) for part in chain(*in_turn)]
        found = yield from together(list(map(self._sentence, parts[1:-1:2])))

        def whole(versions: list[Version]) -> Version:
            text = outline.join([flat(each.items) for each in versions], settings.target_lang)
            in_turn = zip(parts[::2], [*(each.items for each in versions), []], strict=True)
            written, steps = (
                dealt(text, iter(spans_of(chain(*chain(*in_turn))))),
                [english, *versions],
            )
            seen = versions[0].seen if len(versions) == 1 else None
            return Version(
                written,
                sum(each.score for each in steps),
                any(each.truncated for each in steps),
                seen or (spelled(as_target(english.items)), spelled(as_target(written))),
                [fault for each in steps for fault in each.faults],
                confidence=english.confidence * min((x.confidence for x in versions), default=1),
            )

        ranks = range(max(map(len, found), default=1))
        return [whole([each[min(rank, len(each) - 1)] for each in found]) for rank in ranks]

    def _sentence(self, sentence: list[Item]) -> Coroutine[list[Version]]:
        if not has_words(flat(sentence)):
            return [Version(sentence)]
        return (yield from self._translate(sentence, ""))


def _handed_over(sentence: list[Item], token: str) -> Any:
    [versions] = yield [sentence]
    return versions


def _joined(first: TextTranslator, second: TextTranslator) -> Settings:
    """The two read as the first does, and write as the second does."""
    return replace(first.settings, target_lang=second.settings.target_lang, tasks=[])


class ThroughEnglish(TextTranslator):
    """Two translators as one. What looks inside a model needs `first` or `second` alone."""

    def __init__(self, first: TextTranslator, second: TextTranslator) -> None:
        self.first, self.second = first, second
        self.settings = _joined(first, second)

    def segments(
        self,
        texts: Sequence[Pieces],
        resources: Resources,
        n_best: int = 1,
        beam: int | None = None,
        whole_lines: bool = False,
        report: Report | None = None,
    ) -> list[Translated]:
        check_beam(max(self.settings.beam, n_best) if beam is None else beam, n_best)
        steps = TwoSteps(self.first, self.second, texts, resources, whole_lines, self.traditional)
        self.first.searched(steps.into_english(), 1, beam, report)
        return self.second.searched(steps.onward(), n_best, beam, report)

    # It is its own Engine, for `alternatives` and `evaluate`.
    engine = property(lambda self: self)
    one_core_each = property(lambda self: self.first.engine.one_core_each)

    def search(self, sentences: Sequence[str], beam: int, n_best: int) -> list[list[Hypothesis]]:
        english = [best for best, *_ in self.first.engine.search(sentences, beam, 1)]
        sources = [self.second.settings.as_source(each.text) for each in english]
        found = self.second.engine.search(sources, beam, n_best)
        return [
            [
                each._replace(
                    score=before.score + each.score,
                    truncated=before.truncated or each.truncated,
                    confidence=before.confidence * each.confidence,
                )
                for each in hypotheses
            ]
            for before, hypotheses in zip(english, found, strict=True)
        ]

    def count_tokens(self, sources: Sequence[str]) -> list[int]:
        return self.first.engine.count_tokens(sources)

    def score(self, pairs: Sequence[Pair]) -> NoReturn:
        raise self.needs_one_model()

    def attend(self, pair: Pair) -> NoReturn:
        raise self.needs_one_model()

    def trace(self, source: str) -> NoReturn:
        raise self.needs_one_model()

    def needs_one_model(self) -> InputError:
        source, target = self.settings.languages
        return InputError(
            f"Two models translate {source} to {target}, through English, and this needs one. Use "
            "the translator's `first` or its `second`."
        )
