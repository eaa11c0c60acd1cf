"""BLEU and chrF, by sacreBLEU."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from keras_transformer.corpus import Pair, check_pairs, is_chinese, to_simplified
from keras_transformer.errors import InputError
from keras_transformer.translation.text_translator import TextTranslator

TOKENIZERS = ("none", "13a", "zh", "intl", "char")


@dataclass(frozen=True)
class Scores:
    """The signatures say how each score was computed, so that others can compare theirs."""

    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str
    pairs: int
    truncated: int
    bleu_margin: float | None = None  # Half the width of a 95% confidence interval.
    chrf_margin: float | None = None


def evaluate(
    translator: TextTranslator,
    pairs: Sequence[Pair],
    *,
    beam: int | None = None,
    tokenize: str | None = None,
    confidence: bool = False,
) -> Scores:
    """Translate each source, whole, and compare it with its target.

    `tokenize` is how BLEU finds words: by default "zh" for a Chinese target, else "13a". Use "none"
    for text that is tokenised already. `confidence` resamples the pairs 1,000 times, to say how
    much the scores owe to the choice of pairs.
    """
    import sacrebleu  # Slow to import, and translating does not need it.

    if not pairs:
        raise InputError("There are no pairs to evaluate on.")
    check_pairs(pairs)
    references = [target for _, target in pairs]
    if translator.settings.simplified:
        references = [to_simplified(text) for text in references]
    tokenize = tokenize or ("zh" if _in_chinese(references, translator) else "13a")
    if tokenize not in TOKENIZERS:
        raise InputError(f"Cannot tokenize by {tokenize!r}. Choose from {', '.join(TOKENIZERS)}.")
    best = [found[0] for found in translator.alternatives((s for s, _ in pairs), beam=beam)]
    texts = [translation.text for translation in best]
    bleu, chrf = sacrebleu.BLEU(tokenize=tokenize, force=True), sacrebleu.CHRF()
    resamples = 1000 if confidence else 1
    bleu_score, chrf_score = (m.corpus_score(texts, [references], resamples) for m in (bleu, chrf))
    return Scores(
        bleu=bleu_score.score,
        chrf=chrf_score.score,
        bleu_signature=str(bleu.get_signature()),
        chrf_signature=str(chrf.get_signature()),
        pairs=len(pairs),
        truncated=sum(translation.truncated for translation in best),
        bleu_margin=_margin(bleu_score, bleu),
        chrf_margin=_margin(chrf_score, chrf),
    )


def _margin(score: Any, metric: Any) -> float | None:
    report = score.format(width=4, signature=str(metric.get_signature()), is_json=True)
    return json.loads(report).get("confidence_var")


def _in_chinese(references: list[str], translator: TextTranslator) -> bool:
    """Files need not name their language, and BLEU by words is meaningless for Chinese."""
    with_han = sum(bool(re.search("[\u4e00-\u9fff]", text)) for text in references)
    return is_chinese(translator.settings.target_lang) or 2 * with_han > len(references)
