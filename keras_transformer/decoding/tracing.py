"""One sentence through Figure 1, part by part, keeping what each part gives.

The numbers come from the model's own parts. The page prints the paper's formula beside them, so
each part is held to its formula, and each layer to its parts. A model that differs is refused.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer
from keras_transformer.errors import InputError
from keras_transformer.layers.attention import linear, swap_axes
from keras_transformer.layers.common import Tensor
from keras_transformer.layers.positions import LearnedPositions, SinusoidalPositions
from keras_transformer.plots.attention_weights import START_LABEL
from keras_transformer.plots.explanation import Explanation
from keras_transformer.plots.labels import readable_labels

LIKELIEST = 8  # Of the next tokens at each position.
_POSITIONS = {SinusoidalPositions: "sinusoidal", LearnedPositions: "learned"}


class Trace:
    """Call `encode`, then `decode`, then `explanation`. Tensors have a batch axis of one."""

    def __init__(self, model: Any, tokenizer: Tokenizer, target_tokenizer: Tokenizer) -> None:
        self.model, self.tokenizer, self.target_tokenizer = model, tokenizer, target_tokenizer
        self.arrays: dict[str, np.ndarray] = {}
        self.facts: dict[str, Any] = {}

    def encode(self, ids: list[int]) -> None:
        self.source_ids = ids
        with self._drawing("encoder"):
            stack, mask = self.model.encoder, tf.ones((1, len(ids), len(ids)), tf.bool)
            x = self._embed("encoder", stack.pos_embedding, ids)
            for number, block in enumerate(stack.blocks):
                name, whole = f"encoder/{number}", block(x, mask)
                x = self._attend(f"{name}/self", block.self_attention, block.add_self, x, mask)
                x = self._feed_forward(f"{name}/ffn", block.ffn, block.add_ffn, x)
                self._check("encoder layer", whole, x)
            self.context = self._finish("encoder", stack, x)

    def decode(self, written: list[int]) -> None:
        """Under the causal mask, one pass gives what each step of the search saw."""
        self.written, self.target_ids = written, [self.target_tokenizer.start_id, *written[:-1]]
        with self._drawing("decoder"):
            stack, context = self.model.decoder, self.context
            past = tf.constant(np.tri(len(written), dtype=bool)[None])
            source = tf.ones((1, len(written), len(self.source_ids)), tf.bool)
            self._keep("decoder", mask=past)
            x = self._embed("decoder", stack.pos_embedding, self.target_ids)
            for number, block in enumerate(stack.blocks):
                name, whole = f"decoder/{number}", block(x, context, past, source)
                x = self._attend(f"{name}/self", block.self_attention, block.add_self, x, past)
                x = self._attend(
                    f"{name}/cross", block.cross_attention, block.add_cross, x, source, context
                )
                x = self._feed_forward(f"{name}/ffn", block.ffn, block.add_ffn, x)
                self._check("decoder layer", whole, x)
            self._predict(self._finish("decoder", stack, x))

    def explanation(self, sentence: str, search: dict[str, Any]) -> Explanation:
        marks = self.target_tokenizer
        next_tokens = labels_of(marks, self.written)
        text = marks.decode([[each for each in self.written if each != marks.end_id]])
        return Explanation(
            sentence=sentence,
            translation=tf.strings.strip(text).numpy()[0].decode(errors="replace"),
            model=self.facts,
            source={"ids": self.source_ids, "tokens": labels_of(self.tokenizer, self.source_ids)},
            target={
                "ids": self.target_ids,
                "tokens": [START_LABEL, *next_tokens[:-1]],
                "next_tokens": next_tokens,
            },
            arrays=self.arrays,
            predictions=self.predictions,
            search=search,
        )

    # The boxes.

    def _embed(self, name: str, layer: Any, ids: list[int]) -> Tensor:
        if type(layer.encoding) not in _POSITIONS:
            raise self._refusal("positional encoding")
        self._note(positions=_POSITIONS[type(layer.encoding)], d_model=layer.d_model)
        self.facts[name] = {"vocab_size": layer.vocab_size}
        rows = layer.embedding(tf.constant([ids]))
        scaled = rows * layer.d_model**0.5
        positions = layer.encoding(tf.range(len(ids))[None])
        x = layer(tf.constant([ids]))
        self._keep(name, rows=rows, embedding=scaled, positions=positions, input=x)
        self._check("embedding", x, scaled + positions)
        return x

    def _attend(
        self, name: str, layer: Any, add: Any, x: Tensor, mask: Tensor, context: Tensor = None
    ) -> Tensor:
        read = add.before(x)
        queries = swap_axes(linear(read, layer.heads.query_dense))
        keys, values = layer.project(read if context is None else context)
        scaled = layer.score(queries, keys)
        update, weights = layer(read, context, attention_mask=mask, return_attention=True)
        mixed = layer.weighted_sum(weights, values)
        self._keep(name, queries=queries, keys=keys, values=values)
        self._keep(name, scaled=scaled, weights=weights, mixed=mixed)

        q, k, v = _array(queries), _array(keys), _array(values)
        self._note(num_heads=q.shape[1], d_k=q.shape[3])
        if k.shape[1] != q.shape[1]:  # Its heads share keys.
            raise self._refusal("attention")
        for given, dense in ((keys, layer.heads.key_dense), (values, layer.heads.value_dense)):
            projected = linear(read if context is None else context, dense)
            self._check("attention", given, swap_axes(projected))
        scores = q @ k.swapaxes(-1, -2)  # The layer scales its queries first, and never has these.
        self._keep(name, scores=scores)
        self._check("attention", scaled, scores / q.shape[3] ** 0.5)
        self._check("attention", weights, _plain_softmax(np.where(mask, _array(scaled), -np.inf)))
        self._check("attention", mixed, _array(weights) @ v)
        self._check("attention", update, linear(swap_axes(mixed), layer.heads.output_dense))
        return self._add_and_norm(name, add, x, update)

    def _feed_forward(self, name: str, layer: Any, add: Any, x: Tensor) -> Tensor:
        read = add.before(x)
        hidden, update = layer.widen(read), layer(read)
        self._keep(name, hidden=hidden)
        activation = layer.widen.activation
        self._note(dff=hidden.shape[-1], activation=getattr(activation, "__name__", "f"))
        self._check("feed-forward network", hidden, activation(_affine(read, layer.widen)))
        self._check("feed-forward network", update, _affine(hidden, layer.narrow))
        return self._add_and_norm(name, add, x, update)

    def _add_and_norm(self, name: str, add: Any, x: Tensor, update: Tensor) -> Tensor:
        self._note(norm_first=bool(add.norm_first))
        read, total, output = add.before(x), x + update, add(x, update)
        self._keep(name, update=update, sum=total)
        normed = self._norm(name, add.norm, x if add.norm_first else total)
        self._check("Add & Norm", read, normed if add.norm_first else x)
        self._check("Add & Norm", output, total if add.norm_first else normed)
        return output

    def _norm(self, name: str, layer: Any, x: Tensor) -> Tensor:
        if not isinstance(layer, keras.layers.LayerNormalization):
            raise self._refusal("norm")
        self._note(epsilon=layer.epsilon)
        normed, gamma, beta, given = layer(x), _array(layer.gamma), _array(layer.beta), _array(x)
        self._keep(name, norm=normed, gamma=gamma[None], beta=beta[None])
        deviation = np.sqrt(given.var(-1, keepdims=True) + layer.epsilon)
        standard = (given - given.mean(-1, keepdims=True)) / deviation
        self._check("norm", normed, standard * gamma + beta)
        return normed

    def _finish(self, name: str, stack: Any, x: Tensor) -> Tensor:
        self.facts[name]["num_layers"] = len(stack.blocks)
        return self._norm(name, stack.final_norm, x) if self.facts["norm_first"] else x

    def _predict(self, x: Tensor) -> None:
        """Keep the logits of the likeliest tokens, and the vectors that they were made with."""
        model, marks = self.model, self.target_tokenizer
        logits = _array(model((tf.constant([self.source_ids]), tf.constant([self.target_ids]))))
        if model.final_layer is None:
            table, bias = (
                _array(model.decoder.pos_embedding.embedding.embeddings),
                model.logits_bias,
            )
        else:
            table, bias = _array(model.final_layer.kernel).T, model.final_layer.bias
        self._note(tied=model.final_layer is None, logits_bias=bias is not None)
        bias = np.zeros(len(table)) if bias is None else _array(bias)
        # This also shows that the model's own `call`, stacks and masks are those that were drawn.
        self._check("forward pass", logits, _array(x) @ table.T + bias)

        self.predictions: list[list[dict[str, Any]]] = []
        vectors: dict[int, int] = {}  # A token's id -> its row of "output/vectors".
        for at, (row, probabilities) in enumerate(
            zip(logits[0], _plain_softmax(logits[0]), strict=True)
        ):
            best = np.argsort(-row, kind="stable")[:LIKELIEST].tolist()
            self.predictions.append(
                [
                    {
                        "id": token,
                        "token": labels_of(marks, self.written)[at]
                        if token == self.written[at]
                        else labels_of(marks, [token])[0],
                        "logit": float(row[token]),
                        "probability": float(probabilities[token]),
                        "bias": float(bias[token]),
                        "vector": vectors.setdefault(token, len(vectors)),
                        "written": token == self.written[at],
                    }
                    for token in dict.fromkeys([*best, self.written[at]])
                ]
            )
        self._keep("output", vectors=table[None, list(vectors)])

    # Keeping and checking.

    def _keep(self, box: str, **tensors: Tensor) -> None:
        for name, tensor in tensors.items():
            self.arrays[f"{box}/{name}"] = _array(tensor)[0].astype(np.float32)

    def _note(self, **facts: Any) -> None:
        """The figure draws one layer for all, so all must be alike."""
        for name, value in facts.items():
            if self.facts.setdefault(name, value) != value:
                raise self._refusal(f"choice of {name} for each layer")

    def _check(self, part: str, given: Tensor, formula: Tensor) -> None:
        given, formula = _array(given), _array(formula)
        if not np.isfinite(given).all():
            raise InputError(
                f"The model's {part} gives NaN or infinity. Use a model whose training did not "
                "diverge."
            )
        tolerance = np.abs(given).max() * (1e-4 if self.model.compute_dtype == "float32" else 0.05)
        if given.shape != formula.shape or not np.abs(given - formula).max() <= tolerance:
            raise self._refusal(part)

    @contextmanager
    def _drawing(self, part: str) -> Iterator[None]:
        """A part of a user's own may lack an attribute of ours, or take other arguments."""
        try:
            yield
        except InputError:
            raise
        except (AttributeError, TypeError, ValueError, tf.errors.InvalidArgumentError) as error:
            raise self._refusal(part) from error

    def _refusal(self, part: str) -> InputError:
        return InputError(
            f"`explain` draws the paper's Figure 1, and this model's {part} differs from it, so "
            "the picture would not be true. `attention` can still show where the model looks."
        )


def labels_of(tokenizer: Tokenizer, ids: Sequence[int]) -> list[str]:
    pieces = tokenizer.labels(tf.constant(ids, tf.int32)).numpy()
    return readable_labels([piece.decode() for piece in pieces])


def _array(x: Tensor) -> np.ndarray:
    return np.asarray(x).astype(np.float64)


def _affine(x: Tensor, dense: keras.layers.Dense) -> np.ndarray:
    return _array(x) @ _array(dense.kernel) + (0 if dense.bias is None else _array(dense.bias))


def _plain_softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)
