"""A whole run: from pairs to an export, in a folder that can always be resumed."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from keras_transformer.corpus import fingerprint
from keras_transformer.errors import InputError
from keras_transformer.models.presets import find_preset
from keras_transformer.saving import export
from keras_transformer.saving.run_folder import RunFolder
from keras_transformer.saving.saved_model import versions
from keras_transformer.saving.weights import get_weights, rebuild, set_weights
from keras_transformer.text.batches import MAX_TOKENS, Batches
from keras_transformer.text.tokenizer import Tokenizer, suggest_vocab_size
from keras_transformer.training.data import Data
from keras_transformer.training.keeper import Keeper
from keras_transformer.training.options import Options, flag
from keras_transformer.training.plan import Parent, Plan, batch_tokens, make_plan
from keras_transformer.training.progress import ProgressBar, say
from keras_transformer.training.recipes import recipe
from keras_transformer.training.validation import Row, load_best, validate
from keras_transformer.translation import Translator


class Interrupted(SystemExit):
    """A signal stopped the run, after a checkpoint. The exit status is the shell's for it."""


class Run:
    """Trains in `out`, or goes on from where an earlier process stopped there."""

    def __init__(self, data: Data, out: Path, options: Options, parent: Parent | None) -> None:
        self.data, self.options, self.parent = data, options, parent
        self.folder = RunFolder(out)
        self.request = {
            "options": asdict(options),
            "languages": [data.corpus.source_lang, data.corpus.target_lang],
            "training pairs": {"count": len(data.train), "sha256": fingerprint(data.train)},
            "validation pairs": {"count": len(data.valid), "sha256": fingerprint(data.valid)},
        }
        self.provenance = {
            "corpus": data.corpus.dataset,
            "corpus_sha256": fingerprint(data.corpus),
            "training_pairs": len(data.train),
            "parent": parent and {"model": options.init, "provenance": parent.provenance},
        }

    def train(
        self, checkpoint_every: int = 200, on_row: Callable[[Row], None] | None = None
    ) -> Path:
        """Returns the export's folder."""
        self.folder.check_usable()
        with ExitStack() as stack:
            # A new folder is made only after all that bad input could break.
            if self.folder.started:
                stack.enter_context(self.folder.locked())
                plan = self._resume()
                if exports := versions(self.folder.exports):
                    say(
                        f"The run in {self.folder.path} is finished. --init trains it further."
                    )
                    return exports[max(exports)]
                self._read_text(self.folder.read_tokenizer(), plan.batch_tokens)
            else:
                plan = self._plan()
                stack.enter_context(self.folder.locked())
                if self.folder.started:
                    raise InputError(f"Another process began a run in {self.folder.path} just now.")
                settings = {"request": self.request, "provenance": self.provenance}
                self.folder.write_settings({**settings, "plan": asdict(plan)})
            self.folder.write_tokenizer(self.tokenizer)
            return export(self._fit(plan, checkpoint_every, on_row), self.folder.exports)

    def _resume(self) -> Plan:
        settings = self.folder.read_settings()
        if differences := _differences(settings["request"], self.request):
            raise InputError(
                f"The run in {self.folder.path} began differently: {'; '.join(differences)}. "
                "Repeat its command to resume it, or use a new --out."
            )
        return Plan(**settings["plan"])

    def _plan(self) -> Plan:
        began = time.monotonic()
        self._read_text(None, batch_tokens(self.options))
        plan = make_plan(self.options, self.data.corpus, self.batches, self.parent)
        if self.options.minutes:
            plan = replace(plan, steps=self._steps_until(began + 60 * self.options.minutes, plan))
        return plan

    def _read_text(self, tokenizer: Tokenizer | None, batch_tokens: int) -> None:
        pairs, options = self.data.train, self.options
        tokenizer = tokenizer or (self.parent.tokenizer if self.parent else None)
        if tokenizer is None:
            most_merges = 64 * (options.d_model or find_preset(options.preset).d_model)
            vocab_size = options.vocab_size or suggest_vocab_size(pairs, most_merges)
            tokenizer = Tokenizer.learn(pairs, vocab_size, simplify=self.data.corpus.simplified)
        self.tokenizer = tokenizer
        self.batches = Batches(pairs, tokenizer, batch_tokens=batch_tokens, seed=options.seed)
        say(
            f"Training on {len(self.batches.kept):,} pairs, with {tokenizer.vocab_size:,} pieces. "
            f"Dropped {self.batches.too_long:,} for a side of over {MAX_TOKENS} tokens."
        )

    def _compiled_model(self, plan: Plan) -> keras.Model:
        keras.utils.set_random_seed(self.options.seed)
        model = rebuild(plan.model)
        if self.parent:
            set_weights(model, get_weights(self.parent.model))
        model.compile(**recipe(self.options.preset, plan.steps, learning_rate=plan.learning_rate))
        model.optimizer.build(model.trainable_weights)
        return model

    def _steps_until(self, deadline: float, plan: Plan) -> int:
        """Time a few steps of a model that is then thrown away."""
        say("Timing a few steps, to turn the minutes into steps...")
        times = [time.monotonic()]
        model = self._compiled_model(plan)

        def tick(batch: int, logs: Any) -> None:
            times.append(time.monotonic())
            model.stop_training = len(times) > 4 and times[-1] - times[2] > 3

        same_batch = self.batches.dataset(tf.data.Dataset.from_tensors(0).repeat(100))
        timer = keras.callbacks.LambdaCallback(on_train_batch_end=tick)
        model.fit(same_batch, callbacks=[timer], shuffle=False, verbose=0)
        compiling, pace = times[1] - times[0], (times[-1] - times[2]) / (len(times) - 3)
        # The real model compiles again, and validating and exporting take about as long as that.
        return max(int(0.95 * (deadline - times[-1] - 2 * compiling) / pace), 20)

    def _fit(
        self, plan: Plan, checkpoint_every: int, on_row: Callable[[Row], None] | None
    ) -> Translator:
        model, batches, valid = self._compiled_model(plan), self.batches, self.data.valid
        translator = Translator(model, self.tokenizer, **plan.translator)
        judge = (lambda: validate(translator, valid)) if valid else None
        keeper = Keeper(model, self.folder, plan, batches.per_epoch, checkpoint_every, judge)
        keeper.on_row = on_row
        keeper.restore()
        say(
            f"The model has {model.count_params():,} parameters. The budget is {plan.steps:,} "
            f"steps, or {plan.steps / batches.per_epoch:,.1f} epochs."
        )
        if keeper.step:
            say(f"Resuming from step {keeper.step:,}.")
        if keeper.step < plan.steps:
            tokens = batches.lengths.sum() / batches.per_epoch
            dataset = batches.dataset(tf.data.Dataset.range(keeper.step, plan.steps))
            with _stopping_gently(keeper), ProgressBar(keeper.step, plan.steps, tokens) as bar:
                model.fit(dataset, callbacks=[bar, keeper], shuffle=False, verbose=0)
        if keeper.stop_signal:
            say(f"Stopped and saved at step {keeper.step:,}. Run the same command to go on.")
            raise Interrupted(128 + keeper.stop_signal)
        self.folder.write_history(keeper.history)
        best = {"steps": [plan.steps]}
        if valid:
            best = load_best(translator, valid, self.folder.checkpoints, keeper.history)
        translator.provenance.update(self.provenance, **best)
        return translator


@contextmanager
def _stopping_gently(keeper: Keeper) -> Iterator[None]:
    """Ctrl-C or SIGTERM ends the run after its current step. A second one ends it at once."""

    def stop(number: int, frame: object) -> None:
        keeper.stop_signal = number
        signal.signal(number, signal.SIG_DFL)

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _differences(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    def shown(value: Any) -> str:
        return "not given" if value is None else str(value)

    options = asdict(Options()) | then["options"]  # An older run had newer options' defaults.
    found = [
        f"{flag(name)} was {shown(options[name])} and is now {shown(value)}"
        for name, value in now["options"].items()
        if options[name] != value
    ]
    if then["languages"] != now["languages"]:
        old, new = (" to ".join(map(shown, side["languages"])) for side in (then, now))
        found.append(f"the languages were {old} and are now {new}")
    for name in ("training pairs", "validation pairs"):
        if then[name] != now[name]:
            counts = f"{then[name]['count']:,} then, {now[name]['count']:,} now"
            found.append(f"the corpus's {name} have changed ({counts})")
    return found
