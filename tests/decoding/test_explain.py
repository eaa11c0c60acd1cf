"""What `explain` holds is the model's own, and what it cannot draw truly it refuses."""

import numpy as np
import pytest

import keras_transformer as kt
from explained import check_every_box
from helpers import small_model
from keras_transformer import study
from keras_transformer.layers.variants import SharedKeysAttention, UnscaledAttention
from keras_transformer.plots.explanation import MAX_TOKENS

pytestmark = pytest.mark.filterwarnings("ignore:Truncated")


def translator_of(tokenizer, settings=None, **changes):
    model = small_model(tokenizer.vocab_size, **changes)
    return kt.Translator(model, tokenizer, **{"max_output_tokens": 4, **(settings or {})})


def with_parts(**parts):
    layer = type("Layer", (kt.DecoderLayer,), parts)
    return {"cls": type("Model", (kt.Transformer,), {"decoder_layer_class": layer})}


def check_search(explanation, translator):
    """Each score is that of the model's plain forward pass, and the winner is the search's own."""
    search, settings = explanation.search, translator.settings
    [[best]] = translator.alternatives([explanation.sentence])
    assert explanation.translation == best.text
    [winner] = [each for each in search["steps"][-1]["candidates"] if each["wins"]]
    assert winner["kept"] and winner["score"] == pytest.approx(best.score, abs=1e-3)

    kept, start = {()}, translator.target_tokenizer.start_id
    for length, step in enumerate(search["steps"], start=1):
        new = [each for each in step["candidates"] if each["probability"] is not None]
        ids = np.array([each["ids"] for each in new])
        source = np.tile(explanation.source["ids"], (len(ids), 1))
        logits = translator.model((source, np.insert(ids[:, :-1], 0, start, axis=1))).numpy()
        log_probs = logits - np.log(np.exp(logits).sum(-1, keepdims=True))
        gains = np.take_along_axis(log_probs, ids[..., None], -1)[..., 0]
        base = length if settings.published_search else (5 + length) / 6
        scores = gains.sum(-1) / base**settings.length_penalty
        assert [each["score"] for each in new] == pytest.approx(scores, abs=1e-3)
        assert [each["probability"] for each in new] == pytest.approx(np.exp(gains[:, -1]), 1e-3)

        assert all(each["ids"][:-1] in kept for each in new)
        assert all(each["ids"] in kept for each in step["candidates"] if each not in new)
        kept = {each["ids"] for each in step["candidates"] if each["kept"]}
        fates = [each["kept"] for each in new if not each["finished"]]
        assert sum(fates) <= settings.beam and fates == sorted(fates, reverse=True)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"norm_first": True, "tie_embeddings": True, "num_decoder_layers": 1},
        {"positions": "learned", "activation": "silu", "head_dim": 6, "num_layers": 1},
    ],
    ids=["post-norm", "pre-norm", "learned"],
)
def test_each_box_follows_from_the_one_before(tokenizer, changes):
    translator = translator_of(tokenizer, **changes)
    data = check_every_box(translator.explain("forty-seven").to_html(), translator.model)
    assert data["model"]["norm_first"] == changes.get("norm_first", False)
    assert data["source"]["ids"][:-1] == tokenizer.encode_source(["forty-seven"]).to_list()[0]


@pytest.mark.parametrize(
    "settings", [{"beam": 1}, {"beam": 3}, {"beam": 3, "published_search": True}], ids=str
)
def test_the_beam_is_that_of_the_real_search(tokenizer, settings):
    changes = {"tie_embeddings": True, "logits_bias": True, "num_layers": 1}
    translator = translator_of(tokenizer, settings, **changes)
    bias = translator.model.logits_bias
    values = bias.numpy()  # One token is always likely, and the end is next, so some end early.
    values[[tokenizer.vocab_size - 1, tokenizer.end_id]] = 14, 10
    bias.assign(values)
    explanation = translator.explain("twelve")
    check_search(explanation, translator)
    if settings["beam"] > 1:
        candidates = [each for step in explanation.search["steps"] for each in step["candidates"]]
        assert {each["kept"] for each in candidates} == {True, False}
        assert any(each["probability"] is None for each in candidates)  # One that had finished.


