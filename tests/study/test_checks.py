"""The walkthrough's own cells pass their checks, and each mistake put into one gets its hint."""

import linecache
from pathlib import Path

import keras
import nbformat
import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from keras_transformer import study
from keras_transformer.study.exercises import EXERCISES

FOLDER = Path(__file__).parents[2] / "notebooks"


def exercises(file):
    """The source of each part, without the line that checks it."""
    cells = nbformat.read(FOLDER / file, as_version=4).cells
    sources = (cell.source for cell in cells if "exercise" in cell.metadata.get("tags", ()))
    split = (source.rpartition("study.check(") for source in sources)
    return {name.rstrip(")"): code for code, _, name in split}


SOLUTIONS, BLANKS = exercises("build_the_transformer.ipynb"), exercises("homework.ipynb")


def define(**changed):
    source = "\n".join((SOLUTIONS | changed).values())
    linecache.cache["<learner>"] = (len(source), None, source.splitlines(True), "<learner>")
    made = {"__name__": "learner", "keras": keras, "ops": keras.ops, "np": np, "tf": tf}
    exec(compile(source, "<learner>", "exec"), made)
    return made


@pytest.fixture
def verdict(capsys):
    def check(name, *changes, **changed):
        source = changed.get(name, SOLUTIONS[name])
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in source
            source = source.replace(old, new)
        study.check(define(**changed | {name: source})[name])
        out, err = capsys.readouterr()
        assert err == ""
        assert len(out.splitlines()) <= 3 and "\x1b" not in out
        return out

    return check


def marks(name):
    """Keras takes seconds to build a whole stack."""
    return [pytest.mark.long] if name in ("Encoder", "Decoder", "Transformer") else []


@pytest.mark.parametrize("name", [pytest.param(name, marks=marks(name)) for name in EXERCISES])
def test_the_solution_passes_and_a_blank_is_called_one(name, verdict):
    assert verdict(name) == f"✓ {name} is right.\n"
    assert "is still blank" in verdict(name, **{name: BLANKS[name]})


def test_a_blank_in_an_earlier_part_is_named(verdict):
    assert "`attention` is still blank" in verdict("EncoderLayer", attention=BLANKS["attention"])


