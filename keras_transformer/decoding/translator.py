"""Text in, text out, all inside one graph."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from types import SimpleNamespace
from typing import Any, Self

import keras
import tensorflow as tf

from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer
from keras_transformer.decoding.cache import Cache
from keras_transformer.decoding.graph_engine import GraphEngine, search_rules
from keras_transformer.decoding.rules import (
    at_least,
    forced,
    never,
    never_saying,
    no_repeats,
    obey,
    penalized,
)
from keras_transformer.decoding.search import Watch, beam_search
from keras_transformer.decoding.search_log import SearchLog
from keras_transformer.decoding.tracing import Trace
from keras_transformer.errors import InputError
from keras_transformer.languages import LANGUAGE_TOKEN
from keras_transformer.layers.common import Tensor, check_not_quantized
from keras_transformer.layers.weights import weights_hash
from keras_transformer.plots.explanation import Explanation, check_length
from keras_transformer.translation.engine import Engine
from keras_transformer.translation.settings import PATIENCE, Settings, check_beam
from keras_transformer.translation.text_translator import TextTranslator

Rules = dict[str, Tensor]  # One task's values of SEARCH_RULES. They replace those of the Settings.
_TEXTS = tf.TensorSpec([None], tf.string)
_COUNT = tf.TensorSpec([], tf.int32)
_RULES = tf.nest.map_structure(
    lambda value: tf.TensorSpec([], value.dtype.name), search_rules(Settings())
)


def graph(*signature: Any, **options: Any) -> Any:
    """A `tf.function` with one signature, traced once. The code here needs no AutoGraph."""
    return tf.function(input_signature=signature, autograph=False, **options)


class Translator(tf.Module, TextTranslator):
    """A model and its tokenizer. Call it on a batch of strings, or use `translate`.

    The keyword arguments are the fields of `Settings`, such as `source_lang`, `target_lang`,
    `beam` and `length_penalty`. The model is not copied, so further training shows at once.
    """

    def __init__(
        self,
        model: keras.Model,
        tokenizer: Tokenizer,
        target_tokenizer: Tokenizer | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(name="translator")
        _check_kinds(model, tokenizer, target_tokenizer or tokenizer)
        if not model.built:
            model.build(None)
        self.tokenizer = tokenizer
        self.target_tokenizer = target_tokenizer or tokenizer
        settings.setdefault("source_scripts", list(tokenizer.scripts))
        self.settings = _fitted(Settings(**settings), model, tokenizer, self.target_tokenizer)
        # A SavedModel that tracks the Keras model itself loses its variables in TensorFlow
        # Serving's loader. So the model is kept out of sight, and only its weights are tracked.
        self._untracked = SimpleNamespace(model=model, provenance={})
        self.origin: Any = None  # What it was loaded from, if it was. See exporting/model_state.py.
        self.weights = [weight.value for weight in model.weights]

    @property
    def model(self) -> keras.Model:
        return self._untracked.model

    @property
    def provenance(self) -> dict[str, Any]:
        """Notes on where the model came from, which `export` stores."""
        return self._untracked.provenance

    @property
    def engine(self) -> Engine:
        return GraphEngine(self, self.settings, lambda: (self.tokenizer, self.target_tokenizer))

    def fingerprint(self) -> str:
        """The weights may have been trained since it was loaded."""
        now = weights_hash(self.model)
        is_as_loaded = self.loaded_from and self.origin and self.origin.weights_sha256 == now
        return super().fingerprint() if is_as_loaded else f"{now} {self.settings}"

    def with_settings(self, settings: Settings) -> Self:
        other = type(self)(self.model, self.tokenizer, self.target_tokenizer, **asdict(settings))
        other._untracked.provenance, other.origin = self.provenance, self.origin
        other._untracked.first = self  # Its traced functions are shared, and hold it only weakly.
        other.search_by, other.attend, other.score = self.search_by, self.attend, self.score
        return other

    @graph(tf.TensorSpec(None, tf.string))
    def __call__(self, text: Tensor) -> Tensor:
        """A sentence, or a batch of them -> translations, in the same shape."""
        return tf.reshape(self.serve(tf.reshape(text, [-1]))["translation"], tf.shape(text))

    @graph(_TEXTS)
    def serve(self, text: Tensor) -> dict[str, Tensor]:
        """Each sentence's best `translation`, its `score`, and whether it was `truncated`."""
        return _first(self.search(self._prefixed(text), self.settings.beam, 1))

    @graph(_TEXTS)
    def serve_compiled(self, text: Tensor) -> dict[str, Tensor]:
        return _first(self.search_compiled(self._prefixed(text), self.settings.beam, 1))

    @graph(_TEXTS, _COUNT, _COUNT)
    def search(self, text: Tensor, beam: Tensor, n_best: Tensor) -> dict[str, Tensor]:
        """As `serve`, each (batch, n_best). A score of minus infinity marks an unused place.

        `unknown` marks a hypothesis with the unknown token, which gives no text.
        This and the functions below take a source as it is, and add no prefix.
        """
        return self.search_by(text, beam, n_best, search_rules(self.settings))

    @graph(_TEXTS, _COUNT, _COUNT, _RULES)
    def search_by(self, text: Tensor, beam: Tensor, n_best: Tensor, rules: Rules) -> dict:
        """With another task's settings, so that one graph serves all."""
        return self._search_text(text, beam, n_best, rules, compiled=False)

    @graph(_TEXTS, _COUNT, _COUNT)
    def search_compiled(self, text: Tensor, beam: Tensor, n_best: Tensor) -> dict[str, Tensor]:
        """`search` under XLA: quicker for a sentence, after seconds to compile each new shape."""
        return self._search_text(text, beam, n_best, search_rules(self.settings), compiled=True)

    def _prefixed(self, text: Tensor) -> Tensor:
        """A blank stays blank, and a language token of the text's own stays first."""
        if not (prefix := self.settings.prefix):
            return text
        own = f"|{LANGUAGE_TOKEN.pattern}.*" if LANGUAGE_TOKEN.match(prefix) else ""
        as_it_is = tf.strings.regex_full_match(text, rf"(?s)[\s\pZ]*{own}")
        return tf.where(as_it_is, text, tf.strings.join([prefix, text]))

    def _search_text(
        self, text: Tensor, beam: Tensor, n_best: Tensor, rules: Rules, compiled: bool
    ) -> dict[str, Tensor]:
        count = tf.size(text)
        # Blanks fill the batch: some kernels refuse an empty one, and XLA wants few shapes.
        size = _power_of_two(count, least=1) if compiled else tf.maximum(count, 1)
        text = tf.concat([text, tf.fill([size - count], "")], axis=0)
        source_ids, lengths, cut = self._marked(self.tokenizer.encode_source(text), self.tokenizer)
        limits = tf.where(lengths > 1, longest_output(lengths, self.settings, rules), 0)

        def write(*arguments: Tensor) -> tuple[Tensor, Tensor]:
            return write_ids(self.model, self.target_tokenizer, self.settings, rules, *arguments)

        if compiled:
            longest = tf.shape(source_ids)[1]
            width = tf.minimum(_power_of_two(longest, least=16), self.settings.max_tokens)
            gap = [[0, 0], [0, width - longest]]
            source_ids = tf.pad(source_ids, gap, constant_values=self.tokenizer.pad_id)
            under_xla = tf.function(write, jit_compile=True, autograph=False)
            room = longest_output(width, self.settings, rules)
            ids, scores = under_xla(source_ids, limits, beam, n_best, room)
        else:
            ids, scores = write(source_ids, limits, beam, n_best)
        ids, scores = ids[:count, :n_best], scores[:count, :n_best]

        tokens = tf.reduce_sum(tf.cast(ids != self.target_tokenizer.end_id, tf.int32), axis=-1)
        ragged = tf.RaggedTensor.from_tensor(
            tf.reshape(ids, [tf.size(tokens), tf.shape(ids)[2]]), tf.reshape(tokens, [-1])
        )
        translation = tf.strings.strip(self.target_tokenizer.decode(ragged))
        endless = (tokens > 0) & (tokens >= limits[:count, None])
        if self.settings.forced_end:
            endless |= (tokens > 0) & (tokens + 1 == rules["max_output_tokens"])
        return {
            "translation": tf.reshape(translation, tf.shape(scores)),
            "score": scores,
            "truncated": cut[:count, None] | endless,
            "unknown": tf.reduce_any(ids == self.target_tokenizer.unknown_id, axis=-1),
        }

    @graph(_TEXTS, _TEXTS)
    def score(self, source: Tensor, target: Tensor) -> dict[str, Tensor]:
        """The `log_prob` of each target given its source, and the number of its `tokens`."""
        found = self.attend(source, target)
        return {name: found[name] for name in ("log_prob", "tokens", "truncated")}

    @graph(_TEXTS, _TEXTS)
    def attend(self, source: Tensor, target: Tensor) -> dict[str, Tensor]:
        """As `score`, with both sides' tokens and the weights of the three attentions."""
        source = self.tokenizer.encode_source(source)
        target = self.target_tokenizer.encode(tf.strings.strip(target))
        source_ids, _, source_cut = self._marked(source, self.tokenizer)
        labels, lengths, target_cut = self._marked(target, self.target_tokenizer)
        shifted = tf.pad(labels, [[0, 0], [1, 0]], constant_values=self.target_tokenizer.start_id)
        logits, weights = self.model((source_ids, shifted[:, :-1]), return_attention=True)
        log_probs = tf.gather(tf.nn.log_softmax(logits), labels, batch_dims=2)
        return {
            "log_prob": tf.reduce_sum(tf.where(tf.sequence_mask(lengths), log_probs, 0), axis=1),
            "tokens": lengths,
            "truncated": source_cut | target_cut,
            "source_tokens": self.tokenizer.labels(source_ids),
            "target_tokens": self.target_tokenizer.labels(labels),
            **weights._asdict(),
        }

    def trace(self, source: str) -> Explanation:
        """The same search as `search`, but eager and watched, with a trace of what it wrote."""
        settings, marks = self.settings, self.target_tokenizer
        ids = [*self.tokenizer.encode_source([source]).to_list()[0], self.tokenizer.end_id]
        check_length("sentence", len(ids), settings.max_tokens)
        trace = Trace(self.model, self.tokenizer, marks)
        trace.encode(ids)

        log, rules = SearchLog(marks, settings), search_rules(settings)
        limits = longest_output(tf.constant([len(ids)]), settings, rules)
        arguments = tf.constant([ids]), limits, tf.constant(settings.beam), tf.constant(1)
        found, _ = write_ids(self.model, marks, settings, rules, *arguments, watch=log.watch)
        written = log.up_to_the_end(found[0, 0].numpy())
        check_length("translation", len(written))
        trace.decode(written)
        return trace.explanation(source, log.summary(written))

    def _marked(self, ids: tf.RaggedTensor, tokenizer: Tokenizer) -> tuple[Tensor, Tensor, Tensor]:
        """Padded ids that finish with the end mark, their lengths, and which texts were cut."""
        most = self.settings.max_tokens - 1
        whole = tf.cast(ids.row_lengths(), tf.int32)
        lengths = tf.minimum(whole, most)
        width = tf.reduce_max(lengths) + 1
        padded = ids.to_tensor(tokenizer.pad_id, shape=tf.stack([tf.size(whole), width]))
        padded = tf.where(tf.range(width) == lengths[:, None], tokenizer.end_id, padded)
        return tf.ensure_shape(padded, [None, None]), lengths + 1, whole > most


