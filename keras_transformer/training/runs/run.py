"""A whole run: from pairs to an export, in a folder that can always be resumed."""

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack, nullcontext
from dataclasses import asdict
from functools import cache, cached_property
from pathlib import Path
from time import monotonic

import keras
import numpy as np
import tensorflow as tf

from keras_transformer.corpus.batches import MAX_TOKENS, Batches
from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer, suggest_vocab_size
from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.exporting.export import export
from keras_transformer.exporting.model_state import (
    Origin,
    Tokenizers,
    get_weights,
    rebuild,
    set_weights,
    write_tokenizers,
)
from keras_transformer.exporting.run_folder import RunFolder
from keras_transformer.exporting.tensorflow_loading import tokenizers_of
from keras_transformer.exporting.versions import versions
from keras_transformer.formats.pairs import fingerprint
from keras_transformer.layers.weights import weights_hash
from keras_transformer.models.architecture import find_preset
from keras_transformer.process import LARGE, give_back_memory, giving_back_memory
from keras_transformer.training.recipes import PAPER_PRESETS, recipe
from keras_transformer.training.runs import embeddings
from keras_transformer.training.runs.budget import steps_until
from keras_transformer.training.runs.checkpointer import Checkpointer
from keras_transformer.training.runs.cluster import Cluster
from keras_transformer.training.runs.data import Data, as_read, varied
from keras_transformer.training.runs.devices import default_accumulation
from keras_transformer.training.runs.lora import adapters, add_adapters, merged_weights
from keras_transformer.training.runs.options import Options
from keras_transformer.training.runs.plan import (
    Parent,
    Plan,
    batch_tokens,
    first_settings,
    make_plan,
)
from keras_transformer.training.runs.progress import ProgressBar, say
from keras_transformer.training.runs.request import differences, make_request
from keras_transformer.training.runs.validation import Row, load_best, validate
from keras_transformer.training.schedules import PaperSchedule
from keras_transformer.translation.settings import Settings
from keras_transformer.translation.tasks import TASKS


