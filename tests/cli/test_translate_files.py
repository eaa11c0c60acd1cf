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
    monkeypatch.setattr(command, "load_route", lambda *_, **__: model)
    monkeypatch.setattr(command, "one_batch_on_each_core", lambda: None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.md").write_text("# Acme door\n\nHello.\n\nTake the **big** one.\n")
    return lambda *args: cli("translate", *args)


def test_a_file_with_a_glossary_and_a_memory(translate, tmp_path):
    (tmp_path / "terms.csv").write_text("Acme,\ndoor,Tür\n")
    (tmp_path / "old.de").write_text("Hallo.\n")
    (tmp_path / "old.en").write_text("Hello.\n")
    resources = ["--glossary", "terms.csv", "--memory", "old.de", "--memory", "old.en"]
    result = translate("--file", "a.md", "--out", "de/a.md", *resources)
    assert (tmp_path / "de/a.md").read_text() == "# Acme Tür\n\nHallo.\n\nTAKE THE **BIG** ONE.\n"
    assert result.err.endswith("Segments: 2 translated, 0 kept, 1 reused, 0 to be checked.\n")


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


def test_with_nothing_changed_no_model_is_loaded(translate, tmp_path, monkeypatch):
    assert "Wrote b.md" in translate("--file", "a.md", "--out", "b.md").err
    (tmp_path / "b.md").write_text((tmp_path / "b.md").read_text().replace("HELLO", "Hallo"))
    before = {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.iterdir())}
    monkeypatch.setattr(sys.modules["keras_transformer.cli.translate"], "load_route", None)
    result = translate("--file", "a.md", "--out", "b.md", "--json")
    assert "b.md is up to date. Segments: 0 translated, 3 kept" in result.err
    assert json.loads(result.out)["kept"] == 3
    assert {path: path.stat().st_mtime_ns for path in before} == before


def test_another_model_translates_again_and_a_copy_of_the_same_one_does_not(translate, tmp_path):
    for name, weights in (("one", "1"), ("same", "1"), ("other", "2")):
        (tmp_path / name / "1").mkdir(parents=True)
        (tmp_path / name / "1/saved_model.pb").write_text(weights)
    for name, count in (("one", 3), ("same", 0), ("other", 3)):
        result = translate("--file", "a.md", "--out", "b.md", "--model", name)
        assert f"Segments: {count} translated" in result.err


def test_a_file_that_we_did_not_write_needs_overwrite(translate, tmp_path):
    (tmp_path / "b.md").write_text("Meine Arbeit")
    assert "--overwrite" in translate("--file", "a.md", "--out", "b.md").error
    assert (tmp_path / "b.md").read_text() == "Meine Arbeit"
    assert translate("--file", "a.md", "--out", "b.md", "--overwrite").code == 0
    assert "HELLO" in (tmp_path / "b.md").read_text()


def test_the_summary_says_why_nothing_was_translated_and_names_other_files(translate, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.po").write_text('msgid "Yes"\nmsgstr "Ja"\n')
    for name in ("manual.pdf", *(f"{n}.png" for n in range(7))):
        (tmp_path / "in" / name).write_text("binary")
    said = translate("--file", "in", "--out", "de").err
    assert "Every entry already has a translation" in said
    assert "in/4.png and 2 more .png files, in/manual.pdf" in said
    assert "standard input" not in translate("--file", "in/manual.pdf", "--out", "b.pdf").error
