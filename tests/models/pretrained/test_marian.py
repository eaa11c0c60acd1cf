"""Marian checkpoints, against transformers."""

import json
import os
import re
import shutil

import h5py
import numpy as np
import pytest
import safetensors.numpy

import keras_transformer as kt
from explained import check_every_box
from helpers import check_plain_tokenizer, padded, run_python, write_pairs
from keras_transformer.corpus.tokenizers.normalization import widen
from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.marian import read_marian
from serving_graph import in_a_session

KINDS = ["classic", "big", "unscaled", "two-vocabularies", "shallow-decoder", "untied"]
ODD = ["Ｆorty-seven  🙂", "forty 七 seven", "ninety-nine?", "one\xa0two\xad"]


@pytest.fixture(scope="module")
def pairs(number_pairs):
    return [*number_pairs[::7], *((text, text) for text in ODD)]


@pytest.fixture(scope="module")
def checkpoints(write_checkpoints, number_pairs, pairs):
    return write_checkpoints(number_pairs, pairs, *KINDS)


@pytest.fixture
def copy(checkpoints, tmp_path):
    return shutil.copytree(checkpoints / "big", tmp_path / "copy")


def read(folder):
    return kt.load(folder, "cmn_Hans" if folder.name == "classic" else None)


def check_ids_and_logits(folder, pairs, tolerance=1e-4):
    translator, expected = read(folder), json.loads((folder / "expected.json").read_text())
    source, target = translator.tokenizer, translator.target_tokenizer
    sources, targets = map(list, zip(*pairs, strict=True))
    assert [[*ids, 0] for ids in source.encode_source(sources).to_list()] == expected["input_ids"]
    assert [[*ids, 0] for ids in target.encode(targets).to_list()] == expected["labels"]

    shifted = [[target.start_id, *ids[:-1]] for ids in expected["labels"][:16]]
    inputs = [padded(rows, pad_id=source.pad_id) for rows in (expected["input_ids"][:16], shifted)]
    real = translator.model.real_targets(*inputs).numpy()
    assert real.sum() == sum(map(len, shifted))
    logits = translator.model(tuple(inputs)).numpy()
    np.testing.assert_allclose(logits[real], np.load(folder / "logits.npy")[real], atol=tolerance)
    return translator, expected["texts"]


@pytest.mark.parametrize("kind", ["classic", "two-vocabularies"])
def test_ctranslate2_reads_and_writes_alike(checkpoints, pairs, kind, tmp_path):
    ours = read(checkpoints / kind)
    other = kt.load(kt.export(ours, tmp_path, "ctranslate2"))
    texts = [*ODD, "", ">>fra<< one", "七, 八? (九)"]
    check_plain_tokenizer(other.engine.source, ours.tokenizer, texts)
    check_plain_tokenizer(other.engine.target, ours.target_tokenizer, texts)
    if kind == "classic":  # The one that was trained.
        sources = [source for source, _ in pairs[:40]]
        found = [[x.text for (x,) in m.alternatives(sources, beam=1)] for m in (other, ours)]
        assert found[0] == found[1]


@pytest.mark.parametrize("kind", KINDS)
def test_ids_and_logits_are_those_of_transformers(checkpoints, pairs, kind):
    check_ids_and_logits(checkpoints / kind, pairs)


@pytest.mark.slow
def test_a_thousand_real_sentences(write_checkpoints, shared_data, monkeypatch):
    monkeypatch.setenv("KERAS_TRANSFORMER_DATA", str(shared_data))
    pairs = list(kt.read_corpus("tatoeba-zh", split="valid"))
    folder = write_checkpoints(pairs[:600], pairs, "classic") / "classic"
    translator, expected = check_ids_and_logits(folder, pairs)
    found = translator.alternatives((source for source, _ in pairs), beam=1)
    expected = [text.decode() for text in widen(expected).numpy()]  # Ours has full-width marks.
    assert len(set(expected)) > 100
    assert sum(best.text == text for (best,), text in zip(found, expected, strict=True)) >= 990


def change_weights(folder, change):
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    change(weights)
    safetensors.numpy.save_file(weights, folder / "model.safetensors")


def change_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))


def test_half_precision_and_a_wrong_lm_head(copy, pairs):
    def change(weights):
        weights["lm_head.weight"] = np.zeros_like(weights["model.shared.weight"])
        weights.update({name: array.astype("float16") for name, array in weights.items()})

    change_weights(copy, change)
    check_ids_and_logits(copy, pairs, tolerance=0.02)