WAVES = "ops.where(columns % 2 == 0, ops.sin(angles), ops.cos(angles))"
HALVES = "ops.hstack([ops.sin(angles[:, ::2]), ops.cos(angles[:, ::2])])"
SPLIT = "-1, self.num_heads, self.d_k))\n        return ops.swapaxes(x, 1, 2)"
SUM = "ops.sum(losses * is_real) / ops.sum(is_real)"
LOOK = "x = self.add_self(x, sublayer=lambda y: self.self_attention(y, y, attention_mask))"
LOOK_BACK = "x = self.add_self(x, sublayer=lambda y: self.self_attention(y, y, self_mask))\n"
ACROSS = "x = self.add_cross(x, sublayer=lambda y: self.cross_attention(y, context, cross_mask))\n"
LAST, NEXT = "return self.add_ffn(x, sublayer=self.ffn)", "\n        "
LOGITS = "x @ ops.transpose(self.embedding.table.embeddings)"
# For each part: words of the hint, then text of the solution and what replaces it.
MISTAKES = {
    "positional_encoding": [
        ("must alternate", WAVES, HALVES),
        ("changed places", "% 2 == 0", "% 2 == 1"),
        ("share one angle", "2 * i /", "columns /"),
        ("pairs of columns", "columns // 2", "columns"),
        ("yours is i / d_model", "2 * i /", "i /"),
        ("Yours multiplies", "positions / 1", "positions * 1"),
        ("count from 1", "arange(length)", "arange(1, length + 1)"),
        ("as a graph", "ops.arange(length)", "np.arange(length)"),
        ("rounded the divisors", '"float32"', '"int32"'),
    ],
    "PositionalEmbedding": [
        ("not multiplied", " * self.d_model**0.5", ""),
        ("Yours divides", ") * self.d_model", ") / self.d_model"),
        ("only the token's", "(length, self.d_model)", "(length, self.d_model) * 12**0.5"),
        ("order of words", " + positional_encoding(length, self.d_model)", ""),
        ("as a graph", "ops.shape(ids)[1]", "ids.shape[1]"),
    ],
    "attention": [
        ("not divided by √d_k", " / d_k**0.5", ""),
        ("square root", "d_k**0.5", "d_k"),
        ("multiplied by √d_k", "/ d_k**0.5", "* d_k**0.5"),
        ("number of tokens", "queries.shape[-1]", "queries.shape[-2]"),
        ("wrong axis", "axis=-1", "axis=-2"),
        ("wrong axis", "axis=-1", "axis=1"),
        ("wrong axis", "axis=-1", "axis=0"),
        ("softmax is missing", "tf.nn.softmax(scores, axis=-1)", "scores"),
        ("mask is not used", "ops.where(mask, scores, -1e9)", "scores"),
        ("wrong way round", "scores, -1e9", "-1e9, scores"),
        ("Use -1e9", "-1e9", "0.0"),
        ("Use -1e9", "-1e9", "1e-9"),
        (
            "after the softmax",
            *("ops.where(mask, scores, -1e9)", "scores", "axis=-1)"),
            "axis=-1) * (1 if mask is None else ops.cast(mask, 'float32'))",
        ),
        ("to the values", "weights @ values", "weights @ keys"),
        ("no slope. Also: The softmax is on", " / d_k**0.5", "", "axis=-1", "axis=-2"),
        ("and the weights", "values, weights", "values"),
        ("In `attention`: scores = queries @ keys", "ops.swapaxes(keys, -1, -2)", "keys"),
        ("may be given no mask", "if mask is not None", "if True"),
        ("write `if mask is not None`", "if mask is not None", "if mask"),
        ("NumPy's methods", "ops.swapaxes(keys, ", "keys.swapaxes("),
        ("no mistake that this check knows", "d_k**0.5", "7"),
    ],
    "MultiHeadAttention": [
        ("split without", SPLIT, "self.num_heads, -1, self.d_k))\n        return x"),
        ("joined without", "x = ops.swapaxes(x, 1, 2)", "pass"),
        ("queries come from `context`", "to_queries(x)", "to_queries(context)"),
        ("keys come from `x`", "to_keys(context)", "to_keys(x)"),
        ("values come from `x`", "to_values(context)", "to_values(x)"),
        ("no axis for the heads", "_mask[:, None]", "_mask"),
        ("does not reach", ", attention_mask[:, None]", ""),
        ("a pair used as one", "output, _ =", "output ="),
        ("`self.to_output` is made", "self.to_output(self.j", "(self.j"),
        ("as a graph", "ops.shape(x)[0]", "x.shape[0]"),
    ],
    "FeedForward": [
        ("no ReLU between", "ops.relu", ""),
        ("ReLU after", "self.narrow(ops", "(lambda y: ops.relu(self.narrow(y)))(ops"),
        ("Do not add x", "return ", "return x + "),
        ("returns nothing", "return ", ""),
        ("where (12, 20) belongs", "Dense(dff)", "Dense(d_model)"),
        ("no bias", "Dense(dff)", "Dense(dff, use_bias=False)"),
        ("NameError", "ops.relu", "relu"),
    ],
    "padding_mask": [
        ("wrong way round", "not_equal", "equal"),
        ("hides queries", "[:, None, :]", "[:, :, None]"),
        ("is (2, 1, 5), but yours gives (2, 5)", "[:, None, :]", ""),
        ("booleans", "ops.not_equal(ids, 0)", "ops.sign(ids)"),
    ],
    "causal_mask": [
        ("wrong way round", ">=", "<"),
        ("sees the future", ">=", "<="),
        ("see itself", ">=", ">"),
        ("sees the next", ">=", "+ 1 >="),
    ],
    "AddAndNorm": [
        ("residual connection is lost", "self.norm(x + ", "self.norm("),
        ("residual connection is lost", "return x + ", "return "),
        ("norm_first=True, the norm goes before", "if self.norm_first", "if False"),
        ("x itself", "return x + ", "return self.norm(x) + "),
        ("output alone", "self.norm(x + ", "x + self.norm("),
        ("nothing is dropped", "self.dropout(", "("),
    ],
    "EncoderLayer": [
        ("does not get its mask", "y, attention_mask)", "y, ops.ones_like(attention_mask))"),
        ("reads the outer `x`", "(y, y, ", "(x, x, "),
        ("keys from the outer `x`", "(y, y, ", "(y, x, "),
        ("result is lost", "x = self.add_self", "self.add_self"),
        ("added twice", "x = self.add", "x += self.add", "return ", "return x + "),
        ("comes first", LOOK + NEXT + LAST, f"x = {LAST[7:]}{NEXT}return {LOOK[4:]}"),
        ("`self.add_ffn` is made", "self.add_ffn(x, sublayer=self.ffn)", "self.ffn(x)"),
        ("by name", "sublayer=", ""),
        ("where a function belongs", "sublayer=self.ffn", "sublayer=self.ffn(x)"),
    ],
    "DecoderLayer": [
        ("keys and values from the decoder", "(y, context, ", "(y, y, "),
        ("queries from the encoder", "(y, context, ", "(context, y, "),
        ("source's padding", "context, cross_mask)", "context, ops.ones_like(cross_mask))"),
        ("gets `self_mask`", "y, context, cross_mask", "y, context, self_mask"),
        ("gets `cross_mask`", "y, y, self_mask", "y, y, cross_mask"),
        ("after self-attention", f"{LOOK_BACK}        {ACROSS}", f"{ACROSS}        {LOOK_BACK}"),
    ],
    "Encoder": [
        ("first input", "x = self.dropout(x)", "y = self.dropout(x)", "block(x,", "block(y,"),
        (
            "inside the loop",
            *("return self.final_norm(x) if self.norm_first else x", "return x"),
            "block(x, attention_mask)",
            "block(x, attention_mask); x = self.final_norm(x) if self.norm_first else x",
        ),
        ("`self.final_norm` is made", "self.final_norm(x) if", "x if"),
        ("Only a stack with", " if self.norm_first else x", ""),
        ("`self.blocks[1]` is made", "in self.blocks", "in self.blocks[:1]"),
        ("nothing is dropped", "self.dropout(x)", "x"),
    ],
    "Decoder": [
        (
            "changed places",
            "k(x, context, self_mask, cross_mask",
            "k(x, context, cross_mask, self_mask",
        )
    ],
    "Transformer": [
        ("see the future", "causal_mask(ops.shape(target_ids)[1])", "padding_mask(target_ids)"),
        ("source's padding", "target_mask, source_mask", "target_mask, padding_mask(target_ids)"),
        ("two masks", "target_mask, source_mask", "source_mask, target_mask"),
        ("whole source", "(source_ids), source_mask", "(source_ids), target_mask"),
        ("encoder reads the source", "source_ids, target_ids =", "target_ids, source_ids ="),
        ("returns probabilities", LOGITS, f"ops.softmax({LOGITS})"),
        ("decoder's vectors", LOGITS, "x"),
        ("shapes do not fit", "ops.shape(target_ids)", "ops.shape(source_ids)"),
    ],
    "masked_loss": [
        ("Padding counts", SUM, "ops.mean(losses)"),
        ("Only the padding", "not_equal", "equal"),
        ("over all positions", SUM, "ops.mean(losses * is_real)"),
        ("the sum", " / ops.sum(is_real)", ""),
        ("Each sentence", SUM, "ops.mean(ops.sum(losses * is_real, 1) / ops.sum(is_real, 1))"),
        ("from_logits=True", ", from_logits=True", ""),
    ],
    "WarmUp": [
        ("Add 1", " + 1", ""),
        ("starts high", "minimum", "maximum"),
        ("rises for ever", "n**-0.5,", "1e9,"),
        ("types of number", 'ops.cast(step, "float32")', "step"),
        ("is missing", "self.d_model**-0.5 * ", ""),
        ("as a graph", "ops.minimum", "min"),
    ],
    "greedy_search": [
        ("first position", "[0, -1]", "[0, 0]"),
        ("does not stop", "break", "pass"),
        ("start mark is still", "target[1:]", "target"),
        ("end mark is still", "break", "return [*target[1:], end_id]"),
        ("one tuple of two", "(source_ids, np.array([target]))", "source_ids, np.array([target])"),
        ("one tuple of two", "np.array([target])", "np.array(target)"),
        ("one tuple of two", "np.array([target])", "[target]"),
        ("max_tokens=2", "range(max_tokens)", "range(40)"),
    ],
}


