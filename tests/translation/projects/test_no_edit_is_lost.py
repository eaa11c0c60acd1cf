"""People correct, change the source and run again, and a run may stop anywhere."""

import contextlib
import os
import random
import shutil
import string
from pathlib import Path
from unittest import mock

import docx
import pytest

import projects
from keras_transformer.translation.projects import record, run


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(step):
    """From that call of the disk or the model on, nothing more happens, not even tidying up."""
    calls = iter(range(step))

    def mortal(function):
        def call(*args, **kwargs):
            if next(calls, None) is None:
                raise Killed
            return function(*args, **kwargs)

        return call

    places = [(os, "fsync"), (os, "open"), (Path, "replace"), (Path, "unlink")]
    with contextlib.ExitStack() as stack, contextlib.suppress(Killed):
        for owner, name in [*places, (projects.Model, "search")]:
            stack.enter_context(mock.patch.object(owner, name, mortal(getattr(owner, name))))
        yield


class Project:
    def __init__(self, folder, name, seed):
        self.source, self.out = folder / "en" / name, folder / "de" / name
        self.random, self.mark = random.Random(seed), ""
        self.items = [(self.word(), self.sentence()) for _ in range(6)]
        self.corrections = {}  # By key.
        self.ever = set()
        self.drafts = {}  # The key of each translation that any run may have written.

    def word(self):
        return "".join(self.random.choices(string.ascii_lowercase, k=5))

    def sentence(self):
        return " ".join(self.word() for _ in range(5)).capitalize() + "."

    def draft(self, text):
        return text.upper().replace(".", f"{self.mark}.")

    def translate(self):
        projects.write(self.source, self.items)
        self.drafts |= {self.draft(text): key for key, text in self.items}
        return projects.Model(self.mark).translate_file(self.source.parent, self.out.parent)

    def correct(self):
        there = projects.read(self.out) if self.out.exists() else []
        if drafts := [text for text in there if text in self.drafts]:
            old, new = self.random.choice(drafts), f"Für {self.sentence().lower()}"
            projects.correct(self.out, old, new)
            self.corrections[self.drafts[old]] = new
            self.ever.add(new)

    def change_source(self, untouched):
        at, to = (self.random.randrange(len(self.items)) for _ in range(2))
        key, text = self.items[at]
        match self.random.choice(["add", "change", "move", "delete", "model"]):
            case "add":
                self.items.insert(to + 1, (self.word(), self.sentence()))
            case "change" if key in untouched:  # Once a release, so that it is still like itself.
                self.items[at] = key, text[:-3] + self.word()[:2] + "."
                untouched.remove(key)
            case "move":
                self.items.insert(to, self.items.pop(at))
            case "delete" if len(self.items) > 3:
                del self.items[at]
            case "model":
                self.mark = " " + self.word().upper()

    def all_text(self):
        files = [path for path in self.out.parent.rglob(f"*{self.out.suffix}") if path.is_file()]
        if self.out.suffix == ".docx":
            return " ".join(x.text for path in files for x in docx.Document(path).paragraphs)
        return " ".join(
            path.read_text().replace('"\n#~ "', "").replace('"\n"', "") for path in files
        )


@pytest.mark.parametrize("name", projects.WRITERS)
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 4))))
def test_no_edit_is_ever_lost(tmp_path, name, seed):
    project = Project(tmp_path, name, seed)
    chance = project.random
    for _ in range(5):
        untouched = {key for key, _ in project.items}
        for _ in range(chance.randrange(4)):
            project.correct()
        for _ in range(chance.randrange(4)):
            project.change_source(untouched)
        for _ in range(chance.randrange(3)):
            with killed_at(chance.randrange(22)):
                project.translate()
            project.correct()
        report = project.translate()

        assert not report.left
        found, everywhere = projects.read(project.out), project.all_text()
        assert len(found) == len(project.items)
        for (key, text), translation in zip(project.items, found, strict=True):
            if key in project.corrections or translation not in project.ever:
                assert translation == project.corrections.get(key, project.draft(text))
            else:  # A corrected text was deleted, and a new one took its very place.
                owners = {k for k, x in project.corrections.items() if x == translation}
                assert owners.isdisjoint(dict(project.items))
                project.corrections[key] = translation
        assert all(correction in everywhere for correction in project.ever)
        hidden = {path.name for path in project.out.parent.glob(".*")}
        assert hidden <= {record.RECORD, run.BACKUPS}


def test_a_stopped_run_goes_on_inside_a_long_file(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "_AT_ONCE", 2)
    texts = [f"Take **the {word}** door." for word in ("red", "blue", "green", "black", "white")]
    (tmp_path / "en").mkdir()
    (tmp_path / "en/a.md").write_text("First file.\n")
    (tmp_path / "en/b.md").write_text("\n\n".join(texts))
    model = projects.Model()
    write = model.write
    model.write = lambda source: 1 / 0 if "white" in source else write(source)
    with pytest.raises(ZeroDivisionError):
        model.translate_file(tmp_path / "en", tmp_path / "de")
    report = (model := projects.Model()).translate_file(tmp_path / "en", tmp_path / "de")
    assert len(model.seen) == 1 and "white" in model.seen[0]
    assert (report.translated, report.kept) == (5, 1)
    assert (tmp_path / "de/b.md").read_text() == "\n\n".join(texts).upper()
    assert sorted(x.name for x in (tmp_path / "de").iterdir()) == [record.RECORD, "a.md", "b.md"]


def test_the_record_holds_no_text_and_can_move_with_its_folder(tmp_path):
    for name in projects.WRITERS:
        projects.write(tmp_path / "en" / name, [("secretkey", "Confidential words.")])
    projects.Model().translate_file(tmp_path / "en", tmp_path / "de")
    text = (tmp_path / "de" / record.RECORD).read_text().lower()
    assert not any(word in text for word in ("secret", "confidential", "words", tmp_path.name))
    shutil.move(tmp_path / "de", tmp_path / "clone")
    report = (model := projects.Model()).translate_file(tmp_path / "en", tmp_path / "clone")
    assert (report.kept, report.written, model.seen) == (len(projects.WRITERS), [], [])