def test_tf_model_h5(copy, pairs):
    """The paths are those that TFMarianMTModel writes in transformers 4."""
    with h5py.File(copy / "tf_model.h5", "w") as file:
        for name, array in safetensors.numpy.load_file(copy / "model.safetensors").items():
            layer, _, kind = name.rpartition(".")
            if name == "final_logits_bias":
                file[f"{name}/{name}:0"] = array
            elif layer == "model.shared":
                file["model/model.shared/model.shared/embeddings:0"] = array
            else:
                is_norm = layer.endswith("norm")
                ours = ("gamma", "beta") if is_norm else ("kernel", "bias")
                path = layer.replace(".", "/").replace("layers/", "layers.")
                file[f"model/tf_marian_mt_model/{path}/{ours[kind == 'bias']}:0"] = array.T
    (copy / "model.safetensors").unlink()
    check_ids_and_logits(copy, pairs)


def test_a_checkpoint_translates_and_its_export_keeps_the_prefix(cli, checkpoints, pairs, tmp_path):
    folder = checkpoints / "classic"
    expected = json.loads((folder / "expected.json").read_text())["texts"]
    model = ["--model", folder, "--prefix", "cmn_Hans", "--beam", 1]
    # A wrong number fails a check, and is then tried again. So take those that are right.
    right = (pair for pair, text in zip(pairs, expected, strict=True) if pair[1] == text)
    plain = {source: text for source, text in right if re.fullmatch(r"[a-z -]+", source)}
    assert len(plain) > 10
    assert cli("translate", *plain, *model).out.splitlines() == list(plain.values())
    assert len(set(expected)) > 50
    assert kt.load(folder, prefix=">>cmn_Hans<<").settings.target_lang == "zh-Hans"

    again = cli("export", folder, "--prefix", "cmn_Hans", "--out", tmp_path / "export")
    assert again.code == 0
    texts = ["forty-seven", ">>cmn_Hans<< forty-seven", ">>cmn_Hant<< forty-seven"]
    plain, same, other = in_a_session(tmp_path / "export/1", *texts)["score"]
    assert plain == pytest.approx(same, abs=1e-5)
    assert plain != pytest.approx(other, abs=1e-5)
    assert "keeps the prefix" in cli("translate", "a", *model[2:], "--model", tmp_path).error


@pytest.mark.slow
def test_fine_tuning_then_export(cli, checkpoints, number_pairs, tmp_path, without_xla):
    files = write_pairs(tmp_path, number_pairs)
    init = ["--init", checkpoints / "classic", "--prefix", "cmn_Hans", "--learning-rate", 0.005]
    result = cli(
        "train", *files, *init, "--steps", 400, "--batch-tokens", 512, "--out", tmp_path / "run"
    )
    assert result.code == 0, result
    before, after = map(float, re.search(r"([\d.]+) before, ([\d.]+) after", result.out).groups())
    assert after > before + 10 > 20
    tuned = kt.load(tmp_path / "run")
    assert tuned.translate(["forty-seven", "sixty-two"]) == ["四十七", "六十二"]
    assert tuned.tokenizer.vocabulary.prefix == ">>cmn_Hans<<"

    import ctranslate2

    engine = ctranslate2.Translator(str(kt.export(tuned, tmp_path / "ct2", "ctranslate2")))
    pieces = tuned.tokenizer.pieces(tuned.tokenizer.encode_source(["forty-seven"])).to_list()
    [found] = engine.translate_batch([[piece.decode() for piece in pieces[0]]], beam_size=1)
    assert "".join(found.hypotheses[0]).strip("▁") == "四十七"

    shutil.rmtree(tmp_path / "run/export")  # The run then stands for its checkpoint.
    assert (
        kt.load(tmp_path / "run").target_tokenizer.vocabulary == tuned.target_tokenizer.vocabulary
    )


@pytest.mark.parametrize(
    ("kind", "prefix", "message"),
    [
        ("classic", "fra", "no prefix 'fra'. Choose one with --prefix: cmn_Hans, cmn_Hant."),
        ("big", "fra", "takes no prefix"),
    ],
)
def test_a_wrong_prefix(checkpoints, kind, prefix, message):
    with pytest.raises(kt.InputError, match=message):
        kt.load(checkpoints / kind, prefix=prefix)


def test_a_text_or_the_target_language_chooses_among_several(checkpoints):
    model = kt.load(checkpoints / "classic")
    expected = json.loads((checkpoints / "classic/expected.json").read_text())["texts"]
    with pytest.raises(kt.InputError, match="--target-lang: zh-Hans, zh-Hant"):
        model.translate("seven")
    with pytest.raises(kt.InputError, match="It has: >>cmn_Hans<< >>cmn_Hant<<"):
        model.translate(">>fra<< seven")
    assert model.translate(">>cmn_Hans<< seven", beam=1) == expected[1]
    assert model.for_task("translate", "zh").translate("seven", beam=1) == expected[1]
    assert model.for_task("translate", "zh-TW").settings.prefix == ">>cmn_Hant<<"
    [found] = model.paragraphs([">>cmn_Hant<< It is one. It is two."], beam=1)
    assert [each.seen[0] for each in found.sentences] == [
        ">>cmn_Hant<<It is one.",
        ">>cmn_Hant<<It is two.",
    ]


