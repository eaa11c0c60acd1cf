"""What each part of the walkthrough should give, and what it gives with each usual mistake.

The right output is that of the package's own layer. Beside it is the part once more, as a function
of the mistakes that are `made` in it, and the hint for each of them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_transformer import layers, models, training
from keras_transformer.errors import InputError
from keras_transformer.layers.attention import masked_softmax, scaled_dot_product
from keras_transformer.layers.common import Tensor
from keras_transformer.study.weights import as_plain_array

# There are as many sentences as heads, so that a mask on the wrong axis shows in the numbers.
VOCAB_SIZE, D_MODEL, NUM_HEADS, DFF = 9, 12, 2, 20
SIZES: dict[str, Any] = {"d_model": D_MODEL, "num_heads": NUM_HEADS, "dff": DFF, "dropout_rate": 0}
SOURCE = np.array([[3, 8, 1, 5, 2], [7, 4, 2, 0, 0]], "int32")
TARGET = np.array([[1, 6, 4, 8, 3], [1, 5, 3, 7, 6]], "int32")
PADDING, CAUSAL = (SOURCE != 0)[:, None], np.tri(5, dtype=bool)[None]
VECTORS = "(batch, length, d_model)"


@dataclass
class Case:
    """One call of a learner's part."""

    inputs: tuple
    expected: Any
    returns: str  # Its shape, in words.
    output_with: Callable[[set[str]], Any]
    hints: dict[str, str]
    settings: dict[str, Any] | None = None  # For a class, the arguments that make it.
    keywords: dict[str, Any] = field(default_factory=dict)
    layer: keras.layers.Layer | None = None  # The package's, whose weights the part is given.
    dropout: dict[str, Any] | None = None  # If it has dropout, any settings that single it out.
    trace: bool = True  # Whether to try it as a graph too.


def positional_encoding() -> Iterator[Case]:
    def output_with(made: set[str]) -> Tensor:
        columns = np.arange(D_MODEL)
        exponents = columns // 2 * (1 if "no 2" in made else 2)
        exponents = 2 * columns if "twice the column" in made else exponents
        exponents = columns if "column" in made else exponents
        divisors = 10000.0 ** (exponents / D_MODEL * (-1 if "times" in made else 1))
        divisors = np.maximum(np.floor(divisors), 1) if "integers" in made else divisors
        angles = (np.arange(7)[:, None] + ("from 1" in made)) / divisors
        table = np.where(columns % 2 == ("swapped" in made), np.sin(angles), np.cos(angles))
        return np.hstack([table[:, ::2], table[:, 1::2]]) if "halves" in made else table

    hints = {
        "halves": "All the sines come first, then all the cosines. Here they must alternate.",
        "swapped": "The sines and cosines have changed places. Even columns get the sine.",
        "column": "Columns 2i and 2i + 1 must share one angle. So i is `column // 2`.",
        "twice the column": "i counts pairs of columns, not columns. So i is `column // 2`.",
        "no 2": "The exponent is 2i / d_model, and yours is i / d_model.",
        "times": "Divide the position by the power of 10000. Yours multiplies.",
        "from 1": "Positions count from 0, and yours count from 1.",
        "integers": "The positions are integers, so TensorFlow has rounded the divisors down too. "
        'Cast the positions to "float32".',
    }
    expected = layers.SinusoidalPositions(D_MODEL)(np.arange(7))
    yield Case((np.int32(7), D_MODEL), expected, "(length, d_model)", output_with, hints)


def positional_embedding() -> Iterator[Case]:
    settings: dict[str, Any] = {"vocab_size": VOCAB_SIZE, "d_model": D_MODEL}
    layer = _with_random_weights(layers.PositionalEmbedding(**settings), SOURCE)

    def output_with(made: set[str]) -> Tensor:
        power = 0 if "no scale" in made else -0.5 if "divided" in made else 0.5
        waves = layer.encoding(np.arange(5)) * ("no positions" not in made)
        waves *= D_MODEL**0.5 if "both scaled" in made else 1
        return layer.embedding(SOURCE) * D_MODEL**power + waves

    hints = {
        "no scale": "The token's vector is not multiplied by √d_model.",
        "divided": "Multiply the token's vector by √d_model. Yours divides.",
        "both scaled": "Multiply only the token's vector by √d_model, and then add the position's.",
        "no positions": "The positional encoding is not added, so the order of words is lost.",
    }
    yield Case((SOURCE,), layer(SOURCE), VECTORS, output_with, hints, settings, layer=layer)