def _first(found: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: found[name][:, 0] for name in ("translation", "score", "truncated")}


def _power_of_two(number: Tensor, least: int) -> Tensor:
    """The lowest one that is not below `number`, starting from `least`."""
    powers = tf.constant([least << n for n in range(24)])
    return tf.reduce_min(tf.where(powers >= number, powers, powers[-1]))


def _check_kinds(model: object, *tokenizers: object) -> None:
    """The tensorflow.org tutorial's Translator takes its tokenizers first, in one object."""
    if not isinstance(model, keras.Model) or not all(isinstance(t, Tokenizer) for t in tokenizers):
        given = ", ".join(type(each).__name__ for each in (model, *tokenizers[:1]))
        raise InputError(
            "Call Translator(model, tokenizer), or Translator(model, tokenizer, target_tokenizer), "
            f"with the model first and tokenizers from Tokenizer.learn. It was given ({given})."
        )
    if not hasattr(model, "encode"):
        raise InputError(
            f"A Translator needs a Transformer, not {type(model).__name__}. For a LanguageModel, "
            "use generate."
        )


def _fitted(settings: Settings, model: keras.Model, *tokenizers: Tokenizer) -> Settings:
    """Check the settings and the tokenizers against the model."""
    check_beam(settings.beam)
    if settings.length_penalty < 0 and not settings.published_search:
        raise InputError(f"The length penalty must not be negative: {settings.length_penalty}.")
    config = vars(model.architecture) if hasattr(model, "architecture") else {}
    for name, tokenizer in zip(("input_vocab_size", "target_vocab_size"), tokenizers, strict=True):
        if config.get(name, tokenizer.vocab_size) != tokenizer.vocab_size:
            raise InputError(
                f"The model's {name} is {config[name]}, but the tokenizer has "
                f"{tokenizer.vocab_size} pieces. Build the model with tokenizer.vocab_size."
            )
    if config.get("positions") == "learned":
        return replace(settings, max_tokens=min(settings.max_tokens, config["max_positions"]))
    return settings


