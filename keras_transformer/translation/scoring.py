"""A model's scores on a test set, and whether they differ from another's.

ROUGE, exact match and F1 are sacreBLEU metrics, which gives them its intervals and tests.
"""

import itertools
import json
import re
import string
import unicodedata
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from sacrebleu.metrics.base import Metric, Score, Signature

from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import HAN, is_chinese, to_simplified
from keras_transformer.translation.arguments import checked_pairs
from keras_transformer.translation.tasks import TASKS
from keras_transformer.translation.text_translator import TextTranslator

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


TOKENIZERS = ("none", "13a", "zh", "intl", "char")
RESAMPLES = 1000


@dataclass(frozen=True)
class Scores:
    """A translator's. Those of another task have its own metrics in place of BLEU and chrF.

    The signatures say how each score was computed, so that others can compare theirs.
    """

    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str
    pairs: int
    truncated: int
    bleu_margin: float | None = None  # Half the width of a 95% confidence interval.
    chrf_margin: float | None = None
    bleu_baseline: float | None = None
    chrf_baseline: float | None = None
    bleu_p_value: float | None = None  # How often chance alone gives so large a difference.
    chrf_p_value: float | None = None


def evaluate(
    translator: TextTranslator,
    pairs: Sequence[Pair],
    *,
    beam: int | None = None,
    tokenize: str | None = None,
    confidence: bool = False,
    task: str | None = None,
    baseline: TextTranslator | None = None,
) -> Any:
    """Give the model each source, whole, and compare what it writes with the target.

    `task` is by default the corpus's or, for plain pairs, the model's. `tokenize` is how BLEU finds
    words: by default "zh" for a Chinese target, else "13a". Use "none" for text that is tokenised
    already. `confidence` resamples the pairs 1,000 times, to say how much the scores owe to the
    choice of pairs. With a `baseline`, paired resampling tests the difference from its scores.
    """
    if not pairs:
        raise InputError("There are no pairs to evaluate on.")
    sources = [source for source, _ in checked_pairs(pairs)]
    task = task or getattr(pairs, "task", translator.settings.task) or "translate"
    language = getattr(pairs, "target_lang", None) or translator.settings.target_lang
    models = [each.for_corpus(task, language) for each in (translator, baseline) if each]
    references = references_of(pairs)
    if models[0].settings.simplified:
        references = [[text and to_simplified(text) for text in each] for each in references]
    if tokenize and task != "translate":
        raise InputError(f"--tokenize is for BLEU. With --task {task}, leave it out.")
    tokenize = tokenize or ("zh" if _in_chinese(references[0], models[0]) else "13a")
    metrics = metrics_for(task, tokenize)
    outputs = [model.do(TASKS[task].coroutine(sources, model.window), beam) for model in models]
    found: dict[str, Any] = {
        "pairs": len(pairs),
        "truncated": sum(output.truncated for output in outputs[0]),
    }
    texts, *others = ([output.text for output in each] for each in outputs)
    for key, metric in metrics.items():
        score = metric.corpus_score(texts, references, RESAMPLES if confidence else 1)
        signature = str(metric.get_signature())
        report = json.loads(score.format(width=4, signature=signature, is_json=True))
        found |= {key: score.score, f"{key}_signature": signature}
        found[f"{key}_margin"] = report.get("confidence_var")
        tested = _paired_test(metric, texts, others[0], references) if others else (None, None)
        found[f"{key}_baseline"], found[f"{key}_p_value"] = tested
    return (Scores if task == "translate" else SimpleNamespace)(**found)


def metrics_for(task: str, tokenize: str) -> dict[str, Any]:
    import sacrebleu  # Slow to import, and translating does not need it.

    from keras_transformer.translation.scoring import F1, ROUGE_KINDS, ExactMatch, Rouge

    if tokenize not in TOKENIZERS:
        raise InputError(f"Cannot tokenize by {tokenize!r}. Choose from {', '.join(TOKENIZERS)}.")
    makers: dict[str, Any] = {"chrf": sacrebleu.CHRF, "f1": F1, "exact_match": ExactMatch}
    makers["bleu"] = lambda: sacrebleu.BLEU(tokenize=tokenize, force=True)
    return {k: Rouge(k) if k in ROUGE_KINDS else makers[k]() for k in TASKS[task].metrics}


def references_of(pairs: Sequence[Pair]) -> list[list[Any]]:
    """As sacreBLEU takes them: every pair's first, every pair's second or None, and so on."""
    each_own = getattr(pairs, "references", ()) or [(pair[1],) for pair in pairs]
    return [list(stream) for stream in itertools.zip_longest(*each_own)]


def _paired_test(
    metric: Any, texts: list[str], baseline: list[str], references: list[list[Any]]
) -> tuple[float, float]:
    """The baseline's score, and the p-value of the difference."""
    from sacrebleu.significance import PairedTest

    systems: Any = [("baseline", baseline), ("model", texts)]
    results: Any = PairedTest(systems, {"metric": metric}, references, "bs", RESAMPLES)()[1]
    theirs, ours = list(results.values())[-1]
    # With no difference at all, no resample exceeds it, which sacreBLEU would call significant.
    return theirs.score, 1.0 if abs(ours.score - theirs.score) < 1e-9 else ours.p_value


def _in_chinese(references: list[str], translator: TextTranslator) -> bool:
    """Files need not name their language, and BLEU by words is meaningless for Chinese."""
    with_han = sum(bool(HAN.search(text)) for text in references)
    return is_chinese(translator.settings.target_lang) or 2 * with_han > len(references)
