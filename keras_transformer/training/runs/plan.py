"""Settling what the options leave open. The plan is stored, so a resumed run follows the same."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from keras_transformer.corpus.batches import MAX_TOKENS, Batches
from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.exporting.model_state import describe
from keras_transformer.exporting.saved_model import LoadedTranslator
from keras_transformer.formats.pairs import Corpus
from keras_transformer.languages import scripts_taught
from keras_transformer.models import Transformer
from keras_transformer.models.architecture import find_preset
from keras_transformer.training.recipes import PAPER_PRESETS, muon_rate
from keras_transformer.training.runs import lora
from keras_transformer.training.runs.data import Data
from keras_transformer.training.runs.devices import default_precision
from keras_transformer.training.runs.options import SIZES, Options
from keras_transformer.translation.settings import Settings
from keras_transformer.translation.tasks import TASKS

Parent = Translator | LoadedTranslator
LONG_RUN = 24  # Epochs. From here on, running each batch twice beats twice the epochs.


@dataclass(frozen=True)
class Plan:
    model: dict[str, Any]  # See `exporting.model_state.describe`.
    translator: dict[str, Any]  # See `Settings`.
    batch_tokens: int
    learning_rate: float | None
    consistency: float
    precision: str
    steps: int
    sampled_softmax: int

    @property
    def passes_in_step(self) -> int:
        return 2 if self.consistency else 1

    def validation_steps(self) -> set[int]:
        """At most 20, evenly spread, and far enough apart to cost little. The last step is one."""
        count = min(max(self.steps // 400, 1), 20)
        return {self.steps * n // count for n in range(1, count + 1)}

    def history_steps(self) -> set[int]:
        """About 40 points for the curves."""
        count = len(self.validation_steps())
        count *= max(40 // count, 1)
        return {self.steps * n // count for n in range(1, count + 1)} - {0}


def batch_tokens(options: Options) -> int:
    """The paper's batches hold about 25,000 tokens a side (section 5.1)."""
    return options.batch_tokens or (25_000 if options.preset in PAPER_PRESETS else 2048)


def first_settings(options: Options, corpus: Corpus, parent: Parent | None) -> Settings:
    """How the model is told its task, and how it searches. The pairs' lengths adjust them later."""
    anew: dict[str, Any] = {"task": options.task, **TASKS[options.task].search}
    if parent is None:
        window = min(TASKS[options.task].stretch * MAX_TOKENS, 512)
        return replace(Settings(length_ratio=1.5, max_tokens=window), **anew)
    if not parent.settings.choices(options.task):
        return replace(parent.settings, **Settings().as_task() | anew, tasks=[])
    try:
        settings = parent.for_corpus(options.task, corpus.target_lang).settings
    except InputError as error:
        advice = 'To teach T5 another, give words for it: --prefix "translate English to Dutch:"'
        raise InputError(f"{error} {advice}") from None
    if options.both_ways and settings.prefix:
        raise InputError(f"{settings.prefix!r} names one direction. Leave out --both-ways.")
    # Fine-tuning wears the other tasks away. Language tokens stay, for the corpus may use them.
    return settings if settings.language_tokens else replace(settings, tasks=[])


