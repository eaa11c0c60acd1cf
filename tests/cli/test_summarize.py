"""`summarize` and `answer`, over a scripted model."""

import json
import sys

import pytest

from scripted import Reader

TEXT = "Café one.\n" + "Nothing happened here.\n" * 50 + "Ask ADA about it.\n"


@pytest.fixture
def read(cli, monkeypatch):
    def opened(place, prefix, task, engine, quickest):
        return Reader().for_task(task)

    monkeypatch.setattr(sys.modules["keras_transformer.cli.summarize"], "opened", opened)
    return lambda *args: cli(*args, "--model", "hf:any/name")


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]
)
def test_a_file_however_it_was_saved(read, tmp_path, encoding, newline):
    (path := tmp_path / "notes.txt").write_text(TEXT, encoding, newline=newline)
    summary = read("summarize", "--file", path)
    assert (summary.out, "overlapping windows" in summary.err) == ("ADA\n", True)
    answer = read("answer", "who?", "--file", path)
    assert (answer.out, "Line 52: " in answer.err, "[ADA] about" in answer.err) == ("ADA\n", 1, 1)
    found = json.loads(read("answer", "who?", "--file", path, "--json").out)
    assert (found["answer"], found["start"], found["line"]) == ("ADA", TEXT.index("ADA"), 52)


def test_mistakes(cli, read, tmp_path):
    assert "These can summarize: hf:google-t5/t5-small" in cli("summarize", "a").error
    assert "give --file" in read("summarize", __file__).error
    assert "not both" in read("summarize", "a", "--file", __file__).error
    assert "does not exist" in read("answer", "who?", "--file", tmp_path / "no.txt").error
    (tmp_path / "blank.txt").write_text("")
    assert "blank" in read("summarize", "--file", tmp_path / "blank.txt").error
    (tmp_path / "a.pdf").write_bytes(bytes(range(256)) * 9)
    assert "does not look like text" in read("summarize", "--file", tmp_path / "a.pdf").error
