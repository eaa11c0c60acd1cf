"""Which pairs a run trains on, and which it is judged on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keras_transformer.corpus import clean, hold_out, summary
from keras_transformer.corpus.batches import MAX_TOKENS
from keras_transformer.corpus.holdout import MAX_LOST, without_overlap
from keras_transformer.corpus.mainland import in_mainland_usage
from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer
from keras_transformer.corpus.weights import repeated
from keras_transformer.errors import InputError
from keras_transformer.exporting.run_folder import RunFolder
from keras_transformer.formats.pairs import Corpus, Pair
from keras_transformer.languages import Languages
from keras_transformer.training.runs.augmenting import carelessly_typed, copying_pairs
from keras_transformer.training.runs.options import Options
from keras_transformer.training.runs.progress import say
from keras_transformer.training.runs.swapping import swapped_pairs
from keras_transformer.translation.long_texts import Window
from keras_transformer.translation.settings import Settings
from keras_transformer.translation.tasks import TASKS


@dataclass(frozen=True)
class Data:
    corpus: Corpus
    train: Sequence[Pair]  # Each as often as its weight says.
    valid: Sequence[Pair]


def has_old_preparation(run: Path) -> bool:
    """Before format 3, a run split no paragraphs, and kept pairs that were in --valid."""
    folder = RunFolder(run)
    return folder.started and folder.read_settings()["request"]["files"] is None


def prepare(corpus: Corpus, valid: Corpus | None, simplify: bool, old: bool = False) -> Data:
    """Clean the corpus, hold out pairs unless `valid` gives some, weigh the rest, and say so."""
    if simplify and not corpus.simplified:
        corpus = corpus.in_simplified()
    cleaned = clean(corpus, split_paragraphs=not old)
    say(summary(corpus, cleaned) + "\n")
    if not cleaned.pairs:
        raise InputError(f"No pair of {corpus.name} is fit to train on. See the reasons above.")
    size = TASKS[corpus.task].validation_pairs
    if valid is None:
        train, chosen = _held_out(cleaned.pairs, size, corpus.task)
    else:
        valid = valid.in_simplified() if corpus.simplified else valid
        chosen = valid[:: -(-len(valid) // (3 * size))]  # More would only slow training down.
        say(f"Validating on {len(chosen):,} pairs of {valid.name}.")
        is_own_split = corpus.dataset and corpus.dataset == valid.dataset
        train = cleaned.pairs if old or is_own_split else _apart(cleaned.pairs, corpus, valid)
    if cleaned.weights:
        distinct, train = len(train), repeated(train, cleaned.weights)
        say(f"By their weights, {distinct:,} pairs count as {len(train):,} in each epoch.")
        if not train:
            raise InputError("The weights leave no pair to train on. Raise them.")
    return Data(corpus, train, chosen)


def _held_out(pairs: list[Pair], size: int, task: str) -> tuple[list[Pair], list[Pair]]:
    train, valid = hold_out(pairs, size, task)
    if valid:
        say(
            f"Held out {len(valid):,} pairs for validation, and dropped "
            f"{len(pairs) - len(train) - len(valid):,} more that share a sentence with them."
        )
    else:
        say("The corpus is too small to hold out validation pairs, so training goes on without.")
    return train, valid


def _apart(pairs: list[Pair], corpus: Corpus, valid: Corpus) -> list[Pair]:
    """Without the validation pairs. Only one file may be validated on itself, as a trial."""
    sides = (0,) if corpus.task == "answer" else (0, 1)  # Many questions have the same answer.
    train = without_overlap(pairs, [*valid, *clean(valid).pairs], sides)
    shared = f"{len(pairs) - len(train):,} training pairs share a sentence with validation pairs"
    if not corpus.parts and len(train) < (1 - MAX_LOST) * len(pairs):
        say(f"Warning: {shared}. That is too many to drop, so the scores will be too high.")
        return pairs
    if not train:
        raise InputError(f"All {shared}. Give --valid other pairs, or leave it out.")
    if len(train) < len(pairs):
        say(f"{shared}, and are dropped.")
    return train


def varied(pairs: Sequence[Pair], options: Options, languages: Languages) -> Sequence[Pair]:
    """The pairs with the variants that the options ask for."""
    copies, swaps = [], []
    if options.mainland:
        pairs = list(map(in_mainland_usage, pairs))
    if options.swapping:
        swaps = swapped_pairs(pairs, languages, round(options.swapping * len(pairs)), options.seed)
        say(f"Added {len(swaps):,} pairs with other units, times, amounts, names, nouns or case.")
    if options.copying:
        copies = copying_pairs(pairs, round(options.copying * len(pairs)), options.seed)
        say(f"Added {len(copies):,} pairs with other numbers, names or placeholders to copy.")
    pairs = [*pairs, *copies, *swaps]
    if options.both_ways:
        pairs += [(target, source) for source, target in pairs]
    return carelessly_typed(pairs, options.source_noise or 0, options.seed)


def as_read(pairs: Sequence[Pair], settings: Settings, tokenizer: Tokenizer) -> Sequence[Pair]:
    """The pairs as the model will meet them: after its prefix, and within its window."""

    def count_tokens(texts: Sequence[str]) -> list[int]:
        chunks = (texts[start : start + 2000] for start in range(0, len(texts), 2000))
        return [n for chunk in chunks for n in tokenizer.encode_source(chunk).row_lengths().numpy()]

    task, pairs = TASKS[settings.task or "translate"], list(pairs)
    if task.part_to_learn:
        window = Window(
            min(settings.max_tokens, task.stretch * MAX_TOKENS), count_tokens, settings.prefix
        )
        counts = count_tokens([settings.prefix + source for source, _ in pairs])
        long = [number for number, count in enumerate(counts) if count >= window.max_tokens]
        for number in long:
            pairs[number] = task.part_to_learn(*pairs[number], window), pairs[number][1]
        if long:
            say(
                f"{len(long):,} texts are longer than the window of {window.max_tokens:,} tokens. "
                "Training reads one window of each."
            )
    if settings.task and not settings.prefix:
        return pairs
    return [(settings.as_source(source), target) for source, target in pairs]