@pytest.mark.parametrize(
    ("name", "hint", "changes"),
    [
        pytest.param(name, hint, changes, id=f"{name}-{hint}", marks=marks(name))
        for name, mistakes in MISTAKES.items()
        for hint, *changes in mistakes
    ],
)
def test_a_mistake_gets_its_own_hint(name, hint, changes, verdict):
    said = verdict(name, *changes)
    assert said.startswith(f"✗ {name}: ") and hint in said
    assert said.count("Also:") == hint.count("Also:")


NORM = "        self.add_self = AddAndNorm(dropout_rate, norm_first)\n"
VARIATIONS = [
    ("attention", "-1e9", "-np.inf", "tf.nn.softmax", "ops.softmax"),
    ("attention", "d_k**0.5", "ops.sqrt(ops.cast(ops.shape(keys)[-1], 'float32'))"),
    ("MultiHeadAttention", "to_queries", "wq", "to_output", "wo"),
    ("FeedForward", "Dense(dff)", "Dense(dff, 'relu')", "ops.relu", ""),
    ("PositionalEmbedding", "(vocab_size, d_model)\n", "(vocab_size, d_model, mask_zero=True)\n"),
    ("AddAndNorm", "epsilon=1e-5", "epsilon=1e-6"),
    ("EncoderLayer", NORM, "", "        self.add_ffn =", NORM + "        self.add_ffn ="),
    ("Transformer", "target_ids)[1])", "target_ids)[1]) & padding_mask(target_ids)"),
]


@pytest.mark.parametrize("variation", VARIATIONS, ids=lambda variation: variation[0])
def test_another_way_to_write_it_passes(variation, verdict):
    assert verdict(*variation).startswith("✓")


def test_what_is_no_part_is_refused():
    for other in (len, keras.layers.Dense(1)):
        with pytest.raises(kt.InputError, match="FeedForward"):
            study.check(other)


def test_weights_are_copied_whole_or_not_at_all():
    x = np.ones((1, 2, 4), "float32")
    theirs, yours = kt.FeedForward(4, 6), define()["FeedForward"](4, 6)
    other = define()["FeedForward"](5, 6)
    expected, before = theirs(x), other(x)
    with pytest.raises(kt.InputError, match="Call it once"):
        study.copy_weights(theirs, yours)
    with pytest.raises(kt.InputError, match=r"\(6, 5\) where \(6, 4\)"):
        study.copy_weights(theirs, other)
    np.testing.assert_array_equal(other(x), before)
    yours(x)
    study.copy_weights(theirs, yours)
    np.testing.assert_allclose(yours(x), expected, atol=1e-6)
