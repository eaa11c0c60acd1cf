"""CTranslate2 as an engine gives what the graph gives, and needs no TensorFlow."""

import os
import shutil
from functools import cache

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import keras_transformer as kt
from helpers import check_plain_tokenizer
from keras_transformer.exporting.plain_tokenizers import PlainTokenizer

AWKWARD = "Aaß İǅ.。 \t\v\xa0\u3000\xad\u200b\u200d\u0301\u0345’“「`ＡＢ，ﬁ①▁學学한ᄒ🙂"
texts = st.text(AWKWARD) | st.text(st.characters(exclude_categories=["Cn", "Cs"]))


@cache
def tokenizers(fold):
    pairs = [("It's a fine day.", "今天学习。"), ("Straße ab", "好")]
    ours = kt.Tokenizer.learn(pairs, 320, simplify=True, fold=fold)
    return ours, PlainTokenizer(ours.proto)


@pytest.mark.parametrize("fold", [False, True])
@settings(max_examples=150)
@given(text=texts)
@example(text=AWKWARD)
def test_the_pieces_are_those_of_the_graph(fold, text):
    ours, plain = tokenizers(fold)
    check_plain_tokenizer(plain, ours, [text])


@pytest.mark.parametrize(("name", "side"), [("en-zh", "eng_Latn"), ("zh-en", "zho_Hans")])
def test_so_are_those_of_real_text(shared_data, name, side):
    lines = (shared_data / f"test-sets/flores200/{side}.dev").read_text("utf-8").splitlines()
    ours = kt.load(name).tokenizer
    check_plain_tokenizer(PlainTokenizer(ours.proto), ours, lines)


@pytest.fixture(scope="module")
def exported(loaded, tmp_path_factory):
    return kt.export(loaded, tmp_path_factory.mktemp("ct2"), "ctranslate2")


@pytest.mark.parametrize("beam", [1, 4])
def test_translations_and_scores_are_those_of_the_graph(exported, loaded, number_pairs, beam):
    sources = ["", *(source for source, _ in number_pairs[::37]), "one " * 300]
    theirs, ours = (
        [best for (best,) in model.alternatives(sources, beam=beam)]
        for model in (kt.load(exported.parent), loaded)
    )
    assert [x.text for x in theirs[:-1]] == [x.text for x in ours[:-1]]
    assert [x.truncated for x in theirs] == [x.truncated for x in ours]
    # CTranslate2 takes its softmax without the forbidden pieces.
    assert [x.score for x in theirs[:-1]] == pytest.approx([x.score for x in ours[:-1]], rel=0.12)


def test_pairs_have_the_same_probabilities(exported, loaded):
    pairs = [("seven", "七"), ("seven", ""), ("one " * 300, "一")]
    np.testing.assert_allclose(kt.load(exported).log_probs(pairs), loaded.log_probs(pairs), 1e-3)


def test_what_it_cannot_do_it_says(cli, exported, tmp_path):
    with pytest.raises(kt.InputError, match="--engine tensorflow"):
        kt.load(exported).attention("one")
    refused = cli("explain", "one", "--model", exported, "--out", tmp_path / "one.html")
    assert "CTranslate2 does not give" in refused.error and "`attention`" in refused.error
    with pytest.raises(kt.InputError, match="tensorflow or ctranslate2, not 'onnx'"):
        kt.load(exported, engine="onnx")
    for path in exported.iterdir():
        for number, damage in enumerate([os.unlink, lambda path: os.truncate(path, 30)]):
            damage(shutil.copytree(exported, tmp_path / f"{path.name}{number}") / path.name)
            error = cli("translate", "one", "--model", tmp_path / f"{path.name}{number}").error
            assert "damaged" in error or "has no" in error, (path.name, error)
