import threading

import pytest
import tensorflow as tf

import keras_transformer as kt
from keras_transformer import process
from keras_transformer.decoding import graph_engine
from keras_transformer.decoding.graph_engine import AFTER, SingleSentences


def finish_compiling():
    for thread in threading.enumerate():
        if thread.name == "xla":
            thread.join()


def test_a_length_is_compiled_once_it_keeps_coming_and_nobody_waits_for_that():
    may_finish, compiled = threading.Event(), []
    single = SingleSentences(lambda text: compiled.append((text, may_finish.wait())), len)
    for batch in (["a" * 15], ["a" * 64], ["a", "b"]):
        assert not any(single.is_compiled_for(batch) for _ in range(2 * AFTER))
    may_finish.set()
    finish_compiling()
    assert compiled == [("a" * 15, True)]
    assert [single.is_compiled_for(["b" * n]) for n in (1, 15, 16)] == [True, True, False]


def test_what_xla_refuses_stays_with_the_plain_graph():
    def refuse(text):
        raise tf.errors.InvalidArgumentError(None, None, "No kernel.")

    single = SingleSentences(refuse, len)
    for _ in range(AFTER + 1):
        assert not single.is_compiled_for(["a"])
        finish_compiling()


def test_a_served_export_answers_the_same_once_it_is_compiled(trained, monkeypatch):
    monkeypatch.setattr(process, "_callers", 3)
    monkeypatch.setattr(graph_engine, "AFTER", 1)
    translator = kt.load(trained.run)
    [[plain]] = translator.alternatives(["forty-seven"])
    finish_compiling()
    monkeypatch.setattr(translator.saved_model, "search", None)
    [[compiled]] = translator.alternatives(["forty-seven"])
    assert compiled == (plain.text, pytest.approx(plain.score, abs=1e-4), False)
