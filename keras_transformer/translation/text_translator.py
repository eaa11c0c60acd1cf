"""Texts in and out, over any Engine: splitting, batching, checks and warnings."""

import copy
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar, overload

from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import Pair
from keras_transformer.formats.segments import Pieces, joined
from keras_transformer.languages import Languages, language_tag, wants_traditional, with_region
from keras_transformer.process import callers
from keras_transformer.translation import notices
from keras_transformer.translation.arguments import checked, checked_pairs, untensored
from keras_transformer.translation.batching import Report, in_batches
from keras_transformer.translation.coroutines import Coroutine, finish
from keras_transformer.translation.engine import (
    Engine,
    Hypothesis,
    PairScore,
    Translation,
    different,
)
from keras_transformer.translation.long_texts import Answer, Window, answering, summarizing
from keras_transformer.translation.notices import cannot_generate
from keras_transformer.translation.resources import FileName, Given, Resources, read_resources
from keras_transformer.translation.settings import MAX_BEAM, Settings, check_beam
from keras_transformer.translation.texts import Translated, by_model, searches, translating

if TYPE_CHECKING:
    from keras_transformer.plots import Attention, Explanation
    from keras_transformer.translation.projects.report import FileReport

T = TypeVar("T")
_BATCH_TOKENS = 6000  # Of padded source text in one call, for a beam of one.


