import csv
import json
import re
import shlex

import keras
import pytest

import keras_transformer as kt
from helpers import QUICK, write_pairs
from keras_transformer.formats.pairs import Corpus
from keras_transformer.training.runs import budget, run


def test_a_run_reports_what_it_did_and_its_next_command_works(trained, cli):
    out, err = trained.result.out, trained.result.err
    assert re.search(r"Held out \d+ pairs", err)
    assert re.search(r"step 1,200/1,200  loss [\d.]+  [\d,]+ tokens/s  0:00:00 left", err)
    assert float(re.search(r"Validation BLEU, beam 4: ([\d.]+)", out)[1]) > 95
    source, reference = re.search(r"source +(.*)\n +reference (.*)", out).groups()
    program, *args = shlex.split(out.splitlines()[-1])
    assert (program, args[-1]) == ("keras-transformer", source)
    assert cli(*args).out == f"{reference}\n"


def test_a_run_keeps_its_history_and_few_checkpoints(trained, loaded):
    rows = list(csv.DictReader((trained.run / "history.csv").read_text().splitlines()))
    validated = [row for row in rows if row["valid_bleu"]]
    assert [row["step"] for row in validated] == ["400", "800", "1200"]
    assert float(rows[-1]["loss"]) < float(rows[0]["loss"]) / 3
    assert loaded.provenance["valid_bleu"] >= max(float(row["valid_bleu"]) for row in validated)
    assert (trained.run / "curves.png").read_bytes().startswith(b"\x89PNG")
    kept = sorted(int(path.stem[5:]) for path in (trained.run / "checkpoints").iterdir())
    assert kept == [400, 800, 1000, 1200]


@pytest.mark.slow
def test_twenty_pairs_are_enough_even_for_both_ways(cli, number_pairs, tmp_path, without_xla):
    pairs = number_pairs[5::50]
    files = write_pairs(tmp_path, pairs)
    result = cli("train", *files, "--out", tmp_path / "run", *QUICK, "--both-ways")
    assert result.code == 0
    assert "too small to hold out" in result.err
    sources, targets = zip(*pairs, strict=True)
    translator = kt.load(tmp_path / "run")
    assert translator.translate(sources + targets) == list(targets + sources)
    assert sorted(translator.settings.source_scripts) == ["Han", "Latin"]


def test_dropout_consistency_and_rate_follow_the_budget(number_pairs, tokenizer):
    from keras_transformer.corpus.batches import Batches
    from keras_transformer.training.runs.data import Data
    from keras_transformer.training.runs.options import Options
    from keras_transformer.training.runs.plan import make_plan

    data = Data(Corpus("name", "format", pairs=number_pairs), number_pairs, number_pairs[:1])
    batches = Batches(number_pairs, tokenizer)

    def planned(timed_epochs=0, **options):
        passes = timed_epochs * batches.per_epoch
        plan = make_plan(Options(num_layers=1, **options), data, batches, None, passes)
        dropout_rate = plan.model["arguments"]["dropout_rate"]
        return plan.steps / batches.per_epoch, dropout_rate, plan.consistency, plan.learning_rate

    assert planned(epochs=5) == (5, 0.05, 0, 0.01)
    assert planned(epochs=20) == (20, 0.2, 0, 0.01)
    assert planned(epochs=30) == (30, 0.15, 0.6, 0.005)
    assert planned(epochs=30, consistency=0.0) == (30, 0.25, 0, 0.01)
    assert planned(epochs=30, dropout_rate=0.1) == (30, 0.1, 0, 0.01)
    # Two passes take twice the time, so the minutes buy half the steps.
    assert planned(timed_epochs=40, minutes=1) == (40, 0.25, 0, 0.01)
    assert planned(timed_epochs=60, minutes=1) == (30, 0.15, 0.6, 0.005)


@pytest.mark.slow
def test_minutes_become_stored_steps_that_fill_them(
    cli, trained, tmp_path, monkeypatch, without_xla
):
    """On a clock by which each step takes a second, and nothing else takes any time."""
    steps = []
    monkeypatch.setattr(keras.callbacks.CallbackList, "on_train_batch_begin", steps.append)
    for module in (budget, run):
        monkeypatch.setattr(module, "monotonic", lambda: len(steps))
    result = cli("train", *trained.files, "--out", tmp_path, *QUICK, "--minutes", 1.5)
    assert result.code == 0
    assert 80 <= len(steps) <= 90
    assert json.loads((tmp_path / "run.json").read_text())["plan"]["steps"] == steps[-1] + 1


