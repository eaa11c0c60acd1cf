"""Which pairs a run trains on, and which it is judged on."""

from collections.abc import Sequence
from dataclasses import dataclass

from keras_transformer.corpus import Corpus, Pair, clean, hold_out, summary
from keras_transformer.errors import InputError
from keras_transformer.text.batches import MAX_TOKENS
from keras_transformer.text.tokenizer import Tokenizer
from keras_transformer.training.progress import say
from keras_transformer.translation.settings import Settings
from keras_transformer.translation.tasks import TASKS
from keras_transformer.translation.windows import Window


@dataclass(frozen=True)
class Data:
    corpus: Corpus
    train: Sequence[Pair]
    valid: Sequence[Pair]


def prepare(corpus: Corpus, valid: Corpus | None, simplify: bool) -> Data:
    """Clean the corpus, hold out pairs unless `valid` gives some, and say what was done."""
    if simplify and not corpus.simplified:
        corpus = corpus.in_simplified()
    cleaned = clean(corpus)
    say(summary(corpus, cleaned) + "\n")
    if not cleaned.pairs:
        raise InputError(f"No pair of {corpus.name} is fit to train on. See the reasons above.")
    size = TASKS[corpus.task].validation_pairs
    if valid is not None:
        valid = valid.in_simplified() if corpus.simplified else valid
        chosen = valid[:: -(-len(valid) // (3 * size))]  # More would only slow training down.
        say(f"Validating on {len(chosen):,} pairs of {valid.name}.")
        return Data(corpus, cleaned.pairs, chosen)
    train, held_out = hold_out(cleaned.pairs, size, corpus.task)
    if held_out:
        twins = len(cleaned.pairs) - len(train) - len(held_out)
        say(
            f"Held out {len(held_out):,} pairs for validation, and dropped {twins:,} more that "
            "share a sentence with them."
        )
    else:
        say("The corpus is too small to hold out validation pairs, so training goes on without.")
    return Data(corpus, train, held_out)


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
