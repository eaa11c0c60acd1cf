import json

import ctranslate2
import numpy as np
import pytest
import sentencepiece

import keras_transformer as kt
from helpers import small_model


def engine_and_tokenizer(folder):
    tokenizer = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model"))
    return ctranslate2.Translator(str(folder)), tokenizer


@pytest.mark.parametrize(
    "changes",
    [
        {"norm_first": True, "tie_embeddings": True},
        {"norm_first": False, "activation": "swish", "epsilon": 0.1},
        {"positions": "learned", "activation": "gelu", "num_decoder_layers": 1},
        {"norm_first": True, "norm": "rms", "feed_forward": "gated", "activation": "silu"},
    ],
)
def test_it_gives_every_pair_the_probability_that_we_give(changes, tokenizer, tmp_path):
    ours = kt.Translator(small_model(tokenizer.vocab_size, **changes), tokenizer)
    engine, pieces = engine_and_tokenizer(kt.export(ours, tmp_path, "ctranslate2"))
    pairs = [("forty-seven", "四十七"), ("one hundred 🙂", "一百 Zoë")]
    theirs = engine.score_batch(
        *(pieces.encode(list(s), out_type=str) for s in zip(*pairs, strict=True))
    )
    expected = [score.log_prob for score in ours.log_probs(pairs)]
    assert [sum(result.log_probs) for result in theirs] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("quantization", "agreement"), [("float32", 0.99), ("int8", 0.95)])
def test_greedy_output_agrees(
    cli, trained, loaded, number_pairs, tmp_path, quantization, agreement
):
    flags = ["--format", "ctranslate2", "--quantization", quantization]
    assert cli("export", trained.run, "--out", tmp_path, *flags).code == 0
    engine, pieces = engine_and_tokenizer(tmp_path / "1")
    assert engine.compute_type.startswith(quantization)
    sources = [source for source, _ in number_pairs[100::3]]
    found = engine.translate_batch(pieces.encode(sources, out_type=str), beam_size=1)
    theirs = [pieces.decode(result.hypotheses[0]) for result in found]
    assert np.mean(np.equal(theirs, loaded.translate(sources, beam=1))) >= agreement
    description = json.loads((tmp_path / "1/keras_transformer.json").read_bytes())
    assert description["provenance"] == loaded.provenance
    assert "is for CTranslate2" in cli("export", tmp_path, "--out", tmp_path / "x").error
    assert "holds ctranslate2 exports" in cli("export", trained.run, "--out", tmp_path).error


class Custom(kt.Transformer):
    pass


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"activation": "elu"}, "elu"),
        ({"cls": Custom}, "Custom"),
        ({"positions": "rotary"}, "rotary"),
        ({"head_dim": 2}, "head_dim"),
    ],
)
def test_what_it_cannot_run_is_refused_by_name(changes, name, tokenizer, tmp_path):
    translator = kt.Translator(small_model(tokenizer.vocab_size, **changes), tokenizer)
    with pytest.raises(kt.InputError, match=f"cannot run .*{name}"):
        kt.export(translator, tmp_path / "out", "ctranslate2")
    assert not (tmp_path / "out").exists()