def longest_output(source_length: Tensor, settings: Settings, rules: Rules) -> Tensor:
    """The most tokens that an output may have."""
    most = tf.cast(rules["length_ratio"] * tf.cast(source_length, tf.float32), tf.int32) + 10
    own = rules["max_output_tokens"]
    return tf.minimum(tf.where(own > 0, tf.minimum(most, own), most), settings.max_tokens)


def write_ids(
    model: keras.Model,
    marks: Tokenizer,
    settings: Settings,
    rules: Rules,
    source_ids: Tensor,
    limits: Tensor,
    beam: Tensor,
    n_best: Tensor,
    room: Tensor | None = None,
    watch: Watch | None = None,
) -> tuple[Tensor, Tensor]:
    """Run the encoder once, then the decoder one token at a time. Gives ids and scores."""
    grow, size = room is None, marks.vocab_size
    always = [
        never(marks.banned_ids, size),
        *never_saying(
            [w for w in settings.bad_words if w[0] not in marks.banned_ids or w[1:]], size
        ),
        at_least(rules["min_output_tokens"], marks.end_id, size),
    ]
    largest = max(each["no_repeat_ngram"] for each in (settings.as_task(), *settings.tasks))
    unrepeated = [no_repeats(rules["no_repeat_ngram"], size, largest)]

    advance = model.step
    if hasattr(model, "tied_embedding") and (embedding := model.tied_embedding()) is not None:
        advance = partial(model.step, to_logits=_transposed_once(embedding, model.logits_bias))

    def step(ids: Tensor, parents: Tensor, index: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        logits, cache = advance(ids, parents, index, cache, grow)
        log_probs = tf.nn.log_softmax(logits)
        if settings.repetition_penalty != 1:
            # In transformers, greedy search penalises logits, and beam search log-probabilities.
            scores = tf.where(beam == 1, logits, log_probs)
            scores = penalized(settings.repetition_penalty, scores, cache.target_ids, index)
            log_probs = tf.where(beam == 1, tf.nn.log_softmax(scores), scores)
        under = partial(obey, logits=log_probs, ids=cache.target_ids, index=index)
        if largest:
            log_probs = tf.cond(
                tf.convert_to_tensor(rules["no_repeat_ngram"] > 0),
                lambda: under(always + unrepeated),
                lambda: under(always),
            )
            log_probs = tf.ensure_shape(log_probs, logits.shape)
        else:
            log_probs = under(always)
        if settings.first_id is not None:
            log_probs = forced(settings.first_id, log_probs, index == 0)
        if settings.forced_end:
            log_probs = forced(marks.end_id, log_probs, index + 1 == rules["max_output_tokens"])
        return tf.nn.log_softmax(log_probs) if settings.renormalize else log_probs, cache

    patience = tf.cast(rules["early_stopping"], tf.int32)
    cache = model.encode(source_ids, beam, 0 if grow else room)
    found = beam_search(
        step,
        cache,
        limits,
        beam=beam,
        start_id=marks.start_id,
        end_id=marks.end_id,
        penalty=partial(settings.penalty, alpha=rules["length_penalty"]),
        patience=patience if settings.published_search else PATIENCE,
        n_best=n_best,
        room=room,
        watch=watch,
    )
    return found.ids, found.scores


def _transposed_once(embedding: keras.layers.Embedding, bias: Tensor | None) -> Callable:
    """Tied logits for a search. Transposing a large table at each step would take most of it."""
    check_not_quantized(embedding)
    table = tf.transpose(keras.ops.cast(embedding.embeddings, embedding.compute_dtype))

    def to_logits(x: Tensor) -> Tensor:
        logits = tf.matmul(tf.reshape(x, (-1, table.shape[0])), table)
        if bias is not None:
            logits = tf.nn.bias_add(logits, keras.ops.cast(bias, logits.dtype))
        return tf.cast(logits, tf.float32)

    return to_logits
