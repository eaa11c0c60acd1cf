"""Texts in and out, over any Engine: splitting, batching, checks and warnings."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, overload

from keras_transformer import shipped
from keras_transformer.corpus import Pair, check_pairs
from keras_transformer.corpus.scripts import unknown_script
from keras_transformer.errors import InputError
from keras_transformer.plots import Attention
from keras_transformer.translation.batching import in_batches
from keras_transformer.translation.engine import Engine, PairScore, Translation
from keras_transformer.translation.sentences import split_sentences
from keras_transformer.translation.settings import MAX_BEAM, Settings, check_beam

_BATCH_BYTES = 20_000  # Of padded source text in one call, for a beam of one.


class Paragraph(NamedTuple):
    """A text's translation, and each of its sentences with that sentence's alternatives."""

    text: str
    sentences: list[tuple[str, list[Translation]]]


class TextTranslator:
    """The methods that every translator has. A subclass gives it `settings` and an `engine`."""

    settings: Settings

    @property
    def engine(self) -> Engine:
        raise NotImplementedError

    @overload
    def translate(self, texts: str, beam: int | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, texts: Iterable[str], beam: int | None = None) -> list[str]: ...
    def translate(self, texts: str | Iterable[str], beam: int | None = None) -> str | list[str]:
        """Translate a text, or each of many. A text may hold sentences and paragraphs."""
        texts = _untensored(texts)
        sources = _checked(texts)
        if notice := next(filter(None, map(self.script_notice, sources)), None):
            warnings.warn(notice, stacklevel=2)
        paragraphs = self.paragraphs(sources, beam=beam)
        for number, paragraph in enumerate(paragraphs, start=1):
            if any(best.truncated for _, (best, *_) in paragraph.sentences):
                warnings.warn(f"Text {number}: {self.truncation_notice}", stacklevel=2)
        results = [paragraph.text for paragraph in paragraphs]
        return results[0] if isinstance(texts, str) else results

    def paragraphs(
        self, texts: Iterable[str], n_best: int = 1, beam: int | None = None
    ) -> list[Paragraph]:
        """As `translate`, with the details of every sentence."""
        outlines = [split_sentences(text, self.settings.source_lang) for text in _checked(texts)]
        sentences = [sentence for outline in outlines for sentence in outline.sentences]
        results = iter(self.alternatives(sentences, n_best, beam))
        paragraphs = []
        for outline in outlines:
            own = [(sentence, next(results)) for sentence in outline.sentences]
            text = outline.join([found[0].text for _, found in own], self.settings.target_lang)
            paragraphs.append(Paragraph(text, own))
        return paragraphs

    def alternatives(
        self, sentences: Iterable[str], n_best: int = 1, beam: int | None = None
    ) -> list[list[Translation]]:
        """Up to `n_best` different translations of each sentence, best first. Nothing is split.

        If hypotheses spell the same text, that sentence is searched again with a wider beam.
        """
        beam = max(self.settings.beam, n_best) if beam is None else beam
        check_beam(beam, n_best)
        engine = self.engine

        def run(batch: list[str], beam: int = beam) -> Iterator[list[Translation]]:
            found = engine.search(batch, beam, beam if n_best > 1 else 1)
            for sentence, hypotheses in zip(batch, found, strict=True):
                different = _different(hypotheses)
                if len(different) < min(n_best, len(hypotheses)) and beam < MAX_BEAM:
                    yield from run([sentence], min(2 * beam, MAX_BEAM))
                else:
                    yield different[:n_best]

        budget = int(_BATCH_BYTES / beam**0.5)
        return in_batches(run, _checked(sentences), _size, budget, engine.one_core_each)

    def log_probs(self, pairs: Iterable[Pair]) -> list[PairScore]:
        """How likely the model finds each target, given its source."""
        engine, budget = self.engine, _BATCH_BYTES // 4
        return in_batches(
            engine.score, _checked_pairs(pairs), _pair_size, budget, engine.one_core_each
        )

    def attention(self, sentence: str, translation: str | None = None) -> Attention:
        """Where every head looks as the model gives `translation`, by default its own."""
        [sentence] = _checked([sentence])
        if not sentence.strip():
            raise InputError("A blank text has no attention to show. Give a sentence.")
        if translation is None:
            translation = self.alternatives([sentence])[0][0].text
        [pair] = _checked_pairs([(sentence, translation)])
        attention, truncated = self.engine.attend(pair)
        if notice := self.script_notice(sentence):
            warnings.warn(notice, stacklevel=2)
        if truncated:
            warnings.warn(self.truncation_notice, stacklevel=2)
        return attention

    def script_notice(self, text: str) -> str | None:
        """A warning, if the text is mostly in a script that the model never learned to read."""
        known = self.settings.source_scripts
        if not known or not (script := unknown_script(text, known)):
            return None
        names = shipped.installed()
        readers = [name for name in names if script in shipped.settings_of(name)["source_scripts"]]
        example = f", such as {readers[0]}" if readers else ""
        return (
            f"The text is mostly in the {script} script, but the model was trained on "
            f"{' and '.join(known)}. Use another model{example}."
        )

    @property
    def truncation_notice(self) -> str:
        return (
            f"Truncated: a sentence is over the limit of {self.settings.max_tokens} tokens, or its "
            "translation did not end. Use shorter sentences."
        )


def _different(translations: list[Translation]) -> list[Translation]:
    """Different pieces can spell the same text. The best of them stands for it."""
    best: dict[str, Translation] = {}
    for translation in translations:
        best.setdefault(translation.text, translation)
    return list(best.values())


def _untensored(texts: Any) -> Any:
    """A string tensor, as the tensorflow.org tutorial passes, becomes a string or a list."""
    if not hasattr(texts, "numpy"):
        return texts
    values = texts.numpy()
    if isinstance(values, bytes):
        return values.decode(errors="surrogateescape")
    return list(map(_untensored, texts)) if values.ndim else values.item()


def _checked(texts: str | Iterable[str]) -> list[str]:
    texts = _untensored(texts)
    is_many = isinstance(texts, Iterable) and not isinstance(texts, str | bytes)
    texts = list(map(_untensored, texts if is_many else [texts]))
    for number, text in enumerate(texts, start=1):
        if not isinstance(text, str):
            raise InputError(f"Text {number} is {type(text).__name__}. Give strings.")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"Text {number} is not valid Unicode. Check its encoding.") from None
    return texts


def _checked_pairs(pairs: Iterable[Pair]) -> list[Pair]:
    pairs = list(pairs)
    check_pairs(pairs)
    sources, targets = (_checked(pair[side] for pair in pairs) for side in (0, 1))
    return list(zip(sources, targets, strict=True))


def _pair_size(pair: Pair) -> int:
    return max(map(_size, pair))


def _size(text: str) -> int:
    """Stands in for the number of tokens: a Chinese character, like a word piece, is 3 bytes."""
    return len(text.encode(errors="replace")) + 8
