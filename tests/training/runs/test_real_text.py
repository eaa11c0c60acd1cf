"""The options that prepare a model for real text, and runs whose shipped parent was replaced."""

import random
import re
import shutil
from collections import Counter

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from helpers import small_model
from keras_transformer import shipped
from keras_transformer.layers.embedding import tied_logits
from keras_transformer.models.train_step import sampled_logits
from keras_transformer.training.runs.amounts import has_one_amount, with_other_amount
from keras_transformer.training.runs.augmenting import carelessly_typed, copying_pairs
from keras_transformer.training.runs.embeddings import blended
from keras_transformer.training.runs.options import Options
from keras_transformer.training.runs.run import Run
from keras_transformer.translation.checks.numbers import lost_numbers
from keras_transformer.translation.masking import FORMS

PEOPLE = {"Anna": "安娜", "Peter": "彼得", "Linda": "琳达", "Oscar": "奥斯卡"}
THINGS = {"apples": "苹果", "chairs": "椅子", "boats": "小船", "lamps": "台灯", "coins": "硬币"}
PAIRS = [
    (f"Today {person} buys {n} {thing}.", f"{THINGS[thing]}，今天{PEOPLE[person]}买{n}个。")
    for person in PEOPLE
    for thing in THINGS
    for n in (7, 25, 300)
]
PAIRS += [
    ("I know Okafor well.", "我很了解他。"),
    ("Run `ls -l` on %s now.", "在%s上运行`ls -l`。"),
]
STAND_IN = re.compile(r"X\d+|\[\d+\]")


@pytest.mark.parametrize("pairs", [PAIRS, [pair[::-1] for pair in PAIRS]], ids=["from", "into"])
def test_a_variant_is_still_a_translation(pairs):
    variants = copying_pairs(pairs, 400, seed=1)
    assert len(variants) == 400 and variants == copying_pairs(pairs, 400, seed=1)
    seen = Counter()
    for variant in variants:
        english, chinese = variant if pairs is PAIRS else variant[::-1]
        hidden = STAND_IN.findall(variant[0])
        assert sorted(hidden) == sorted(STAND_IN.findall(variant[1])) == sorted(set(hidden))
        numbers = [int(each.strip("X[]")) for each in hidden]
        assert numbers == sorted(numbers)
        for word, translation in (PEOPLE | THINGS).items():
            assert (word in english) == (translation in chinese)
        assert len({tuple(re.findall(r"\d+", STAND_IN.sub("", side))) for side in variant}) == 1
        seen.update(
            placeholder=bool(hidden),
            name="Okafor" in chinese,
            number=not hidden and bool(re.search(r"\d{4}", english)),
            tags=bool(re.search(r"X\d+ [a-z]+ X\d+", english)),
        )
        seen.update(text for form in FORMS[:2] if (text := next(iter(form("")))[0]) in hidden)
    assert all(seen[kind] for kind in ("placeholder", "name", "number", "tags", "X1", "[1]"))


@pytest.mark.parametrize("languages", [("en", "zh"), ("zh", "en")])
def test_a_large_amount_has_one_value_in_both_languages(languages):
    pairs = [
        ("It cost $2.5 billion in all.", "总共花了 25 亿美元。"),
        ("Some 40,000 fans came.", "来了大约4万名球迷。"),
        ("It has 12,500 seats.", "它有12,500个座位。"),
        ("It has 120 million users.", "它有1亿2000万用户。"),
    ]
    pairs = [pair if languages[0] == "en" else pair[::-1] for pair in pairs]
    assert [has_one_amount(pair) for pair in pairs] == [True, True, True, False]
    assert not has_one_amount(("It has 12,500 seats.", "Es hat 12,500 Plätze."))
    dice = random.Random(0)
    variants = {with_other_amount(pair, dice) for pair in pairs[:3] * 100}
    assert len(variants) > 200 and not any(lost_numbers(*pair, languages) for pair in variants)
    assert any("亿名" in "".join(pair) for pair in copying_pairs(pairs, 200, seed=0))


def test_noise_changes_how_a_source_is_typed_and_nothing_else():
    pair = ('Tom\'s iPhone says "X1" now.', "汤姆的iPhone显示“X1”。")
    sources, targets = map(Counter, zip(*carelessly_typed([pair] * 1000, 0.5, 0), strict=True))
    assert list(targets) == [pair[1]] and 500 < sources[pair[0]] < 650
    assert all("iPhone" in source and "X1" in source for source in sources)
    assert {"tom’s iPhone says “X1” now", 'Tom\'s iPhone says "X1" now'} <= set(sources)


