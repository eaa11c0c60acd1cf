"""Each key that transformers reads is followed, is refused by name, or changes nothing."""

import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from keras_transformer import study
from keras_transformer.decoding.reader import Reader
from serving_graph import beyond_the_oldest_serving, in_a_session, reached, refused

pytestmark = pytest.mark.slow
FAMILIES = ["t5", "bart", "marian", "gpt2", "llama", "bert", "vit"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    command = [sys.executable, Path(__file__).with_name("oracle_keys.py"), folder]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def eagerly():
    """A graph for each case would take many minutes."""
    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)


def recorded(root, family):
    return json.loads((root / f"{family}.json").read_text())


def best(translator, sources, beam):
    return [first for first, *_ in translator.engine.search(sources, beam, 1)]


def open_translator(folder):
    return kt.load(folder, prefix=None if "marian" in folder.name else "").for_task("translate")


def translate(folder, given):
    model, sources = open_translator(folder), given["sources"]
    marks, beam = model.tokenizer, best(model, sources, model.settings.beam)
    found = {
        "ids": [[*ids, marks.end_id] for ids in marks.encode_source(sources).to_list()],
        "greedy": [each.text for each in best(model, sources, 1)],
        "beam": [each.text for each in beam],
        "numbers": [each.score for each in beam],
    }
    sees_start = model.settings.no_repeat_ngram == 1 and marks.start_id != marks.pad_id
    if model.settings.repetition_penalty != 1 or sees_start:
        with pytest.raises(kt.InputError, match=r"CTranslate2 cannot .* (repetition|no_repeat)_"):
            kt.export(model, folder / "ct2", "ctranslate2")
    else:
        other = kt.load(kt.export(model, folder / "ct2", "ctranslate2"))
        assert [each.text for each in best(other, sources, 1)] == found["greedy"]
    return found


def generate(folder, given):
    generator, (first, second) = kt.load(folder), given["prompts"]
    generator._reader, ids = Reader(generator.model), generator.encode(second)
    with warnings.catch_warnings(action="ignore"):  # The checkpoint's own limit cuts it.
        text = generator.decode(ids) + generator.generate(second)
    return {
        "ids": [generator.encode(first), ids],
        "chat": generator.encode(given["sources"][0], chat=True),
        "text": text,
        "numbers": generator.model(np.array([ids])),
    }


def fill_in(folder, given):
    tokenizer, bert = study.load_tokenizer(folder), study.load_bert(folder, masked_words=True)
    tokenizer.enable_padding(pad_id=bert.pad_id)
    ids = [each.ids for each in tokenizer.encode_batch(given["prompts"])]
    return {"ids": ids, "numbers": bert(np.array(ids))[:, :4]}


def classify(folder, given):
    vit = study.load_vit(folder)
    picture = study.read_picture(folder.parent / "picture.png", vit.size)
    return {"labels": list(vit.labels), "numbers": vit(picture[None])}


RUN = dict(zip(FAMILIES, [*[translate] * 3, *[generate] * 2, fill_in, classify], strict=True))


def check(family, folder, case, given):
    if case["kind"] in ("refused", "misfit"):
        with pytest.raises(kt.InputError, match=case["key"] if case["kind"] == "refused" else None):
            RUN[family](folder, given)
    elif case["kind"] == "idle":  # Ours runs once, on all of these together.
        assert not case["matters"]
    else:
        found, expected = RUN[family](folder, given), dict(case["gives"])
        numbers = found.pop("numbers"), expected.pop("numbers")
        assert found == expected
        np.testing.assert_allclose(*numbers, 0, 2e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_key_in_turn(root, family, eagerly):
    given, wrong = recorded(root, family), []
    assert given["untried"] == [], "transformers has new keys. Add them to key_changes.py."
    for case in given["cases"]:
        try:
            check(family, root / case["folder"], case, given)
        except (AssertionError, kt.InputError, pytest.fail.Exception) as error:
            wrong.append(f"{case['folder']}, {case['file']}, {case['key']}: {error!s:.600}")
    assert not wrong, "\n".join(wrong)


def test_each_followed_key_changes_some_result(root):
    cases = [x for f in FAMILIES for x in recorded(root, f)["cases"] if x["kind"] == "followed"]
    assert {x["key"] for x in cases if x["matters"]} == {x["key"] for x in cases}


def test_madlad_takes_a_token_for_the_language(root):
    model = kt.load(root / "madlad", target_lang="zh-TW")
    assert (model.settings.prefix, model.tokenizer.start_id) == ("<2zh_Hant> ", 0)
    with pytest.raises(kt.InputError, match="--target-lang: zh-Hant, de"):
        model.for_task("translate", "fr")


def test_an_export_keeps_every_rule_and_suits_serving(root, tmp_path):
    given = recorded(root, "t5")
    [added] = (x for x in given["cases"] if x["key"] == "added_tokens_decoder")
    plain, sources = open_translator(root / added["folder"]), given["sources"]
    one, ten = (plain.tokenizer.encode([word]).to_list()[0][0] for word in ("one", "ten"))
    rules = {"repetition_penalty": 1.5, "bad_words": [[one, one], [ten]], "renormalize": True}
    rules |= {"forced_end": True, "max_output_tokens": 4, "tasks": []}
    model = kt.Translator(plain.model, plain.tokenizer, **vars(plain.settings) | rules)
    export = kt.export(model, tmp_path)
    expected = best(model, sources, 3)
    assert [each.text for each in expected] != added["gives"]["beam"]
    served = in_a_session(export, *sources)
    assert served["translation"] == [each.text for each in expected]
    assert any(served["truncated"])
    assert refused(reached(export, "serving_default", "__saved_model_init_op")) == set()
    assert beyond_the_oldest_serving(export) == set()

    again = kt.load(export)
    assert again.settings == model.settings
    assert again.tokenizer.vocabulary == model.tokenizer.vocabulary
    compiled = again.saved_model.serve_compiled(tf.constant(sources))["translation"]
    assert [text.decode() for text in compiled.numpy()] == served["translation"]
