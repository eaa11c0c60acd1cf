"""A model's scores on a test set, and whether they differ from another's, by sacreBLEU."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import HAN, is_chinese, to_simplified
from keras_transformer.translation.checks import checked_pairs
from keras_transformer.translation.tasks import TASKS
from keras_transformer.translation.text_translator import TextTranslator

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
    outputs = [model.do(TASKS[task].work(sources, model.window), beam) for model in models]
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

    from keras_transformer.translation.metrics import F1, ROUGE_KINDS, ExactMatch, Rouge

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
