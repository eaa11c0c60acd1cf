"""The Python side of translating, the same for a live model and for a loaded export."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np
import tensorflow as tf

from keras_transformer import shipped
from keras_transformer.corpus import Pair
from keras_transformer.corpus.scripts import unknown_script
from keras_transformer.errors import InputError
from keras_transformer.plots import Attention, readable_labels
from keras_transformer.translation.batching import in_batches
from keras_transformer.translation.sentences import split_sentences

MAX_BEAM = 32
_BATCH_BYTES = 20_000  # Of padded source text in one call, for a beam of one.


@dataclass(frozen=True)
class Settings:
    """What a translator knows besides its weights and its vocabulary."""

    source_lang: str | None = None
    target_lang: str | None = None
    beam: int = 4
    length_penalty: float = 0.6  # The paper's alpha.
    length_ratio: float = 3.0  # A translation may have this many times the source's tokens, + 10.
    max_tokens: int = 256  # In a sentence, with its end mark.
    simplified: bool = False  # Whether Traditional Chinese is read, and written, as Simplified.
    source_scripts: Sequence[str] = ()  # Those that it was trained on, such as "Latin".


class Translation(NamedTuple):
    text: str
    score: float  # The log-probability, divided by the length penalty.
    truncated: bool  # The source, or the translation, was cut at its limit.


class Paragraph(NamedTuple):
    """A text's translation, and each of its sentences with that sentence's alternatives."""

    text: str
    sentences: list[tuple[str, list[Translation]]]


class PairScore(NamedTuple):
    log_prob: float  # Of the whole target, given the source.
    tokens: int  # In the target, with its end mark.
    truncated: bool


class Front:
    """Python strings in and out, over the graph functions `search`, `score` and `attend`."""

    settings: Settings
    search: Any
    score: Any
    attend: Any

    @overload
    def translate(self, texts: str, beam: int | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, texts: Iterable[str], beam: int | None = None) -> list[str]: ...
    def translate(self, texts: str | Iterable[str], beam: int | None = None) -> str | list[str]:
        """Translate a text, or each of many. A text may hold sentences and paragraphs."""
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
        search = self.search

        def run(batch: list[str], beam: int = beam) -> Iterator[list[Translation]]:
            wanted = beam if n_best > 1 else 1
            found = search(tf.constant(batch), tf.constant(beam), tf.constant(wanted))
            columns = (
                found[name].numpy().tolist() for name in ("translation", "score", "truncated")
            )
            for sentence, *row in zip(batch, *columns, strict=True):
                each = (Translation(t.decode(), s, cut) for t, s, cut in zip(*row, strict=True))
                finite = [translation for translation in each if np.isfinite(translation.score)]
                different = _different(finite)
                if len(different) < min(n_best, len(finite)) and beam < MAX_BEAM:
                    yield from run([sentence], min(2 * beam, MAX_BEAM))
                else:
                    yield different[:n_best]

        return in_batches(run, _checked(sentences), _size, int(_BATCH_BYTES / beam**0.5))

    def log_probs(self, pairs: Iterable[Pair]) -> list[PairScore]:
        """How likely the model finds each target, given its source."""
        score = self.score

        def run(batch: list[Pair]) -> Iterable[PairScore]:
            found = score(*(tf.constant(_checked(side)) for side in zip(*batch, strict=True)))
            return map(PairScore, *(found[name].numpy().tolist() for name in PairScore._fields))

        return in_batches(run, list(pairs), lambda pair: max(map(_size, pair)), _BATCH_BYTES // 4)

    def attention(self, sentence: str, translation: str | None = None) -> Attention:
        """Where every head looks as the model gives `translation`, by default its own."""
        if not sentence.strip():
            raise InputError("A blank text has no attention to show. Give a sentence.")
        if translation is None:
            translation = self.alternatives([sentence])[0][0].text
        found = self.attend(*(tf.constant(_checked([text])) for text in (sentence, translation)))
        if notice := self.script_notice(sentence):
            warnings.warn(notice, stacklevel=2)
        if found["truncated"][0]:
            warnings.warn(self.truncation_notice, stacklevel=2)
        source, target = (
            readable_labels([piece.decode() for piece in found[name][0].numpy()])
            for name in ("source_tokens", "target_tokens")
        )
        weights = (found[name][0].numpy() for name in ("encoder", "decoder", "cross"))
        return Attention(source, target, *weights)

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


def check_beam(beam: int, n_best: int = 1) -> None:
    if not 1 <= beam <= MAX_BEAM:
        raise InputError(f"The beam must be between 1 and {MAX_BEAM}, not {beam}.")
    if not 1 <= n_best <= beam:
        raise InputError(
            f"n-best must be between 1 and the beam ({beam}), not {n_best}. "
            "Ask for fewer, or widen the beam."
        )


def _different(translations: list[Translation]) -> list[Translation]:
    """Different pieces can spell the same text. The best of them stands for it."""
    best: dict[str, Translation] = {}
    for translation in translations:
        best.setdefault(translation.text, translation)
    return list(best.values())


def _checked(texts: str | Iterable[str]) -> list[str]:
    texts = [texts] if isinstance(texts, str) else list(texts)
    for number, text in enumerate(texts, start=1):
        if not isinstance(text, str):
            raise InputError(f"Text {number} is {type(text).__name__}. Give strings.")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"Text {number} is not valid Unicode. Check its encoding.") from None
    return texts


def _size(text: str) -> int:
    """Stands in for the number of tokens: a Chinese character, like a word piece, is 3 bytes."""
    return len(text.encode(errors="replace")) + 8