def test_fine_tuning_reports_what_was_learned_and_what_was_forgotten(
    cli, trained, loaded, number_pairs, tmp_path, without_xla
):
    files = write_pairs(tmp_path, [(en, zh.replace("百", "十")) for en, zh in number_pairs])
    old = [word for path in trained.files for word in ("--also-score", path)]
    result = cli(
        "train",
        *files,
        "--out",
        tmp_path / "run",
        "--init",
        trained.run,
        *old,
        "--steps",
        390,
        "--batch-tokens",
        512,
    )
    assert result.code == 0, result
    scores = re.findall(r"([\d.]+) before, ([\d.]+) after", result.out)
    (new_before, new_after), (old_before, old_after) = (map(float, pair) for pair in scores)
    assert new_after > new_before + 10
    assert old_after < old_before - 10
    tuned = kt.load(tmp_path / "run")
    assert tuned.tokenizer.proto == loaded.tokenizer.proto
    assert tuned.settings.simplified
    assert tuned.provenance["parent"]["provenance"] == loaded.provenance


@pytest.mark.slow
def test_validation_pairs_are_turned_the_way_of_the_corpus(cli, trained, tmp_path, without_xla):
    (tmp_path / "valid.tsv").write_text("zh-CN\ten\n四十七\tforty-seven\n", encoding="utf-8")
    flags = ["--valid", tmp_path / "valid.tsv", "--preset", "base", "--steps", 1]
    flags += ["--num-decoder-layers", 2, "--positions", "rotary"]
    result = cli("train", *trained.files, *QUICK, *flags, "--out", tmp_path / "run")
    model = kt.load(tmp_path / "run").model
    assert (len(model.decoder.blocks), model.architecture.positions) == (2, "rotary")
    assert re.search("source +forty-seven\n +reference 四十七", result.out)
    assert "4,000 steps to rise" in result.err

    flags = ["--init", tmp_path / "run", "--simplify", "--reverse", "--out", tmp_path / "tuned"]
    result = cli("train", *trained.files, *flags)
    assert "the corpus goes the other way" in result.err
    assert "Leave out --simplify" in result.error
    flags = ["--init", tmp_path / "run", "--fold", "--out", tmp_path / "tuned"]
    assert "Leave out --fold" in cli("train", *trained.files, *flags).error


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--d-model", 30], "divisible"),
        (["--vocab-size", 100], "too small"),
        (["--preset", "huge"], "tiny, small, base, big"),
        (["--epochs", 1, "--steps", 5], "one budget"),
        (["--minutes", "nan"], "--minutes must be above 0"),
        (["--steps", 0], "--steps must be above 0"),
        (["--dropout-rate", 1.5], "below 1"),
        (["--valid", "missing.tsv"], "missing.tsv"),
        (["--init", "nowhere"], "nowhere is not a folder"),
        (["--consistency", -1], "must be 0 or more"),
        (["--prefix", "fra"], "Name one with --init"),
        (["--init", "nowhere", "--dff", 8], "Leave out --dff"),
        (["--init", "nowhere", "--preset", "base"], "Leave out --preset"),
        (["--init", "nowhere", "--dropout-rate", 10], "below 1"),
    ],
)
def test_bad_settings_stop_before_anything_is_written(cli, trained, tmp_path, flags, message):
    result = cli("train", *trained.files, "--out", tmp_path / "run", *flags)
    assert message in result.error
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("text", "words"), [("", ["b.zh"]), ("一\n", ["a.en", "b.zh", "2", "1"])])
def test_bad_files_are_named(cli, tmp_path, text, words):
    (tmp_path / "a.en").write_text("one\ntwo\n")
    (tmp_path / "b.zh").write_text(text)
    result = cli("train", tmp_path / "a.en", tmp_path / "b.zh", "--out", tmp_path / "run")
    assert all(word in result.error for word in words)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("out", [".", "thesis.txt"])
def test_an_out_that_holds_something_else_is_left_alone(cli, trained, tmp_path, out):
    (tmp_path / "thesis.txt").write_text("mine")
    for args in (["train", *trained.files], ["export", trained.run]):
        assert "new or empty folder" in cli(*args, "--out", tmp_path / out).error
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("thesis.txt", "mine")
    ]
