"""However a run is stopped, the same command finishes it with the same weights."""

import contextlib
import itertools
import os
import random
import resource
import shutil
import signal
import subprocess
import time
import warnings

import numpy as np
import pytest

import keras_transformer as kt
from helpers import QUICK, command_line, run_command, write_pairs
from keras_transformer.exporting.checkpoints import Checkpoint, Checkpoints
from keras_transformer.exporting.run_folder import RunFolder
from keras_transformer.exporting.tensorflow_loading import from_checkpoints, tokenizers_of
from keras_transformer.training.runs.checkpointer import Checkpointer
from keras_transformer.training.runs.run import Run


def assert_same_weights(one, other):
    weights = (kt.load(run).model.get_weights() for run in (one, other))
    for found, expected in zip(*weights, strict=True):
        np.testing.assert_array_equal(found, expected)
    # An export may be of an early checkpoint. The last shows whether the optimiser kept its state.
    last = (RunFolder(run).checkpoints.last_good() for run in (one, other))
    np.testing.assert_equal(*((x.step, dict(x.weights), list(x.state), x.progress) for x in last))


def with_out(trained, out):
    return [out if arg == trained.run else arg for arg in trained.args]


@contextlib.contextmanager
def training(args, run, past_step):
    """A `train` process that has saved a checkpoint after `past_step`."""
    with subprocess.Popen(command_line(*args), stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 300
            while max(RunFolder(run).checkpoints.steps(), default=0) <= past_step:
                assert process.poll() is None, process.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.01)
            yield process
        finally:
            process.kill()


def test_a_stopped_run_ends_as_if_it_had_never_stopped(cli, trained, tmp_path, monkeypatch):
    run = RunFolder(shutil.copytree(trained.run, tmp_path / "run", ignore=lambda *_: ["export"]))
    args = with_out(trained, run.path)
    with run.locked():
        assert "Another process is training" in cli(*args).error
    os.truncate(run.checkpoints.folder / "step-0001200.npz", 20_000)

    def stop(self, batch, logs=None):
        if self.step == 1076:
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(Checkpointer, "on_train_batch_begin", stop, raising=False)
    with pytest.warns(UserWarning, match="damaged checkpoint .*step-0001200"):
        stopped = cli(*args)
    assert stopped.code == 128 + signal.SIGTERM
    assert "Resuming from step 1,000" in stopped.err and "saved at step 1,077" in stopped.err
    assert "Resuming from step 1,077" in cli(*args).err
    assert_same_weights(run.path, trained.run)
    assert (run.path / "history.csv").read_text() == (trained.run / "history.csv").read_text()


def test_a_full_disk_leaves_the_last_checkpoint_and_says_what_to_do(
    cli, trained, tmp_path, monkeypatch
):
    checkpoints = Checkpoints(tmp_path)
    checkpoints.write(Checkpoint(1, {}, [], {}))
    large = Checkpoint(2, {"kernel": np.zeros(10**6)}, [], {})
    monkeypatch.setattr(Run, "train", lambda *_: checkpoints.write(large))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4_000_000, before[1]))
    try:
        error = cli(*trained.args).error
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert error.endswith("Free some space, then run the same command again.")
    assert [path.name for path in tmp_path.iterdir()] == ["step-0000001.npz"]


