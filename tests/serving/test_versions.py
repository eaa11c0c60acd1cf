import shutil

import pytest

from keras_transformer.cli.serve import load_to_serve
from keras_transformer.errors import InputError
from keras_transformer.serving import watcher
from keras_transformer.serving.watcher import VersionWatcher


def test_a_switch_and_a_roll_back_leave_open_requests_their_version(served, tmp_path):
    old = served.start("hold")
    served.wait_for("open_sentences", 1)
    served.publish(10, " ten")
    served.wait_for("model_version", 10)
    assert served.predict("a") == ["A ten"]
    assert served.ask("/v1/models/translator/versions/1")[0] == 404
    served.gate.release()
    assert served.finish(old) == ["HOLD"]
    shutil.rmtree(tmp_path / "10")
    served.wait_for("model_version", 1)
    assert served.predict("a") == ["A"]


def test_a_broken_version_is_skipped_until_it_changes(served, tmp_path, caplog):
    served.publish(3, "torn")
    served.wait_for("broken_versions", 1)
    served.publish(2, " two")
    served.wait_for("model_version", 2)
    assert served.loads == ["", "torn", " two"]
    assert caplog.text.count("Skipping version 3") == 1
    (tmp_path / "mended").write_text(" three")
    (tmp_path / "mended").replace(tmp_path / "3/mark")
    served.wait_for("model_version", 3)
    assert (served.predict("a"), served.metric("broken_versions")) == (["A three"], 0)


def read_mark(folder):
    return (folder / "mark").read_text(), {}


def write_mark(folder, mark):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "mark").write_text(mark)


def test_a_run_goes_from_its_checkpoint_to_its_exports_and_outlives_them(tmp_path):
    write_mark(tmp_path, "checkpoint")
    (tmp_path / "run.json").touch()
    versions = VersionWatcher(tmp_path, read_mark)
    assert (versions.current.number, versions.current.translator) == (0, "checkpoint")
    for mark in ("first", "written over"):
        write_mark(tmp_path / "export/1", mark)
        versions.refresh()
        assert (versions.current.number, versions.current.translator) == (1, mark)
    shutil.rmtree(tmp_path / "export")
    versions.refresh()
    assert versions.current.translator == "written over"


@pytest.mark.parametrize(("name", "number"), [("7", 7), ("mine", 1)])
@pytest.mark.parametrize("file", ["saved_model.pb", "model.bin"])
def test_one_export_takes_its_folders_number(tmp_path, name, number, file):
    write_mark(tmp_path / name, "only")
    (tmp_path / name / file).touch()
    assert VersionWatcher(tmp_path / name, read_mark).current.number == number


def test_memory_is_swept_once_when_the_old_version_is_let_go(tmp_path, monkeypatch):
    sweeps = []
    monkeypatch.setattr(watcher, "settle_memory", lambda: sweeps.append(True))
    write_mark(tmp_path / "1", "old")
    versions = VersionWatcher(tmp_path, read_mark)
    open_requests = [versions.current]
    write_mark(tmp_path / "2", "new")
    for wanted in (0, 1):
        for _ in range(3):
            versions.refresh()
        assert len(sweeps) == wanted
        open_requests.clear()


def test_starting_needs_one_version_that_loads(tmp_path):
    with pytest.raises(InputError, match="holds no model"):
        VersionWatcher(tmp_path, load_to_serve)
    (tmp_path / "2").mkdir()
    with pytest.raises(InputError, match=r"No version in .* loads"):
        VersionWatcher(tmp_path, load_to_serve)
    write_mark(tmp_path / "1", "good")
    assert VersionWatcher(tmp_path, read_mark).current.translator == "good"