def change_about(folder, **changes):
    path = folder / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_separate_vocabs_decides_even_with_shared_embeddings(copy):
    ids = json.loads((copy / "vocab.json").read_text())
    one, other = list(ids)[5:7]
    swapped = ids | {one: ids[other], other: ids[one]}
    (copy / "target_vocab.json").write_text(json.dumps(swapped))
    for separate, token in ((False, one), (True, other)):
        change_about(copy, separate_vocabs=separate)
        _, target = read_marian(Repository(str(copy)), None).tokenizers
        assert target.vocabulary.tokens[5] == token


def test_a_group_of_languages_names_none(copy):
    change_about(copy, source_lang="en", target_lang="ROMANCE")
    settings = read_marian(Repository(str(copy)), None).settings.for_task("translate", "fr")
    assert (settings.source_lang, settings.target_lang) == ("en", None)


def test_the_real_tokenizer_and_chinese_punctuation(shared_data, tmp_path):
    folder = shutil.copytree(shared_data / "opus-mt/zh-en", tmp_path / "zh-en")
    pairs = [["他说：“我有1,250本书（真的）！”你呢？", 'He said, "I have 1,250 books!" And you?']]
    pairs += [[text, text] for text in ODD]
    code = (
        "import json, sys, transformers\n"
        "tokenizer = transformers.MarianTokenizer.from_pretrained(sys.argv[1])\n"
        "sources, targets = map(list, zip(*json.loads(sys.argv[2])))\n"
        "print(json.dumps(tokenizer(sources, text_target=targets).data))"
    )
    flores = shared_data / "test-sets/flores200"
    pairs += map(list, kt.read_corpus(flores / "zho_Hans.dev", flores / "eng_Latn.dev")[:150])
    expected = json.loads(run_python(code, folder, json.dumps(pairs, ensure_ascii=False)))
    source, target = read_marian(Repository(str(folder)), None).tokenizers
    sources, targets = map(list, zip(*pairs, strict=True))
    assert len(pairs) > 100
    assert [[*ids, 0] for ids in source.encode_source(sources).to_list()] == expected["input_ids"]
    assert [[*ids, 0] for ids in target.encode(targets).to_list()] == expected["labels"]

    change_about(folder, source_lang="eng", target_lang="zho")
    shutil.copy(folder / "source.spm", folder / "target.spm")
    _, target = read_marian(Repository(str(folder)), None).tokenizers
    text = "他说：我有1,250本书（真的）！你呢？好，见 a.b"
    assert target.decode(target.encode([text])).numpy()[0].decode() == text


BIAS = "model.decoder.layers.1.encoder_attn.k_proj.bias"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: change_config(f, model_type="mbart"), "architecture 'mbart'"),
        (
            lambda f: change_config(f, decoder_ffn_dim=8),
            "encoder_ffn_dim and decoder_ffn_dim differ",
        ),
        (lambda f: change_config(f, decoder_layers=3), "lacks the weight decoder.layers.2"),
        (lambda f: change_config(f, decoder_layers=1), "more layers"),
        (lambda f: change_config(f, normalize_before=True), "normalize_before"),
        (lambda f: change_config(f, d_model=None), "d_model"),
        (lambda f: change_config(f, dropout=float("nan")), "dropout"),
        (lambda f: change_config(f, d_model=10**6), "shared.weight has the shape"),
        (lambda f: change_config(f, vocab_size=10**12), "does not number"),
        (lambda f: change_config(f, pad_token_id=10**6), "outside the vocabulary"),
        (lambda f: change_weights(f, lambda w: w.pop(BIAS)), f"lacks the weight {BIAS[6:]}"),
        (lambda f: change_weights(f, lambda w: w.pop("final_logits_bias")), "final_logits_bias"),
        (lambda f: change_weights(f, lambda w: w.update({BIAS: w[BIAS][1:]})), r"shape \(31,\)"),
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "damaged"),
        (lambda f: os.truncate(f / "model.safetensors", 999), "model.safetensors of .* damaged"),
        (lambda f: (f / "source.spm").write_text("version https"), "source.spm of .* damaged"),
        (lambda f: (f / "target.spm").write_text(""), "target.spm of .* damaged"),
        (lambda f: (f / "vocab.json").write_text("[1]"), "vocab.json of .* damaged"),
        (lambda f: (f / "target.spm").unlink(), "has no target.spm"),
    ],
)
def test_a_bad_checkpoint_is_refused_by_its_cause(copy, damage, message):
    damage(copy)
    with pytest.raises(kt.InputError, match=message):
        kt.load(copy)


@pytest.mark.filterwarnings("ignore:Truncated")
@pytest.mark.parametrize("kind", ["classic", "two-vocabularies"])
def test_explain_draws_it_truly(checkpoints, kind):
    translator = read(checkpoints / kind)
    data = check_every_box(translator.explain("forty-seven").to_html(), translator.model)
    assert not data["model"]["norm_first"]
    assert data["translation"] == translator.alternatives(["forty-seven"])[0][0].text
