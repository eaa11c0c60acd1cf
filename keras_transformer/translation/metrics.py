"""ROUGE, exact match and F1 as sacreBLEU metrics, which gives them its intervals and tests."""

import re
import string
import unicodedata
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sacrebleu.metrics.base import Metric, Score, Signature

from keras_transformer.errors import InputError

ROUGE_KINDS = ("rouge1", "rouge2", "rougeL", "rougeLsum")

# Han characters and kana, which are written without spaces: each is a token.
_UNSPACED = "\u3005-\u3007\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003347f"
_CHINESE = re.compile(f"[{_UNSPACED}\u3001-\u303f\uff01-\uff65]")  # Or their punctuation.
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"""[.!?]["'”’)]*\s|[。！？]""")
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


class _Signature(Signature):
    def __init__(self, args: dict[str, Any]) -> None:
        super().__init__(args)
        self._abbr |= {key: key for key in args["settings"]}
        self.info |= args["settings"]


class _MeanOfBest(Metric):
    """The mean over examples, from 0 to 100, of each one's best match among its references."""

    _SIGNATURE_TYPE = _Signature

    def __init__(self, name: str, **settings: str) -> None:
        super().__init__()
        self.name = name  # The key of its results in a paired test.
        self.settings = settings

    @abstractmethod
    def _match(self, text: str, reference: str) -> float:
        """From 0 to 1, for two texts that have been through `_preprocess_segment`."""

    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        return {"references": refs}

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict) -> list[float]:
        """The match and a count of one, since sacreBLEU resamples by adding statistics up."""
        matches = (self._match(hypothesis, reference) for reference in ref_kwargs["references"])
        return [max(matches, default=0.0), 1.0]

    def _aggregate_and_compute(self, stats: list[list[float]]) -> Score:
        return self._compute_score_from_stats([sum(column) for column in zip(*stats, strict=True)])

    def _compute_score_from_stats(self, stats: list[float]) -> Score:
        total, count = stats
        return Score(self.name, 100 * float(total) / float(count))


class Rouge(_MeanOfBest):
    """The F-measure of one of `ROUGE_KINDS`, by rouge-score, with Porter stemming."""

    def __init__(self, kind: str) -> None:
        from rouge_score.rouge_scorer import RougeScorer  # Slow to import, for it brings nltk.

        if kind not in ROUGE_KINDS:
            raise InputError(f"There is no {kind!r}. Choose from: {', '.join(ROUGE_KINDS)}.")
        super().__init__(kind.replace("rouge", "ROUGE-"), tok="unicode", stem="porter")
        self.kind = kind
        self._scorer = RougeScorer([kind], tokenizer=_Words())

    def _preprocess_segment(self, sent: str) -> str:
        """A sentence on each line, which is how ROUGE-Lsum wants them. The others ignore lines."""
        return "\n".join(_SENTENCE_END.sub("\\g<0>\n", sent).splitlines())

    def _match(self, text: str, reference: str) -> float:
        return self._scorer.score(reference, text)[self.kind].fmeasure


class _Words:
    """rouge-score's own tokens for ASCII, and also the words of other scripts, which it drops."""

    def __init__(self) -> None:
        from rouge_score.tokenizers import DefaultTokenizer

        self._stemmed = lru_cache(maxsize=100_000)(DefaultTokenizer(use_stemmer=True).tokenize)

    def tokenize(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFC", text).lower()
        # Letters, numbers, and the marks with which Hindi and Thai write vowels.
        spaced = "".join(each if unicodedata.category(each)[0] in "LNM" else " " for each in text)
        words = [word for word in _TOKEN.findall(spaced) if any(map(str.isalnum, word))]
        return [
            token for word in words for token in (self._stemmed(word) if word.isascii() else [word])
        ]


class _Squad(_MeanOfBest):
    """Compares answers as SQuAD v1.1 does: in lower case, without punctuation or articles."""

    def _preprocess_segment(self, sent: str) -> str:
        kept = [each for each in sent.lower() if each not in string.punctuation]
        if _CHINESE.search(sent):  # In English, SQuAD keeps dashes and curly quotes.
            kept = [each for each in kept if unicodedata.category(each)[0] != "P"]
        return " ".join(_TOKEN.findall(_ARTICLE.sub(" ", "".join(kept))))


class ExactMatch(_Squad):
    """The share of answers that equal a reference."""

    def __init__(self) -> None:
        super().__init__("EM", norm="squad1.1")

    def _match(self, text: str, reference: str) -> float:
        return float(text == reference)


class F1(_Squad):
    """The harmonic mean of precision and recall, over an answer's tokens."""

    def __init__(self) -> None:
        super().__init__("F1", norm="squad1.1")

    def _match(self, text: str, reference: str) -> float:
        given, wanted = Counter(text.split()), Counter(reference.split())
        shared = (given & wanted).total()
        return 2 * shared / (given.total() + wanted.total()) if shared else 0.0