@pytest.mark.slow
def test_a_run_survives_every_kind_of_stop(cli, trained, tmp_path):
    args = [*with_out(trained, tmp_path), "--checkpoint-every", 70]
    checkpoints = RunFolder(tmp_path).checkpoints

    with training(args, tmp_path, 100) as process:
        process.send_signal(signal.SIGSTOP)
        assert "Another process is training" in cli(*args).error
        process.send_signal(signal.SIGKILL)

    for number in (signal.SIGINT, signal.SIGTERM):
        with training(args, tmp_path, checkpoints.steps()[-1] + 200) as process:
            process.send_signal(number)
            assert process.wait(60) == 128 + number
            assert f"saved at step {checkpoints.steps()[-1]:,}" in process.stderr.read()

    before = checkpoints.steps()
    no_room = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))  # noqa: E731
    done = run_command(*args, preexec_fn=no_room, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("Free some space, then run the same command again.\n")
    assert checkpoints.steps() == before

    # Until it has an export, a run stands for its last good checkpoint.
    assert kt.load(tmp_path).provenance["step"] == before[-1]
    newest = sorted(checkpoints.folder.iterdir())[-1]
    data = bytearray(newest.read_bytes())
    data[20_000] ^= 1
    newest.write_bytes(data)
    with pytest.warns(UserWarning, match=f"damaged checkpoint .*{newest.name}"):
        assert f"Resuming from step {before[-2]:,}" in cli(*args).err

    assert_same_weights(tmp_path, trained.run)
    assert (tmp_path / "history.csv").read_text() == (trained.run / "history.csv").read_text()


@pytest.mark.slow
def test_twenty_kills_at_seeded_moments(trained, tmp_path):
    args, chance = [*with_out(trained, tmp_path), "--checkpoint-every", 1], random.Random(0)
    run = RunFolder(tmp_path)

    def kill_soon_after(happened, within):
        with subprocess.Popen(command_line(*args), stderr=subprocess.DEVNULL) as process:
            while not happened():
                assert process.poll() is None
                time.sleep(0.002)
            time.sleep(chance.uniform(0, within))
            process.kill()
        assert process.returncode == -signal.SIGKILL

    def past(step):
        return lambda: max(run.checkpoints.steps(), default=0) >= step

    kill_soon_after(lambda: True, 3)  # While it starts.
    kill_soon_after(lambda: run.started, 0.01)
    for step in sorted([399, 799, *chance.sample(range(1, 1100), 14)]):  # Two are in validation.
        kill_soon_after(past(step), 0.3)
    kill_soon_after(past(1200), 0.1)  # While it chooses the best weights.
    kill_soon_after(run.exports.exists, 0.3)  # While it exports.
    assert run_command(*args).returncode == 0
    assert_same_weights(tmp_path, trained.run)
    assert [path.name for path in run.exports.iterdir()] == ["1"]


def test_a_finished_run_is_not_trained_or_exported_again(cli, trained):
    result = cli(*trained.args)
    assert (result.code, result.out) == (0, trained.result.out)
    assert [path.name for path in (trained.run / "export").iterdir()] == ["1"]


def test_changes_are_refused_by_name(cli, trained, number_pairs, tmp_path):
    error = cli(*trained.args, "--seed", 7, "--dff", 8).error
    assert "--dff (64 then, 8 now); --seed (0 then, 7 now)" in error
    files = write_pairs(tmp_path, [*number_pairs, ("a dozen", "一打")])
    assert "the text of the corpus's" in cli("train", *files, *trained.args[3:]).error


@pytest.mark.slow
def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(
    cli, trained, tmp_path, monkeypatch, without_xla
):
    def spoil(self, batch, logs=None):
        if self.step == 25:
            self.model.weights[3].assign(self.model.weights[3] * np.nan)

    with monkeypatch.context() as patch:
        patch.setattr(Checkpointer, "on_train_batch_begin", spoil, raising=False)
        args = ["train", *trained.files, *QUICK, "--checkpoint-every", 10]
        error = cli(*args, "--out", tmp_path / "a").error
    assert "not finite at step 26" in error
    assert f"--init {tmp_path / 'a'} to go on from step 20" in error
    more = ["--init", tmp_path / "a", "--steps", 5, "--out", tmp_path / "b"]
    assert cli("train", *trained.files, *more).code == 0

    # A parent is known by its weights, not by its name.
    more[1] = (tmp_path / "a").rename(tmp_path / "moved")
    assert "is finished" in cli("train", *trained.files, *more).err
    RunFolder(more[1]).checkpoints.keep_only({10})
    assert "began differently: --init (weights" in cli("train", *trained.files, *more).error


def test_no_flipped_bit_changes_what_a_checkpoint_holds(tmp_path):
    checkpoints, weights = Checkpoints(tmp_path), np.arange(5000, dtype="float32")
    checkpoints.write(Checkpoint(1, {"kernel": weights}, [], {}))
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for place, bit in itertools.product([*range(220), *range(-400, 0)], (1, 2, 64)):
        data = bytearray(whole)
        data[place] ^= bit
        path.write_bytes(data)
        with warnings.catch_warnings(action="ignore"):
            if found := checkpoints.read(1):
                np.testing.assert_array_equal(found.weights["kernel"], weights)


@pytest.mark.parametrize("size", [0, 1000])
def test_a_damaged_tokenizer_gets_a_message(size, tokenizer, tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(tokenizer.proto[:size])
    with pytest.raises(kt.InputError, match="is damaged"):
        tokenizers_of(RunFolder(tmp_path))


def test_the_average_is_exported_only_if_it_is_better(trained, tmp_path, monkeypatch):
    from keras_transformer.training.runs import validation

    run = RunFolder(shutil.copytree(trained.run, tmp_path / "run"))
    translator, steps = from_checkpoints(run), [400, 800, 1200]
    rows = [{"step": s, "valid_loss": 1, "valid_bleu": 30 + (s == 800)} for s in steps]
    singles = [next(iter(run.checkpoints.read(step).weights.values())) for step in steps]
    for bleu, winners, weights in ((32, steps, np.mean(singles, axis=0)), (29, [800], singles[1])):
        monkeypatch.setattr(validation, "validate", lambda *_, b=bleu: rows[0] | {"valid_bleu": b})
        assert validation.load_best(translator, [], run.checkpoints, rows)["steps"] == winners
        np.testing.assert_array_equal(translator.model.weights[0], weights)
