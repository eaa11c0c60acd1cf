"""The Engine that runs a CTranslate2 export."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from keras_transformer.errors import InputError
from keras_transformer.exporting.plain_tokenizers import PlainTokenizer, read_tokenizer, stripped
from keras_transformer.formats.pairs import Pair
from keras_transformer.process import callers, is_for_much_text
from keras_transformer.translation.engine import Hypothesis, PairScore
from keras_transformer.translation.settings import PATIENCE, Settings
from keras_transformer.translation.text_translator import TextTranslator

if TYPE_CHECKING:
    from keras_transformer.plots import Attention

WEIGHTS, DESCRIPTION = "model.bin", "keras_transformer.json"
SMALL = 50_000_000  # Bytes of a model whose steps are too short for cores to share.
END, UNKNOWN = "</s>", "<unk>"


def _read_description(folder: Path) -> dict[str, Any]:
    from keras_transformer.exporting import settings_files

    if not (folder / DESCRIPTION).is_file():
        raise InputError(
            f"{folder} has no {DESCRIPTION}. Give a folder that `export --format ctranslate2` "
            "wrote, or the original model with --engine ctranslate2."
        )
    version, schema = settings_files.EXPORT_VERSION, settings_files.Description
    return settings_files.read_settings(folder / DESCRIPTION, version, schema)


class CTranslate2Translator(TextTranslator):
    """A CTranslate2 export. It has every method that takes and gives text, but no Keras model.

    The cache of conversions keeps the description and the tokenizers `apart` from the weights.
    This release wrote those, so they are spared the check of their fields, which is slow to set up.
    """

    def __init__(self, folder: Path, apart: Path | None = None) -> None:
        import ctranslate2

        if apart:
            stored = json.loads((apart / DESCRIPTION).read_bytes())
        else:
            stored = _read_description(folder)
        self.folder, self.provenance = folder, stored["provenance"]
        self.settings = Settings(**stored["translator"])
        cores = min(os.cpu_count() or 1, 16)
        try:
            tokenizers = [read_tokenizer((apart or folder) / x) for x in stored["tokenizers"]]
            is_shared = not is_for_much_text() and (folder / WEIGHTS).stat().st_size > SMALL
            workers, threads = (1, cores) if is_shared else (cores, 1)
            model = ctranslate2.Translator(
                str(folder), inter_threads=workers * callers(), intra_threads=threads
            )
        except (OSError, ValueError, LookupError, TypeError, RuntimeError, MemoryError) as error:
            raise InputError(
                f"{folder} is damaged ({error!s:.200}). Copy it again, or export the model anew."
            ) from None
        self._parts = model, tokenizers[0], tokenizers[-1]

    @property
    def engine(self) -> "CTranslate2Engine":
        return CTranslate2Engine(*self._parts, self.settings)

    def trace(self, source: str) -> NoReturn:
        raise InputError(
            "CTranslate2 does not give the numbers inside a model. For `explain`, as for "
            "`attention`, use the model that it was converted from, on TensorFlow."
        )


@dataclass(frozen=True)
class CTranslate2Engine:
    model: Any
    source: PlainTokenizer
    target: PlainTokenizer
    settings: Settings

    @property
    def one_core_each(self) -> bool:
        return self.model.num_translators > callers()

    def search(self, sentences: Sequence[str], beam: int, n_best: int) -> list[list[Hypothesis]]:
        settings, most = self.settings, self.settings.max_tokens - 1
        sources = [self.source.encode_source(sentence) for sentence in sentences]
        found = [[Hypothesis("", 0.0, False)] for _ in sources]  # A blank stays blank.
        if not (rows := [number for number, source in enumerate(sources) if source]):
            return found
        limits = [settings.longest_output(min(len(sources[row]), most) + 1) for row in rows]
        first, bad_words = settings.first_id, settings.bad_words
        # It cannot force the end mark, so it stops one token sooner.
        longest = max(limits) - (settings.forced_end and max(limits) == settings.max_output_tokens)
        # It lacks the rule of transformers that `early_stopping` replaces. Ours is the nearest.
        is_early = beam == 1 or (settings.published_search and settings.early_stopping)
        patience = 1 if is_early else PATIENCE
        results = self.model.translate_batch(
            [sources[row][:most] for row in rows],
            None if first is None else [[self.target.piece(first)]] * len(rows),
            beam_size=beam,
            patience=patience,
            num_hypotheses=patience * beam,
            length_penalty=settings.length_penalty,
            no_repeat_ngram_size=settings.no_repeat_ngram,
            suppress_sequences=[[piece] for piece in self.target.banned]
            + [[*map(self.target.piece, word)] for word in bad_words],
            max_input_length=0,
            max_decoding_length=max(longest, 1),
            min_decoding_length=min(settings.min_output_tokens, longest),
            return_scores=True,
            return_end_token=True,
        )
        for row, limit, result in zip(rows, limits, results, strict=True):
            each = zip(result.hypotheses, result.scores, strict=True)
            ranked = (self._translation(*x, limit, len(sources[row]) > most) for x in each)
            found[row] = sorted(ranked, key=lambda x: -x.score)[:n_best]
        return found

    def _translation(self, pieces: list[str], score: float, limit: int, is_cut: bool) -> Hypothesis:
        """CTranslate2 has one limit for a batch, and divides a score by length^alpha."""
        if not self.settings.published_search:
            log_prob = score * len(pieces) ** self.settings.length_penalty
            score = log_prob / self.settings.penalty(len(pieces))
        elif self.settings.forced_end and END not in pieces and len(pieces) + 1 == limit:
            score *= (len(pieces) / limit) ** self.settings.length_penalty  # With the end mark.
        confidence, pieces = self.settings.confidence(score, len(pieces)), pieces[:limit]
        is_cut = is_cut or pieces[-1:] != [END]
        return Hypothesis(self.target.decode(pieces), score, is_cut, confidence, UNKNOWN in pieces)

    def score(self, pairs: Sequence[Pair]) -> list[PairScore]:
        most = self.settings.max_tokens - 1
        sources = [self.source.encode_source(source) for source, _ in pairs]
        targets = [self.target.encode(stripped(target)) for _, target in pairs]
        # CTranslate2 gives no score to a source with no pieces, so a blank one is a space.
        results = self.model.score_batch(
            [source[:most] or ["▁"] for source in sources],
            [target[:most] for target in targets],
            max_input_length=0,
        )
        return [
            PairScore(sum(result.log_probs), len(result.log_probs), max(map(len, sides)) > most)
            for result, *sides in zip(results, sources, targets, strict=True)
        ]

    def count_tokens(self, sources: Sequence[str]) -> list[int]:
        return [len(self.source.encode_source(source)) for source in sources]

    def attend(self, pair: Pair) -> tuple["Attention", bool]:
        raise InputError(
            "CTranslate2 does not give the attention of each head. For pictures, use the original "
            "model with --engine tensorflow."
        )