def make_plan(
    options: Options, data: Data, batches: Batches, parent: Parent | None, passes: int | None = None
) -> Plan:
    """`passes` is how often --minutes lets the model run a batch, once that has been timed."""
    steps = options.steps or (options.epochs or 0) * batches.per_epoch
    steps = steps or _default_steps(batches.per_epoch, fine_tuning=parent is not None)
    consistency = _consistency(options, (passes / 2 if passes else steps) / batches.per_epoch, data)
    if passes:
        steps = passes // 2 if consistency else passes
    changes, rate = options.given(*SIZES, "dropout_rate"), options.learning_rate
    settings = first_settings(options, data.corpus, parent)
    if parent:
        model, d_model = describe(parent.model), parent.model.d_model
        model["arguments"] |= changes
        rate = rate or (options.lora and lora.LEARNING_RATE)
        # Gentler than from scratch, and more so for a wide model, lest it forget what it knows.
        rate = rate or muon_rate(d_model) / 10 * min(128 / d_model, 1)
    else:
        if options.preset not in PAPER_PRESETS:
            d_model = options.d_model or find_preset(options.preset).d_model
            rate = rate or muon_rate(d_model) / (2 if consistency else 1)
            dropout_rate = _dropout_rate(steps / batches.per_epoch, consistency, data)
            changes.setdefault("dropout_rate", dropout_rate)
            # Short runs say too little at the paper's 0.6.
            penalty = TASKS[options.task].search.get("length_penalty", 1.4)
            settings = replace(settings, length_penalty=penalty)
        vocab_size = batches.tokenizers[0].vocab_size
        model = describe(Transformer.from_preset(options.preset, vocab_size, **changes))
    return Plan(
        model=model,
        translator=asdict(_suited(settings, data.corpus, batches, options.both_ways)),
        batch_tokens=batches.batch_tokens,
        learning_rate=rate,
        consistency=consistency,
        precision=options.precision or default_precision(model["arguments"]["d_model"]),
        steps=steps,
        sampled_softmax=_sampled_softmax(options, model["arguments"], batches),
    )


def _sampled_softmax(options: Options, model: dict[str, Any], batches: Batches) -> int:
    if not (size := options.sampled_softmax):
        return 0
    if not model["tie_embeddings"] or model["logits_bias"] or model["pad_id"]:
        raise InputError(f"--sampled-softmax does not suit {options.init}'s logits. Leave it out.")
    if size < batches.batch_tokens // 2:
        raise InputError(
            f"--sampled-softmax {size} has no room for the different tokens of a batch. "
            f"Give at least {batches.batch_tokens // 2}."
        )
    return size if size < model["target_vocab_size"] else 0


def _consistency(options: Options, epochs: float, data: Data) -> float:
    """It goes with its own dropout rate, so it is left off for whoever chose or inherits one."""
    if options.consistency is not None:
        return options.consistency
    own_recipe = options.preset in PAPER_PRESETS or options.init or options.given("dropout_rate")
    return 0.6 if epochs >= LONG_RUN and data.valid and not own_recipe else 0.0


def _dropout_rate(epochs: float, consistency: float, data: Data) -> float:
    """The more often a pair is seen, the more dropout. A handful can only be learned by heart."""
    rate = epochs * (0.005 if consistency else 0.01)
    return round(min(rate, 0.25 if data.valid else 0.05), 3)


def _default_steps(per_epoch: int, fine_tuning: bool) -> int:
    """Twenty epochs, but enough steps for a small corpus, and not days for a large one."""
    epochs, fewest = (5, 60) if fine_tuning else (20, 400)
    return min(max(epochs * per_epoch, fewest), max(20_000, per_epoch))


def _suited(settings: Settings, corpus: Corpus, batches: Batches, both_ways: bool) -> Settings:
    source, target = batches.lengths.T
    ratio = 1.25 * float(np.quantile((target - 10) / source, 0.999))  # Room for nearly all targets.
    shortest, longest = np.quantile(target, [0.01, 0.999])
    read, written = map(scripts_taught, zip(*corpus[:: len(corpus) // 20_000 + 1], strict=True))
    # A parent's scripts stay, but for those that the model now only writes.
    read += written if both_ways else [s for s in settings.source_scripts if s not in written]
    return replace(
        settings,
        source_scripts=list(dict.fromkeys(read)),
        source_lang=None if both_ways else corpus.source_lang or settings.source_lang,
        target_lang=None if both_ways else corpus.target_lang or settings.target_lang,
        length_ratio=round(max(ratio, settings.length_ratio), 2),
        min_output_tokens=max(min(settings.min_output_tokens, int(shortest) - 1), 1),
        max_output_tokens=settings.max_output_tokens
        and max(settings.max_output_tokens, int(longest)),
        simplified=corpus.simplified,
    )