class Run:
    """Trains in `out`, or goes on from where an earlier process stopped there.

    Every worker of a `cluster` takes the same steps, but only the chief validates and writes.
    """

    def __init__(
        self,
        data: Data,
        out: Path,
        options: Options,
        cluster: Cluster | None = None,
        strategy: tf.distribute.Strategy | None = None,
        parent: Parent | None = None,
        parent_sha256: str | None = None,  # In place of a parent that is gone.
    ) -> None:
        self.data, self.options, self.parent = data, options, parent
        self.cluster, self.strategy = cluster or Cluster(), strategy or tf.distribute.get_strategy()
        self.folder = RunFolder(out)
        sha256 = weights_hash(parent.model) if parent else parent_sha256
        ancestor = parent and vars(Origin(str(options.init), str(sha256), parent.provenance))
        self.request = make_request(options, data.corpus, data.train, data.valid, sha256)
        self.provenance = {
            "corpus": data.corpus.dataset,
            "corpus_sha256": fingerprint(data.corpus),
            "training_pairs": len(data.train),
            "parent": ancestor,
        }

    def train(
        self, checkpoint_every: int = 200, on_row: Callable[[Row], None] | None = None
    ) -> Path | None:
        """Returns the export's folder, or None on a worker that is not the chief."""
        chief, folder = self.cluster.is_chief, self.folder
        lock = folder.locked() if chief else nullcontext()
        if chief:
            folder.check_usable()
        with ExitStack() as stack:
            if self.cluster.share(folder.started):
                stack.enter_context(lock)
                plan = self._stored_plan()
                if exports := versions(folder.exports):
                    say(f"The run in {folder.path} is finished. --init trains it further.")
                    return exports[max(exports)] if chief else None
                self._read_text(
                    tokenizers_of(folder), plan.batch_tokens, Settings(**plan.translator)
                )
            else:
                plan = self._new_plan()  # The folder is made only once bad input has had its turn.
                stack.enter_context(lock)
                if chief:
                    settings = {"request": self.request, "provenance": self.provenance}
                    folder.start({**settings, "plan": asdict(plan)})
            if chief:
                write_tokenizers(folder.path, self.batches.tokenizers)
            translator = self._fit(plan, checkpoint_every, on_row)
            exported = export(translator, folder.exports) if chief else None
            free_memory(translator.model.weights)
            return exported

    def _stored_plan(self) -> Plan:
        if not self.folder.started:
            raise InputError(f"The chief has a run in {self.folder.path}. Share that folder.")
        settings = self.folder.read_settings()
        if found := differences(settings["request"], self.request, "then", "now"):
            raise InputError(
                f"The run in {self.folder.path} began differently: {found}. "
                "To resume it, give the same files and options. Or use a new --out."
            )
        self.provenance = settings["provenance"]
        return Plan(**settings["plan"])

    def _new_plan(self) -> Plan:
        began = monotonic()
        settings = first_settings(self.options, self.data.corpus, self.parent)
        self._read_text(None, batch_tokens(self.options), settings)
        if self.options.embeddings:
            self._piece_vectors  # noqa: B018  (A bad model shows before the folder is made.)

        def plan_for(passes: int | None) -> Plan:
            plan = make_plan(self.options, self.data, self.batches, self.parent, passes)
            return Plan(**self.cluster.share(asdict(plan)))

        plan = plan_for(None)
        if self.options.minutes:
            deadline, make_model = (
                began + 60 * self.options.minutes,
                lambda: self._compiled_model(plan),
            )
            steps = steps_until(deadline, make_model, self.batches, self.cluster)
            plan = plan_for(steps * plan.passes_in_step)
        return plan

    def _read_text(
        self, tokenizers: Tokenizers | None, batch_tokens: int, settings: Settings
    ) -> None:
        corpus, options = self.data.corpus, self.options
        pairs = varied(self.data.train, options, (corpus.source_lang, corpus.target_lang))
        if tokenizers is None and self.parent:
            tokenizers = self.parent.tokenizer, self.parent.target_tokenizer
        if tokenizers is None:
            most_merges = 64 * (options.d_model or find_preset(options.preset).d_model)
            distinct = list(dict.fromkeys(self.data.train))  # Weights add no new words.
            vocab_size = options.vocab_size or suggest_vocab_size(distinct, most_merges)
            tokenizer = Tokenizer.learn(
                pairs,
                vocab_size,
                simplify=self.data.corpus.simplified,
                fold=options.fold,
                split_digits=bool(options.copying),
            )
            tokenizers = tokenizer, tokenizer
        self.batches = Batches(
            as_read(pairs, settings, tokenizers[0]),
            *tokenizers,
            batch_tokens=batch_tokens,
            seed=options.seed,
            stretch=TASKS[options.task].stretch,
        )
        pieces = tokenizers[0].vocab_size
        say(
            f"Training on {len(self.batches.kept):,} pairs, with {pieces:,} pieces. "
            f"Dropped {self.batches.too_long:,} for a side of over {MAX_TOKENS} tokens."
        )

    @cached_property
    def _piece_vectors(self) -> np.ndarray:
        say(f"Reading each piece with {self.options.embeddings}...")
        return embeddings.piece_vectors(str(self.options.embeddings), self.batches.tokenizers[0])

    def _compiled_model(self, plan: Plan) -> keras.Model:
        options, replicas = self.options, self.strategy.num_replicas_in_sync
        keras.utils.set_random_seed(options.seed)
        with self.strategy.scope():
            model = rebuild(plan.model, plan.precision)
        size = model.count_params()
        if self.parent:
            set_weights(model, get_weights(self.parent.model))
        with self.strategy.scope():
            if options.lora:
                add_adapters(model, options.lora)
            model.compile(
                **recipe(
                    options.preset,
                    plan.steps,
                    learning_rate=plan.learning_rate,
                    pad_id=model.pad_id,
                    embedding_rate=options.embedding_rate
                    or (embeddings.RATE if options.embeddings else 1),
                ),
                accumulate=options.accumulate
                or default_accumulation(plan.batch_tokens, replicas, size, bool(options.lora)),
                consistency=plan.consistency,
                sampled_softmax=plan.sampled_softmax,
            )
            model.optimizer.build(model.trainable_weights)
        return model

    def _fit(
        self, plan: Plan, checkpoint_every: int, on_row: Callable[[Row], None] | None
    ) -> Translator:
        model, batches, valid = self._compiled_model(plan), self.batches, self.data.valid
        self.parent = None  # If nobody else holds it, the copy below takes its place in memory.
        give_back_memory()

        @cache
        def copy() -> Translator:
            """What is judged and exported: float32, on one device. It waits until XLA is done."""
            plain = Translator(rebuild(plan.model), *batches.tokenizers, **plan.translator)
            plain.spares_memory = plain.model.count_params() > LARGE
            return plain

        def judge() -> Row:
            give_back_memory()
            set_weights(copy().model, merged_weights(model))
            return validate(copy(), valid) if valid else {}

        checkpointer = Checkpointer(
            model, self.folder, plan, batches.per_epoch, checkpoint_every, judge
        )
        checkpointer.on_row, checkpointer.writes = on_row, self.cluster.is_chief
        checkpointer.restore()
        if self.cluster.share(checkpointer.step) != checkpointer.step:
            raise InputError(f"The chief sees other checkpoints in {self.folder.path}. Share it.")
        if self.options.embeddings and not checkpointer.step:
            embeddings.start_embeddings(model, self._piece_vectors)
        replicas = self.strategy.num_replicas_in_sync
        size = model.count_params() - sum(math.prod(each.shape) for each in adapters(model))
        say(
            f"The model has {size:,} parameters"
            f"{f', and adapters of rank {self.options.lora}' if self.options.lora else ''}"
            f"{f', on {replicas} devices' if replicas > 1 else ''}. The budget is {plan.steps:,} "
            f"steps, or {plan.steps / batches.per_epoch:,.1f} epochs."
        )
        warmup_steps = PaperSchedule.warmup_steps
        if self.options.preset in PAPER_PRESETS and plan.steps < warmup_steps:
            say(
                f"Warning: the paper's learning rate takes {warmup_steps:,} steps to rise, so this "
                "run will learn little. Give a larger budget, or use --preset small."
            )
        if checkpointer.step:
            say(f"Resuming from step {checkpointer.step:,}.")
        if checkpointer.step < plan.steps:
            tokens = batches.lengths.sum() / batches.per_epoch
            dataset = batches.dataset(tf.data.Dataset.range(checkpointer.step, plan.steps))
            # One worker cannot stop gently: the others would wait for it in their next step.
            signals = checkpointer.stopping_gently() if self.cluster.alone else nullcontext()
            bar = ProgressBar(checkpointer.step, plan.steps, tokens)
            with signals, bar, giving_back_memory() as stop:
                first = keras.callbacks.LambdaCallback(on_train_batch_end=lambda *_, **__: stop())
                callbacks = [first, bar, checkpointer]
                model.fit(dataset, callbacks=callbacks, shuffle=False, verbose=0)
        translator = copy()
        if self.cluster.is_chief:
            self.folder.write_history(checkpointer.history)
            set_weights(translator.model, merged_weights(model))
            best = {"steps": [plan.steps]}
            if valid:
                best = load_best(translator, valid, self.folder.checkpoints, checkpointer.history)
            self.folder.note_choice(best)
            translator.provenance.update(self.provenance, **best)
        if replicas == 1 and self.cluster.alone:
            free_memory([*model.weights, *model.optimizer.variables])
        return translator


def free_memory(variables: Iterable[keras.Variable]) -> None:
    """Leave each with no values. Once a graph has used a variable, TensorFlow never frees it."""
    for variable in variables:
        nothing = tf.zeros([0], variable.dtype)
        tf.raw_ops.AssignVariableOp(resource=variable.value.handle, value=nothing)
