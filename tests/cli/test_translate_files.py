"""`translate` with files, glossaries and memories, over a scripted model."""

import json
import sys

import pytest

from scripted import Scripted


@pytest.fixture
def translate(cli, monkeypatch, tmp_path):
    model = Scripted(lambda source: [source.upper()], "de")
    command = sys.modules["keras_transformer.cli.translate"]
    monkeypatch.setattr(command, "opened", lambda *_: model)
    monkeypatch.setattr(command, "one_batch_on_each_core", lambda: None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.md").write_text("# Acme door\n\nHello.\n\nTake the **big** one.\n")
    return lambda *args: cli("translate", *args)


def test_a_file_with_a_glossary_and_a_memory(translate, tmp_path):
    (tmp_path / "terms.csv").write_text("Acme,\ndoor,Tür\n")
    (tmp_path / "old.de").write_text("Hallo.\n")
    (tmp_path / "old.en").write_text("Hello.\n")
    aids = ["--glossary", "terms.csv", "--memory", "old.de", "--memory", "old.en"]
    result = translate("--file", "a.md", "--out", "de/a.md", *aids)
    assert (tmp_path / "de/a.md").read_text() == "# Acme Tür\n\nHallo.\n\nTAKE THE **BIG** ONE.\n"
    assert result.err.endswith("Segments: 2 translated, 1 reused, 0 to be checked.\n")


def test_warnings_are_in_the_json_and_on_standard_error(translate):
    result = translate("fine", "<b>x</b> " * 40, "--json")
    none, [warning] = (json.loads(line)["warnings"] for line in result.out.splitlines())
    assert none == []
    assert f"Warning: text 2: {warning}" in result.err and "piece by piece" in warning


def test_mistakes(translate):
    assert "give --file a.md --out OUT" in translate("a.md").err
    assert "with --out OUT" in translate("--file", "a.md").error
    assert "being translated" in translate("--file", "a.md", "--out", "./a.md").error
    assert "no.csv does not exist" in translate("hi", "--glossary", "no.csv").error