class TextTranslator:
    """The methods that every translator has. A subclass gives it `settings` and an `engine`."""

    settings: Settings
    # What `load` knows: how to get the fingerprint of its files, and how it was set then.
    loaded_from: tuple[Callable[[], str], tuple[Settings, str | None]] | None = None
    asked_lang: str | None = None  # The target as `load` was given it, such as "zh_CN".
    spares_memory = False  # If so, batches are a tenth of the size, and run one at a time.

    @property
    def engine(self) -> Engine:
        raise NotImplementedError

    def for_task(self, task: str, target_lang: str | None = None) -> Self:
        """The same model, set to "translate", "summarize" or "answer"."""
        settings = self.settings.for_task(task, target_lang)
        if target_lang and (
            self.traditional or wants_traditional(target_lang, settings.target_lang)
        ):
            other = self.with_settings(settings)
            other.asked_lang = target_lang
            return other
        return self if settings == self.settings else self.with_settings(settings)

    @property
    def traditional(self) -> str | None:
        """Such as "zh-TW", if that was asked for and the model writes Simplified characters."""
        is_converted = wants_traditional(self.asked_lang, self.settings.target_lang)
        return language_tag(str(self.asked_lang)) if is_converted else None

    def for_corpus(self, task: str, target_lang: str | None) -> Self:
        """As `for_task`, but a corpus's language only makes a choice that is still open."""
        is_open = self.settings.task != task and len(self.settings.choices(task)) > 1
        return self.for_task(task, target_lang if is_open else None)

    def file_languages(self) -> Languages:
        """Those that a translated file names. A region that was asked for stays."""
        source, target = self.settings.languages
        return source, self.traditional or with_region(target, self.asked_lang)

    def generate(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Only a language model can."""
        raise cannot_generate("This model")

    stream = generate

    def with_settings(self, settings: Settings) -> Self:
        other = copy.copy(self)
        other.settings = settings
        return other

    @overload
    def translate(  # type: ignore[overload-overlap]
        self, texts: str, beam: int | None = None, *, glossary: Given = None, memory: Given = None
    ) -> str: ...
    @overload
    def translate(
        self,
        texts: Iterable[str],
        beam: int | None = None,
        *,
        glossary: Given = None,
        memory: Given = None,
    ) -> list[str]: ...
    def translate(
        self,
        texts: str | Iterable[str],
        beam: int | None = None,
        *,
        glossary: Given = None,
        memory: Given = None,
    ) -> str | list[str]:
        """Translate a text, or each of many. A text may hold sentences and paragraphs.

        Placeholders, tags, addresses and numbers are kept, and a warning names what could not be
        made right. A `glossary` or a `memory` is a file's name, a dict, or pairs.
        """
        texts = untensored(texts)
        sources = checked(texts)
        found = self.paragraphs(sources, beam=beam, resources=self.read_resources(glossary, memory))
        noticed = set()  # Many texts in the wrong script get one warning.
        for number, (source, each) in enumerate(zip(sources, found, strict=True), start=1):
            for warning in each.warnings:
                if warning != self.script_notice(source):
                    warnings.warn(f"Text {number}: {warning}", stacklevel=2)
                elif warning not in noticed:
                    warnings.warn(warning, stacklevel=2)
                    noticed.add(warning)
        return found[0].text if isinstance(texts, str) else [each.text for each in found]

    def translate_file(
        self,
        source: FileName,
        out: FileName,
        beam: int | None = None,
        *,
        glossary: Given = None,
        memory: Given = None,
        encoding: str | None = None,
        overwrite: bool = False,
    ) -> "FileReport":
        """Translate a file, or every file in a folder, so that only its text changes.

        If `out` is there it is updated, and people's corrections stay. `overwrite` discards them.
        The report counts segments `translated`, `kept`, `reused` and `to_check`, with `warnings`.
        """
        from keras_transformer.translation.projects.run import Model, translate_files

        model = self.for_task("translate")
        loaded = Model(
            model.fingerprint(),
            beam,
            model.file_languages,
            lambda texts, resources: model.segments(texts, resources, beam=beam),
        )
        return translate_files(
            source, out, loaded, partial(read_resources, glossary, memory), encoding, overwrite
        )

    def fingerprint(self) -> str:
        """Text that differs between models. A file's record has its hash."""
        if not self.loaded_from:
            return f"{type(self).__name__} {self.settings}{self.traditional or ''}"
        fingerprint, loaded = self.loaded_from
        now = self.settings, self.traditional
        return fingerprint() + ("" if now == loaded else str(now))

    @overload
    def summarize(self, texts: str, beam: int | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def summarize(self, texts: Iterable[str], beam: int | None = None) -> list[str]: ...
    def summarize(self, texts: str | Iterable[str], beam: int | None = None) -> str | list[str]:
        """Summarise a text of any length, or each of many."""
        texts, model = untensored(texts), self.for_task("summarize")
        sources = checked(texts)
        summaries = model.do(summarizing(sources, model.window), beam)
        model._warn(sources, (summary.truncated for summary in summaries))
        results = [summary.text for summary in summaries]
        return results[0] if isinstance(texts, str) else results

    def answer(self, question: str, text: str, beam: int | None = None) -> Answer:
        """Answer a question about a text of any length, and say where the text has the answer."""
        model, (question, text) = self.for_task("answer"), checked([question, text])
        [answer] = model.do(answering([(question, text)], model.window), beam)
        model._warn([question, text], [answer.truncated])
        return answer

    @property
    def window(self) -> Window:
        return Window(self.settings.max_tokens, self.engine.count_tokens, self.settings.prefix)

    def do(
        self, coroutine: Coroutine[T], beam: int | None = None, report: Report | None = None
    ) -> T:
        def write(sources: list[str]) -> list[Translation]:
            return [found[0] for found in self.alternatives(sources, 1, beam, report)]

        return finish(coroutine, write)

    def read_resources(self, glossary: Given, memory: Given) -> Resources:
        return read_resources(glossary, memory, self.settings.languages)

    def paragraphs(
        self,
        texts: Iterable[str],
        n_best: int = 1,
        beam: int | None = None,
        resources: Resources | None = None,
        whole_lines: bool = False,
    ) -> list[Translated]:
        """As `translate`, with each text's warnings and the details of every sentence."""
        segments = [joined(text) for text in checked(texts)]
        return self.segments(segments, resources or Resources(), n_best, beam, whole_lines)

    def segments(
        self,
        texts: Sequence[Pieces],
        resources: Resources,
        n_best: int = 1,
        beam: int | None = None,
        whole_lines: bool = False,
        report: Report | None = None,
    ) -> list[Translated]:
        """The same for texts that hold a file's tags."""
        model = self.for_task("translate")
        translate = by_model(model.settings, model.engine.count_tokens)
        coroutine = translating(
            texts, model.settings, translate, resources, whole_lines, model.traditional
        )
        return model.searched(coroutine, n_best, beam, report)

    def searched(
        self, coroutine: Coroutine[T], n_best: int, beam: int | None, report: Report | None
    ) -> T:
        """Run a coroutine that is to be sent hypotheses, from each of the `searches` in turn."""
        beam = max(self.settings.beam, n_best) if beam is None else beam
        check_beam(beam, n_best)
        rounds = searches(beam, n_best)

        def search(sources: list[str]) -> list[list[Hypothesis]]:
            (beam, n_best), unique = next(rounds), list(dict.fromkeys(sources))
            found = dict(zip(unique, self.hypotheses(unique, beam, n_best, report), strict=True))
            return [found[source] for source in sources]

        return finish(coroutine, search)

    def alternatives(
        self,
        sentences: Iterable[str],
        n_best: int = 1,
        beam: int | None = None,
        report: Report | None = None,
    ) -> list[list[Translation]]:
        """Up to `n_best` different translations of each sentence, best first.

        This is the model alone: nothing is split, protected or checked.
        If hypotheses spell the same text, that sentence is searched again with a wider beam.
        `report` is told, after each batch, how many sentences are done and how many there are.
        """
        beam = max(self.settings.beam, n_best) if beam is None else beam
        check_beam(beam, n_best)
        found = self.hypotheses(sentences, beam, n_best, report)
        return [[Translation(x.text, x.score, x.truncated) for x in each] for each in found]

    def hypotheses(
        self, sentences: Iterable[str], beam: int, n_best: int | None, report: Report | None = None
    ) -> list[list[Hypothesis]]:
        """With no `n_best`, all that the beam holds."""
        engine = self.engine

        def run(batch: list[str], beam: int = beam) -> Iterator[list[Hypothesis]]:
            found = engine.search(batch, beam, 1 if n_best == 1 else beam)
            for sentence, hypotheses in zip(batch, found, strict=True):
                distinct = different(hypotheses)
                if len(distinct) < min(n_best or 0, len(hypotheses)) and beam < MAX_BEAM:
                    yield from run([sentence], min(2 * beam, MAX_BEAM))
                else:
                    yield distinct[:n_best]

        sources = [self.settings.as_source(sentence) for sentence in checked(sentences)]
        return self._in_batches(run, sources, self._sizes(sources), beam**-0.5, report)

    def log_probs(self, pairs: Iterable[Pair]) -> list[PairScore]:
        """How likely the model finds each target, given its source."""
        pairs = self._read(pairs)
        sizes = list(map(_pair_size, pairs))
        return self._in_batches(self.engine.score, pairs, sizes, 0.25)

    def attention(self, sentence: str, translation: str | None = None) -> "Attention":
        """Where every head looks as the model gives `translation`, by default its own."""
        [sentence] = checked([sentence])
        if not sentence.strip():
            raise InputError("A blank text has no attention to show. Give a sentence.")
        if translation is None:
            translation = self.alternatives([sentence])[0][0].text
        [pair] = self._read([(sentence, translation)])
        attention, truncated = self.engine.attend(pair)
        if notice := self.script_notice(sentence):
            warnings.warn(notice, stacklevel=2)
        if truncated:
            warnings.warn(self.truncation_notice, stacklevel=2)
        return attention

    def explain(self, sentence: str) -> "Explanation":
        """Every box of the paper's Figure 1, with its numbers for this sentence of up to 40 tokens.

        A notebook shows the result as a page to step through, and its `save` writes that page.
        """
        [sentence] = checked([sentence])
        if not sentence.strip():
            raise InputError("A blank text has nothing to explain. Give a sentence.")
        explanation = self.trace(self.settings.as_source(sentence))
        if notice := self.script_notice(sentence):
            warnings.warn(notice, stacklevel=2)
        if explanation.truncated:
            warnings.warn(self.truncation_notice, stacklevel=2)
        return explanation

    def trace(self, source: str) -> "Explanation":
        """`explain`, for a source as it is. It calls a Keras model's parts, so no Engine can."""
        raise NotImplementedError

    def script_notice(self, text: str) -> str | None:
        """A warning, if the text is in a script that the model never learned to read."""
        return notices.about_script(text, self.settings)

    @property
    def truncation_notice(self) -> str:
        return notices.about_truncation(self.settings)

    def _in_batches(
        self,
        run: Callable,
        items: list,
        sizes: list[int],
        share: float,
        report: Report | None = None,
    ) -> list:
        budget = int(share * _BATCH_TOKENS / (10 if self.spares_memory else 1))
        one_core_each = self.engine.one_core_each and callers() == 1  # A server shares them out.
        return in_batches(run, items, sizes, budget, one_core_each, report, self.spares_memory)

    def _sizes(self, sources: list[str]) -> list[int]:
        """In tokens, so that a batch has little padding. A lone sentence is spared the counting."""
        counts = self.engine.count_tokens(sources) if len(sources) > 1 else [0] * len(sources)
        return [count + 1 for count in counts]

    def _read(self, pairs: Iterable[Pair]) -> list[Pair]:
        return [
            (self.settings.as_source(source), target) for source, target in checked_pairs(pairs)
        ]

    def _warn(self, sources: Sequence[str], truncated: Iterable[bool]) -> None:
        if notice := next(filter(None, map(self.script_notice, sources)), None):
            warnings.warn(notice, stacklevel=3)
        for number, is_cut in enumerate(truncated, start=1):
            if is_cut:
                warnings.warn(f"Text {number}: {self.truncation_notice}", stacklevel=3)


def _pair_size(pair: Pair) -> int:
    """About the longer side's tokens: a Chinese character, like a word piece, is 3 bytes."""
    return max(len(text.encode(errors="replace")) for text in pair) // 3 + 3