def test_noise_puts_spaces_around_what_is_not_chinese():
    noisy = carelessly_typed([("删除了X1中的120万行。", "")] * 100, 1, 0)
    spellings = {source.rstrip("。") for source, _ in noisy}
    assert {each.upper() for each in spellings} <= {
        "删除了 X1 中的 120 万行",
        "删除了X1中的120万行",
    }
    assert "删除了 X1 中的 120 万行" in spellings


def test_a_sample_of_logits_has_each_label_and_the_sum_of_them_all():
    table = keras.layers.Embedding(300, 4, keras.initializers.RandomNormal(stddev=0.5, seed=0))
    table.build()
    x, labels = tf.ones((1, 3, 4)), tf.constant([[299, 7, 0]])
    whole, sums = tied_logits(x[0], table)[None], []
    for step in range(100):
        some, columns = sampled_logits(x, labels, table, 40, step, pad_id=0)
        sums.append(np.exp(some[0, 0]).sum())
    assert some.shape[-1] == 40 and columns[0, 2] == 0
    np.testing.assert_allclose(
        tf.gather(some, columns, batch_dims=2), tf.gather(whole, labels, batch_dims=2), rtol=1e-5
    )
    assert np.mean(sums) == pytest.approx(np.exp(whole[0, 0]).sum(), rel=0.06)


def test_a_sampled_step_moves_only_the_sampled_vectors():
    model = small_model(200, tie_embeddings=True, dropout_rate=0.0)
    model.compile("sgd", kt.training.MaskedLoss(), sampled_softmax=16, run_eagerly=True)
    table, ids = model.encoder.pos_embedding.embedding.embeddings, np.array([[5, 150, 9]])
    before = table.numpy()
    model.train_on_batch((ids, ids), ids)
    moved = np.flatnonzero((table.numpy() != before).any(axis=1))
    assert len(moved) == 16 and {5, 9, 150} < set(moved)


@pytest.mark.parametrize("width", [8, 64])
def test_starting_vectors_keep_like_pieces_near(width):
    random = np.random.default_rng(0)
    vectors, table = np.tile(random.normal(size=(50, 32)), (2, 1)), random.normal(size=(100, width))
    start = blended(table, vectors)
    assert start.std() == pytest.approx(table.std(), rel=0.1)
    assert np.corrcoef(start[:50].ravel(), start[50:].ravel())[0, 1] == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"copying": 2}, "from 0 to 1"),
        ({"source_noise": float("nan")}, "from 0 to 1"),
        ({"copying": 0.1, "fold": True}, "Leave out --fold"),
        ({"copying": 0.1, "task": "answer"}, "is for translation"),
        ({"embedding_rate": 0.2, "preset": "base"}, "Leave out --embedding-rate"),
        ({"embeddings": "hf:a/b", "init": "en-zh"}, "Leave out --embeddings"),
    ],
)
def test_options_that_do_not_go_together(options, message):
    with pytest.raises(kt.InputError, match=message):
        Options(**options)


def test_the_embedding_rate_reaches_the_optimiser(cli, trained, tmp_path, monkeypatch):
    def fit(run, plan, *_):
        raise kt.InputError(f"Rate {run._compiled_model(plan).optimizer.embedding_rate}.")

    monkeypatch.setattr(Run, "_fit", fit)
    args = ["--init", trained.run, "--embedding-rate", 0.3, "--out", tmp_path / "run"]
    assert cli("train", *trained.files, *args).error.endswith("Rate 0.3.")


def test_a_run_resumes_after_its_shipped_parent_is_replaced(
    cli, trained, tmp_path, monkeypatch, without_xla
):
    real = shipped.FOLDER
    monkeypatch.setattr(shipped, "FOLDER", tmp_path / "shipped")
    shutil.copytree(trained.run / "export", tmp_path / "shipped/en-zh")
    args = ["train", *trained.files, "--init", "en-zh", "--steps", 2, "--out", tmp_path / "run"]
    plans = []

    def fit(run, plan, *_):
        plans.append((plan, run.provenance, run.batches.arrays(1).tolist()))
        run.folder.checkpoints.folder.mkdir(exist_ok=True)
        (run.folder.checkpoints.folder / "step-0000001.npz").touch()
        raise kt.InputError("Stopped.")

    monkeypatch.setattr(Run, "_fit", fit)
    assert cli(*args).error.endswith("Stopped.")
    monkeypatch.setattr(shipped, "FOLDER", real)
    assert "began from an earlier en-zh" in cli(*args).err
    assert plans[0] == plans[1]
    args[args.index("en-zh")] = "zh-en"
    assert "--init (weights" in cli(*args).error
