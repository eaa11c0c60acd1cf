"""However a batch is split over pieces, devices and machines, the update is the same."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from few_steps import few_steps
from helpers import QUICK, command_line, padded, small_model, write_pairs
from keras_transformer import process
from keras_transformer.exporting.run_folder import RunFolder
from keras_transformer.formats.pairs import Corpus
from keras_transformer.training import MaskedLoss
from keras_transformer.training.runs import devices
from keras_transformer.training.runs.cluster import Cluster
from keras_transformer.training.runs.devices import default_accumulation
from keras_transformer.training.runs.options import Options
from keras_transformer.training.runs.request import make_request

PROGRAM = [sys.executable, str(Path(__file__).parents[2] / "few_steps.py")]


@pytest.fixture(scope="module")
def one_device():
    return few_steps(tf.distribute.get_strategy(), jit_compile=False)


def tf_configs():
    """TF_CONFIG for two workers on free ports of this machine."""
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (a, b)]}
    return [
        json.dumps({"cluster": cluster, "task": {"type": "worker", "index": n}}) for n in (0, 1)
    ]


@contextlib.contextmanager
def workers(*commands):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with contextlib.ExitStack() as stack:
        processes = []
        for command, config in zip(commands, tf_configs(), strict=True):
            process = subprocess.Popen(command, env=os.environ | {"TF_CONFIG": config}, **pipes)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        yield processes


def finish(processes):
    outputs = [process.communicate(timeout=300) for process in processes]
    assert [process.returncode for process in processes] == [0, 0], outputs
    return outputs


def test_accumulated_equals_one_large_batch(one_device):
    np.testing.assert_allclose(few_steps(tf.distribute.get_strategy(), 4), one_device, atol=2e-5)


@pytest.mark.long
@pytest.mark.parametrize("accumulate", ["1", "2"])
def test_two_devices_give_the_update_of_one(one_device, tmp_path, accumulate):
    command = [*PROGRAM, "devices", tmp_path / "found.npy", accumulate]
    subprocess.run(command, check=True, timeout=300)
    np.testing.assert_allclose(np.load(tmp_path / "found.npy"), one_device, atol=2e-5)


@pytest.mark.slow
@pytest.mark.parametrize("accumulate", ["1", "2"])
def test_two_workers_give_the_update_of_one(one_device, tmp_path, accumulate):
    paths = [tmp_path / "0.npy", tmp_path / "1.npy"]
    with workers(*([*PROGRAM, "workers", path, accumulate] for path in paths)) as processes:
        finish(processes)
    for path in paths:
        np.testing.assert_allclose(np.load(path), one_device, atol=2e-5)


@pytest.mark.slow
def test_when_a_worker_is_killed_the_other_says_so_and_both_resume(trained, tmp_path):
    args = ["train", *trained.files, *QUICK, "--steps", 400, "--checkpoint-every", 50, "--out"]
    command, run = command_line(*args, tmp_path), RunFolder(tmp_path)
    with workers(command, command) as (chief, other):
        deadline = time.monotonic() + 200
        while not run.checkpoints.steps():
            assert chief.poll() is None, chief.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.01)
        other.kill()
        error = chief.communicate(timeout=60)[1]
    assert chief.returncode == 1
    assert "Traceback" not in error
    assert "Error: worker 1" in error
    assert "has stopped" in error

    step = run.checkpoints.steps()[-1]
    with workers(command, command) as processes:
        (report, chief_log), (silence, other_log) = finish(processes)
    assert f"Resuming from step {step}" in chief_log
    assert f"Resuming from step {step}" in other_log
    assert "on 2 devices" in chief_log
    assert ("Validation BLEU" in report, silence) == (True, "")
    assert [path.name for path in run.exports.iterdir()] == ["1"]
    assert kt.load(tmp_path).provenance["valid_bleu"] > 50


@pytest.mark.slow
def test_only_the_chief_writes(trained, tmp_path):
    args = ["train", *trained.files, *QUICK, "--minutes", 0.01, "--out"]
    with workers(*(command_line(*args, tmp_path / name) for name in ("chief", "other"))) as both:
        finish(both)
    assert [path.name for path in tmp_path.iterdir()] == ["chief"]


def meet(*requests):
    """What each worker makes of the meeting. A request of None is a worker that never comes."""
    clusters = []
    for request, config in zip(requests, tf_configs(), strict=True):
        with mock.patch.dict(os.environ, TF_CONFIG=config):
            clusters += [Cluster(request, wait_seconds=1)] if request else []
    with ThreadPoolExecutor() as pool:
        meetings = [pool.submit(cluster.__enter__) for cluster in clusters]
    return [str(meeting.exception()) for meeting in meetings]


def request(pairs=(("a", "b"),), **options):
    return make_request(Options(**options), Corpus("name", "format"), pairs, ())


def test_workers_that_differ_are_both_told_how():
    chief, other = meet(request(), request([("a", "c")], seed=5))
    assert chief == other
    assert "--seed (0 on the chief, 5 there); the text of the corpus's training pairs" in chief


def test_a_worker_that_never_arrives_is_named():
    assert "no word from worker 1 (127.0.0.1:" in meet(request(), None)[0]
    assert "no word from worker 0 (127.0.0.1:" in meet(None, request())[0]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("{oops", "Expecting property name"),
        ("[1]", "malformed"),
        ('{"cluster": {"worker": ["a:1"]}}', "lacks 'task'"),
        ('{"cluster": {"worker": ["a:1"]}, "task": {"type": "worker", "index": 1}}', "index 1"),
        ('{"cluster": {"worker": ["a"]}, "task": {"type": "worker", "index": 0}}', "HOST:PORT"),
        ('{"cluster": {"ps": ["a:1"]}, "task": {"type": "ps", "index": 0}}', "it has ps"),
    ],
)
def test_a_malformed_tf_config_gets_a_message(cli, trained, tmp_path, monkeypatch, config, cause):
    monkeypatch.setenv("TF_CONFIG", config)
    assert cause in cli("train", *trained.files, "--out", tmp_path / "run").error
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("dtype", ["mixed_float16", "mixed_bfloat16"])
def test_half_precision_stays_finite_with_a_row_of_nothing_but_padding(dtype):
    inputs, labels = (padded([[4, 5, 3], []]), padded([[2, 6], []])), padded([[6, 3], []])
    results = []
    for model in (small_model(dtype=dtype, tie_embeddings=True), small_model(tie_embeddings=True)):
        with tf.GradientTape() as tape:
            logits = model(inputs)
            loss = MaskedLoss()(labels, logits)
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, model.trainable_weights))
        assert all(np.isfinite(x).all() for x in (logits, *gradients))
        results.append(float(loss))
    assert results[0] != results[1]
    assert results[0] == pytest.approx(results[1], rel=0.03)


@pytest.mark.slow
def test_the_command_trains_in_float16_and_exports_float32(cli, number_pairs, tmp_path):
    pytest.importorskip("tensorboard")
    flags = ["--precision", "mixed_float16", "--accumulate", 2, "--steps", 100, "--tensorboard"]
    files, run = write_pairs(tmp_path, number_pairs), tmp_path / "run"
    assert cli("train", *files, "--out", run, *QUICK, *flags).code == 0
    translator = kt.load(run)
    assert translator.model.compute_dtype == "float32"
    assert translator.provenance["valid_loss"] < 2.5
    (events,) = (run / "tensorboard").iterdir()
    assert b"valid_bleu" in events.read_bytes()


@pytest.mark.parametrize(
    ("flags", "d_model", "precision"),
    [
        ("avx512f avx512_bf16", 512, "mixed_bfloat16"),
        ("avx512f avx512_bf16", 128, "mixed_bfloat16"),
        ("avx512f avx512_bf16", 64, "float32"),
        ("avx512f", 512, "float32"),
    ],
)
def test_a_cpu_uses_bfloat16_only_where_it_pays(flags, d_model, precision, tmp_path, monkeypatch):
    (tmp_path / "cpuinfo").write_text(f"flags : {flags}\n")
    monkeypatch.setattr(devices, "_CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(devices.tf.config, "get_visible_devices", lambda kind: [])
    assert devices.default_precision(d_model) == precision


def test_on_a_cpu_only_a_large_model_gets_small_micro_batches():
    assert default_accumulation(2048, 1, parameters=7_000_000) == 1
    assert default_accumulation(2048, 1, parameters=44_000_000) == 4
    assert default_accumulation(2048, 2, parameters=77_000_000, lora=True) == 4


def test_memory_is_given_back_only_until_the_first_step_is_done(monkeypatch):
    trimmed = threading.Event()
    monkeypatch.setattr(process, "_trim", trimmed.set)
    with process.giving_back_memory() as stop:
        *_, thread = (each for each in threading.enumerate() if each.name == "trim")
        assert trimmed.wait(30)
        stop()
        thread.join(30)
        assert not thread.is_alive()