def test_a_shipped_model_on_twenty_tokens():
    translator = kt.load("en-zh")
    sentence = "When the committee met on Tuesday, it decided that the old bridge should be closed "
    explanation = translator.explain(sentence + "until the end of spring.")
    html = explanation.to_html()
    assert len(explanation.source["ids"]) >= 20 and len(html.encode()) < 5_000_000
    check_every_box(html, translator.model)
    check_search(explanation, translator)


def test_the_command_explains_a_run(cli, trained, live, tmp_path):
    out = tmp_path / "new" / "page.html"
    done = cli("explain", "forty-seven", "--model", trained.run, "--out", out)
    assert (done.code, done.out) == (0, "四十七\n") and f"Wrote {out}" in done.err
    check_every_box(out.read_text(encoding="utf-8"), live.model)


def test_the_command_checks_its_arguments_first(cli, tmp_path):
    assert "End it in .html" in cli("explain", "one", "--out", tmp_path / "a.png").error
    assert "blank" in cli("explain", " ", "--out", tmp_path / "a.html").error
    assert list(tmp_path.iterdir()) == []


class HalvedAttention(kt.MultiHeadAttention):
    def call(self, x, context=None, attention_mask=None, **kwargs):
        return super().call(x / 2, context, attention_mask, **kwargs)


class SharpLogits(kt.Transformer):
    def logits(self, x):
        return 2 * super().logits(x)


@pytest.mark.filterwarnings("ignore:.*without the cache")
@pytest.mark.parametrize(
    ("changes", "part"),
    [
        ({"positions": "rotary"}, "positional encoding"),
        ({"norm": "rms"}, "norm"),
        ({"feed_forward": "gated"}, "feed-forward network"),
        (with_parts(attention_class=HalvedAttention), "attention"),
        (with_parts(attention_class=UnscaledAttention), "attention"),
        (with_parts(attention_class=SharedKeysAttention), "attention"),
        (with_parts(add_and_norm_class=study.NoResidual), "Add & Norm"),
        ({"cls": study.NoCausalMask}, "forward pass"),
        ({"cls": SharpLogits}, "forward pass"),
    ],
)
def test_a_model_that_computes_something_else_is_refused(tokenizer, changes, part):
    translator = translator_of(tokenizer, {"min_output_tokens": 3}, num_layers=1, **changes)
    with pytest.raises(kt.InputError, match=f"model's {part} differs.*`attention`"):
        translator.explain("one")


def test_a_subclass_that_computes_the_same_is_drawn(tokenizer):
    parts = with_parts(feed_forward_class=type("Renamed", (kt.FeedForward,), {}))
    translator = translator_of(tokenizer, num_layers=1, **parts)
    check_every_box(translator.explain("one").to_html(), translator.model)


def test_bad_input_is_named(tokenizer, tmp_path, monkeypatch):
    translator = translator_of(tokenizer, num_layers=1)
    with pytest.raises(kt.InputError, match="blank"):
        translator.explain(" \n")
    with pytest.raises(kt.InputError, match=r"sentence has \d+ tokens.*at most 40"):
        translator.explain("one " * 40)
    with pytest.warns(UserWarning, match="did not end"):
        explanation = translator.explain("one")
    (tmp_path / "folder.html").mkdir()
    with pytest.raises(kt.InputError, match="Cannot write"):
        explanation.save(tmp_path / "folder.html")

    monkeypatch.setitem(MAX_TOKENS, "translation", 3)
    with pytest.raises(kt.InputError, match=r"translation has 4 tokens.*at most 3"):
        translator.explain("one")
    weight = translator.model.encoder.blocks[0].ffn.widen.bias
    weight.assign(np.full(weight.shape, np.nan))
    with pytest.raises(kt.InputError, match="NaN"):
        translator.explain("one")