ATTENTION_HINTS = {
    "no scale": "The scores are not divided by √d_k. Large scores leave the softmax no slope.",
    "no root": "The scores are divided by d_k. Divide them by its square root.",
    "times": "The scores are multiplied by √d_k. Divide them by it.",
    "length": "d_k is the size of the last axis. Yours is the number of tokens.",
    **dict.fromkeys(
        ("axis 0", "axis 1", "axis 2"),
        "The softmax is on the wrong axis. Each query's weights must add up to 1 over the keys, "
        "which are the last axis.",
    ),
    "no softmax": "The softmax is missing, so the weights are still raw scores.",
    "no mask": "The mask is not used, so hidden keys still get weight.",
    "inverted": "The mask is the wrong way round. True means 'may look': hide where it is False.",
    "zero": "Hidden scores are set to 0, but softmax gives a score of 0 some weight. Use -1e9.",
    "late": "The mask comes after the softmax, so the weights no longer add up to 1. Mask first.",
    "mixes keys": "The weights are applied to the keys. Apply them to the values.",
}


def _attend(made: set[str], q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    d_k = k.shape[-2] if "length" in made else k.shape[-1]
    powers = {"no scale": 0, "no root": 1, "times": -0.5}
    scores = q @ k.swapaxes(-1, -2) / d_k ** next((powers[x] for x in powers if x in made), 0.5)
    mask = ~mask if "inverted" in made else mask
    if not made & {"no mask", "late"}:
        scores = np.where(mask, scores, 0 if "zero" in made else -1e9)
    axis = next((axis for axis in range(3) if f"axis {axis}" in made), -1)
    weights = np.asarray(ops.softmax(scores, axis))
    weights = scores if "no softmax" in made else weights
    weights = weights * mask if "late" in made else weights
    return weights @ (k if "mixes keys" in made else v), weights


def attention() -> Iterator[Case]:
    """First as many queries as keys, so that more mistakes give numbers. Then other shapes."""
    returns = "the output, (..., query_len, d_k), and the weights, (..., query_len, key_len)"
    keys, values = _random(2, 2, 2, 5, 6)
    for length, mask in ((5, None), (5, PADDING[:, None]), (3, PADDING[:, None])):
        queries = _random(2, 2, length, 6)
        weights = masked_softmax(scaled_dot_product(queries, keys), mask).numpy()
        inputs = (queries, keys, values) if mask is None else (queries, keys, values, mask)
        seen = np.array(True) if mask is None else mask
        wrong = partial(_attend, q=queries, k=keys, v=values, mask=seen)
        yield Case(inputs, (weights @ values, weights), returns, wrong, ATTENTION_HINTS)


def multi_head_attention() -> Iterator[Case]:
    settings: dict[str, Any] = {"d_model": D_MODEL, "num_heads": NUM_HEADS}
    x, context = _random(2, 2, 5, D_MODEL)
    layer = _with_random_weights(layers.MultiHeadAttention(**settings), x)
    arrays = [as_plain_array(weight) for weight in layer.weights]

    def project(y: Tensor, number: int) -> Tensor:
        return y @ arrays[2 * number] + arrays[2 * number + 1]

    def output_with(made: set[str], x: Tensor) -> Tensor:
        def split(y: Tensor) -> Tensor:
            if "split" in made:
                return y.reshape(2, NUM_HEADS, y.shape[1], -1)
            return y.reshape(2, y.shape[1], NUM_HEADS, -1).swapaxes(1, 2)

        q = split(project(context if "queries" in made else x, 0))
        k = split(project(x if "keys" in made else context, 1))
        v = split(project(x if "values" in made else context, 2))
        output, _ = _attend(made, q, k, v, PADDING if "mask axis" in made else PADDING[:, None])
        output = output if "join" in made else output.swapaxes(1, 2)
        return project(output.reshape(2, -1, D_MODEL), 3)

    hints = {
        "split": "The heads are split without the transpose, so a head gets pieces of different "
        "tokens. Reshape to (batch, length, heads, d_k), then swap axes 1 and 2.",
        "join": "The heads are joined without the transpose. Swap axes 1 and 2 back, then reshape.",
        "queries": "The queries come from `context`. They must come from `x`, which is looking.",
        "keys": "The keys come from `x`. They must come from `context`, which is looked at.",
        "values": "The values come from `x`. They must come from `context`, as the keys do.",
        "mask axis": "The mask has no axis for the heads, so each head gets another sentence's "
        "mask. Pass `attention_mask[:, None]`.",
        "no mask": "The mask does not reach `attention`. Pass it on.",
        "no scale": ATTENTION_HINTS["no scale"] + " Mend that in `attention`.",
    }
    # With a shorter `x`, the mistakes that confuse it with `context` raise an error.
    for looking, known in ((x, hints), (x[:, :3], {})):
        expected, wrong = layer(looking, context, PADDING), partial(output_with, x=looking)
        inputs = (looking, context, PADDING)
        yield Case(inputs, expected, VECTORS, wrong, known, settings, layer=layer)


def feed_forward() -> Iterator[Case]:
    settings: dict[str, Any] = {"d_model": D_MODEL, "dff": DFF}
    x = _random(2, 5, D_MODEL)
    layer = _with_random_weights(layers.FeedForward(**settings), x)
    w1, b1, w2, b2 = layer.get_weights()

    def output_with(made: set[str]) -> Tensor:
        hidden = x @ w1 + b1
        y = (hidden if "no relu" in made else np.maximum(hidden, 0)) @ w2 + b2
        return (np.maximum(y, 0) if "last relu" in made else y) + x * ("residual" in made)

    hints = {
        "no relu": "There is no ReLU between the two layers, so they act as one linear layer.",
        "last relu": "There is a ReLU after the second layer. Its output must be free to be < 0.",
        "residual": "Do not add x here. `AddAndNorm` will do that.",
    }
    yield Case((x,), layer(x), VECTORS, output_with, hints, settings, layer=layer)


def padding_mask() -> Iterator[Case]:
    def output_with(made: set[str]) -> Tensor:
        mask = PADDING ^ ("inverted" in made)
        return mask.swapaxes(1, 2) if "queries" in made else mask

    hints = {
        "inverted": "The mask is the wrong way round. It must be True for real tokens.",
        "queries": "This hides queries. To hide keys, put the length last: (batch, 1, length).",
    }
    yield Case((SOURCE,), layers.padding_mask(SOURCE), "(batch, 1, length)", output_with, hints)


def causal_mask() -> Iterator[Case]:
    def output_with(made: set[str]) -> Tensor:
        mask = np.tri(5, k=("ahead" in made) - ("not itself" in made), dtype=bool)
        return (mask.T if "transposed" in made else mask)[None] ^ ("inverted" in made)

    hints = {
        "inverted": "The mask is the wrong way round. True means 'may look', so the past is True.",
        "transposed": "Each token sees the future, not the past. Rows are queries, columns keys.",
        "not itself": "The mask is off by one: a token must also see itself, on the diagonal.",
        "ahead": "The mask is off by one: each token sees the next, which is its own answer.",
    }
    yield Case((np.int32(5),), layers.causal_mask(5), "(1, length, length)", output_with, hints)


def add_and_norm() -> Iterator[Case]:
    x = _random(2, 5, D_MODEL)

    def output_with(made: set[str], layer: layers.AddAndNorm) -> Tensor:
        kept = 0 if "no residual" in made else layer.norm(x) if "normed residual" in made else x
        if "early norm" in made:
            return kept + layer.norm(ops.sin(x))
        if layer.norm_first != ("order" in made):
            return kept + ops.sin(layer.norm(x))
        return layer.norm(kept + ops.sin(x))

    for norm_first in (False, True):
        settings: dict[str, Any] = {"dropout_rate": 0.0, "norm_first": norm_first}
        layer = _with_random_weights(layers.AddAndNorm(**settings), x, x)
        goes = "before the sublayer, and not on the sum" if norm_first else "last, on the sum"
        hints = {
            "no residual": "The residual connection is lost. Add x to the sublayer's output.",
            "order": f"With norm_first={norm_first}, the norm goes {goes}.",
            "normed residual": "The residual connection must carry x itself, not the norm of x.",
            "early norm": f"The norm is on the sublayer's output alone. It goes {goes}.",
        }
        expected, wrong = layer(x, ops.sin(layer.before(x))), partial(output_with, layer=layer)
        keywords = {"sublayer": ops.sin}
        yield Case((x,), expected, VECTORS, wrong, hints, settings, keywords, layer, dropout={})


LAYER_HINTS = {
    "no self mask": "Self-attention does not get its mask.",
    "outer x": "A sublayer reads the outer `x`, and so misses the norm of pre-norm. Inside "
    "`lambda y: ...`, use `y`.",
    "outer keys": "Self-attention takes its keys from the outer `x`, which pre-norm has not "
    "normalised. Inside `lambda y: ...`, give it `y` twice.",
    "lost": "An attention's result is lost. Assign it to `x`, so that the next sublayer reads it.",
    "twice": "x is added twice. `AddAndNorm` has already added it.",
    "ffn first": "The feed-forward network comes first. It must come after attention.",
}
CROSS_HINTS = {
    "own keys": "Cross-attention takes its keys and values from the decoder, so the source is "
    "never read. They must come from `context`.",
    "queries": "Cross-attention takes its queries from the encoder. The target looks, and "
    "`context` is looked at.",
    "no cross mask": "Cross-attention does not get `cross_mask`, so it reads the source's padding.",
    "causal cross": "Cross-attention gets `self_mask`. It needs `cross_mask`, the source's.",
    "padding self": "Self-attention gets `cross_mask`. It needs `self_mask`, to hide the future.",
    "cross first": "Cross-attention comes first. It must come after self-attention.",
}


def _run_layer(made: set[str], layer: Any, x: Tensor, context: Tensor | None = None) -> Tensor:
    def look_within(y: Tensor) -> Tensor:
        mask = PADDING if context is None or "padding self" in made else CAUSAL
        looked_at = x if "outer keys" in made else y
        return layer.self_attention(y, looked_at, None if "no self mask" in made else mask)

    def look_across(y: Tensor) -> Tensor:
        mask = None if "no cross mask" in made else CAUSAL if "causal cross" in made else PADDING
        pair = (context, y) if "queries" in made else (y, y if "own keys" in made else context)
        return layer.cross_attention(*pair, mask)

    steps = [(layer.add_self, look_within)]
    if context is not None:
        steps.insert(0 if "cross first" in made else 1, (layer.add_cross, look_across))
    steps.insert(0 if "ffn first" in made else 2, (layer.add_ffn, layer.ffn))
    for add, sublayer in steps:
        is_attention = add is not layer.add_ffn
        y = add(x, sublayer(x if is_attention and "outer x" in made else add.before(x)))
        if not (add is layer.add_self and "lost" in made):
            x = x + y if "twice" in made else y
    return x


def one_layer(is_decoder: bool) -> Iterator[Case]:
    x, context = _random(2, 2, 5, D_MODEL)
    inputs = (x, context, CAUSAL, PADDING) if is_decoder else (x, PADDING)
    layer_class = layers.DecoderLayer if is_decoder else layers.EncoderLayer
    hints = LAYER_HINTS | CROSS_HINTS if is_decoder else LAYER_HINTS
    for norm_first in (False, True):
        settings: dict[str, Any] = SIZES | {"norm_first": norm_first}
        layer = _with_random_weights(layer_class(**settings), *inputs)
        wrong = partial(_run_layer, layer=layer, x=x, context=context if is_decoder else None)
        yield Case(inputs, layer(*inputs), VECTORS, wrong, hints, settings, {}, layer, trace=False)


def stack(is_decoder: bool) -> Iterator[Case]:
    x, context = _random(2, 2, 5, D_MODEL)
    rest = (context, CAUSAL, PADDING) if is_decoder else (PADDING,)

    def output_with(made: set[str], layer: Any) -> Tensor:
        y = x
        others = (context, PADDING, CAUSAL) if "masks" in made else rest
        for block in layer.blocks:
            y = block(x if "not chained" in made else y, *others)
            y = layer.final_norm(y) if "each norm" in made and block is not layer.blocks[-1] else y
        return layer.final_norm(y)

    hints = {
        "not chained": "Every layer reads the first input. Each must read the last one's output.",
        "each norm": "The final norm is inside the loop. It comes once, after the last layer.",
    }
    if is_decoder:
        hints["masks"] = "`self_mask` and `cross_mask` have changed places."
    for norm_first in (False, True):
        settings: dict[str, Any] = SIZES | {"num_layers": 2, "norm_first": norm_first}
        layer = (models.Decoder if is_decoder else models.Encoder)(vocab_size=None, **settings)
        # The package's stack adds the positions itself, and the learner's is given them.
        before = x - layer.pos_embedding.encoding(np.arange(5))
        expected = _with_random_weights(layer, before, *rest)(before, *rest)
        wrong, alone = partial(output_with, layer=layer), {"num_layers": 0}
        yield Case((x, *rest), expected, VECTORS, wrong, hints, settings, {}, layer, alone, False)


def transformer() -> Iterator[Case]:
    shared: dict[str, Any] = SIZES | {"norm_first": True}
    model = models.Transformer(
        input_vocab_size=VOCAB_SIZE,
        target_vocab_size=VOCAB_SIZE,
        num_layers=1,
        tie_embeddings=True,
        **shared,
    )
    _with_random_weights(model, (SOURCE, TARGET))

    def output_with(made: set[str]) -> Tensor:
        source, target = (TARGET, SOURCE) if "swapped" in made else (SOURCE, TARGET)
        padding, everything = layers.padding_mask(source), np.ones_like(CAUSAL)
        context = model.encoder(source, CAUSAL if "causal encoder" in made else padding)
        self_mask = everything if "no causal" in made else CAUSAL
        masks = (self_mask, everything if "cross mask" in made else padding)
        x = model.decoder(target, context, *(masks[::-1] if "masks" in made else masks))
        if "no logits" in made:
            return x
        return ops.softmax(model.logits(x)) if "softmax" in made else model.logits(x)

    hints = {
        "no causal": "The decoder can see the future. Give it the causal mask.",
        "cross mask": "Cross-attention reads the source's padding. Give it the source's mask.",
        "masks": "The decoder's two masks have changed places. The causal one is first.",
        "causal encoder": "The encoder has the causal mask. It may read the whole source.",
        "swapped": "The source and the target have changed places. The encoder reads the source.",
        "softmax": "It returns probabilities. Return the logits: the loss applies the softmax.",
        "no logits": "It returns the decoder's vectors. Multiply them by the transposed table.",
    }
    settings = shared | {"vocab_size": VOCAB_SIZE, "num_encoder_layers": 1, "num_decoder_layers": 1}
    returns = "the logits, (batch, target_len, vocab_size)"
    # With a shorter target, a causal mask of the source's length raises an error.
    for target, known in ((TARGET, hints), (TARGET[:, :3], {})):
        inputs, is_first = (SOURCE, target), target is TARGET
        expected = model(inputs)
        yield Case(
            (inputs,), expected, returns, output_with, known, settings, {}, model, trace=is_first
        )


def masked_loss() -> Iterator[Case]:
    logits = 3 * _random(2, 5, VOCAB_SIZE)

    def output_with(made: set[str]) -> Tensor:
        are_logits = "probabilities" not in made
        losses = ops.sparse_categorical_crossentropy(SOURCE, logits, from_logits=are_logits).numpy()
        counts = ((SOURCE != 0) ^ ("inverted" in made)) | ("no mask" in made)
        if "by sentence" in made:
            return np.mean((losses * counts).sum(1) / counts.sum(1))
        divisor = 1 if "sum" in made else counts.size if "all places" in made else counts.sum()
        return (losses * counts).sum() / divisor

    hints = {
        "no mask": "Padding counts in the loss. Leave out each position whose label is 0.",
        "inverted": "Only the padding counts. Keep the positions whose label is not 0.",
        "all places": "The mean is over all positions. Divide by the number of real tokens.",
        "sum": "This is the sum. Divide it by the number of real tokens.",
        "by sentence": "Each sentence counts the same. Average over the whole batch's tokens.",
        "probabilities": "The logits are read as probabilities. Pass `from_logits=True`.",
    }
    expected = training.MaskedLoss(label_smoothing=0.0)(SOURCE, logits)
    yield Case((SOURCE, logits), expected, "one number", output_with, hints)


def warm_up() -> Iterator[Case]:
    def output_with(made: set[str], step: int) -> Tensor:
        n = step + ("from 0" not in made)
        rising, falling = n * 10**-1.5, n**-0.5
        rate = min(rising, falling)
        rate = falling if "no rise" in made else rising if "no fall" in made else rate
        return rate * (1 if "no scale" in made else 16**-0.5)

    hints = {
        "from 0": "Keras counts steps from 0, and the formula from 1. Add 1.",
        "no rise": "The rate starts high. Take the smaller of the two terms, so that it rises.",
        "no fall": "The rate rises for ever. Take the smaller of the two terms, so that it falls.",
        "no scale": "The factor d_model ** -0.5 is missing.",
    }
    settings: dict[str, Any] = {"d_model": 16, "warmup_steps": 10}
    for step in (3, 40):
        expected, wrong = training.PaperSchedule(**settings)(step), partial(output_with, step=step)
        yield Case((ops.array(step),), expected, "one number", wrong, hints, settings)


def greedy_search() -> Iterator[Case]:
    """The model is a script: its next token is the source's, at the target's last position."""
    source = np.array([[5, 8, 3, 2, 7, 7, 7, 7]], "int32")

    def model(inputs: tuple[Tensor, Tensor], training: bool = False) -> Tensor:
        if [getattr(each, "ndim", None) for each in inputs] != [2, 2]:
            raise InputError(
                "The model takes one tuple of two arrays, each (1, length). Call it as "
                "`model((source_ids, np.array([target])))`."
            )
        source_ids, target_ids = map(np.asarray, inputs)
        return ops.one_hot(source_ids[:, : target_ids.shape[1]], VOCAB_SIZE)

    def output_with(made: set[str], limit: int) -> Tensor:
        if "first" in made:
            ids = [5] * limit
        else:
            ids = list(source[0, : 8 if "no stop" in made else 3 + ("end" in made)])
        return [1] * ("start" in made) + ids[:limit]

    hints = {
        "first": "It reads the logits of the first position. The next token's are at the last.",
        "no stop": "It does not stop at the end mark.",
        "start": "The start mark is still in the list. Leave it out.",
        "end": "The end mark is still in the list. Leave it out.",
    }
    for limit in (6, 2):
        keywords = {"source_ids": source, "start_id": 1, "end_id": 2, "max_tokens": limit}
        returns = f"a list of ids, and no more than max_tokens={limit}"
        expected, wrong = source[0, :3][:limit], partial(output_with, limit=limit)
        yield Case((model,), expected, returns, wrong, hints, keywords=keywords, trace=False)


def _random(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).normal(size=shape).astype("float32")


def _with_random_weights(layer: Any, *inputs: Any) -> Any:
    """New biases are all 0 and new norms all alike, which would hide mistakes."""
    layer(*inputs)
    random = np.random.default_rng(0)
    for weight in layer.weights:
        weight.assign(random.normal(weight.name == "gamma", 0.3, weight.shape))
    return layer


EXERCISES: dict[str, Callable[[], Iterator[Case]]] = {
    "positional_encoding": positional_encoding,
    "PositionalEmbedding": positional_embedding,
    "attention": attention,
    "MultiHeadAttention": multi_head_attention,
    "FeedForward": feed_forward,
    "padding_mask": padding_mask,
    "causal_mask": causal_mask,
    "AddAndNorm": add_and_norm,
    "EncoderLayer": partial(one_layer, is_decoder=False),
    "DecoderLayer": partial(one_layer, is_decoder=True),
    "Encoder": partial(stack, is_decoder=False),
    "Decoder": partial(stack, is_decoder=True),
    "Transformer": transformer,
    "masked_loss": masked_loss,
    "WarmUp": warm_up,
    "greedy_search": greedy_search,
}
