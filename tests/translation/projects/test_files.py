"""Whole files and trees, through scripted engines."""

import random
import shutil
import subprocess
import zipfile
from collections import Counter

import pytest

import keras_transformer as kt
from keras_transformer.formats.documents import read_document
from keras_transformer.formats.segments import tags_of
from keras_transformer.translation.patterns import with_protected
from keras_transformer.translation.spans import items_of, spans_of, spelled
from scripted import Scripted, Shouter, garbage_engine

PO = 'msgid ""\nmsgstr "Language: de\\n"\n\n#, c-format\nmsgid "Open %s"\nmsgstr ""\n\n'
PO += 'msgid "Close"\nmsgstr ""\n\nmsgid "Wait 5 days"\nmsgstr ""\n'
XLIFF = "<xliff {}><source>Open</source>{}</file></xliff>"
KINDS = ["po", "xliff-1.2", "xliff-2.0", "json", "srt", "vtt", "markdown", "html", "docx"]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def test_the_report_counts_and_names_the_places(tmp_path):
    write(tmp_path, {"a.po": PO})
    model = Scripted(lambda source: ["Warte" if "days" in source else source.upper()], "de")
    report = model.translate_file(tmp_path / "a.po", tmp_path / "b.po", memory={"Close": "Zu"})
    assert str(report) == "Segments: 2 translated, 0 kept, 1 reused, 1 to be checked."
    written = (tmp_path / "b.po").read_text()
    line = written.splitlines().index('msgid "Wait 5 days"') + 1
    place = f'{tmp_path}/b.po, line {line}, "Wait 5 days"'
    assert report.warnings == [f"{place}: The translation lacks the number 5."]
    assert 'msgstr "OPEN %s"' in written and 'msgstr "Zu"' in written


def test_a_tree_keeps_its_shape_and_its_other_files(tmp_path):
    files = {"a.md": "# hi\n", "x/b.pot": PO, "x/c.png": b"\x89PNG", "package.json": '{"a": "b"}'}
    write(tmp_path / "in", files | {".git/d.txt": "no"})
    report = Shouter().translate_file(tmp_path / "in", tmp_path / "out")
    found = {str(x.relative_to(tmp_path / "out")): x for x in (tmp_path / "out").rglob("[!.]*.*")}
    assert (set(found), report.copied) == ({"a.md", "x/b.po", "x/c.png", "package.json"}, 2)
    assert found["a.md"].read_text() == "# HI\n"
    assert found["package.json"].read_text() == files["package.json"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_encodings_and_line_ends(tmp_path, encoding, end):
    text = f"the café is très bon, à côté.{end}{end}  déjà vu{end}"
    write(tmp_path, {"a.txt": text.encode(encoding)})
    Shouter().translate_file(tmp_path / "a.txt", tmp_path / "b.txt")
    has_mark = encoding in ("utf-8-sig", "utf-16")
    assert (tmp_path / "b.txt").read_bytes().decode() == "\ufeff" * has_mark + text.upper()


@pytest.mark.parametrize(
    ("source", "out", "message"),
    [
        ("in/a.txt", "in/a.txt", "being translated"),
        ("in/a.txt", "link.txt", "being translated"),
        ("in/a.txt", "in", "being translated"),
        ("in", "in/de", "a folder outside it"),
        ("in/b.pdf", "out", "cannot be translated"),
        ("none.txt", "out", "does not exist"),
        ("bad", "out", "z.json, line 2"),
    ],
)
def test_nothing_is_written_after_a_mistake(tmp_path, source, out, message):
    write(tmp_path, {"in/a.txt": "hi", "in/b.pdf": "%PDF", "bad/a.txt": "hi", "bad/z.json": "{\n,"})
    (tmp_path / "link.txt").symlink_to("in/a.txt")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(kt.InputError, match=message):
        Shouter().translate_file(tmp_path / source, tmp_path / out)
    assert (sorted(tmp_path.rglob("*")), (tmp_path / "in/a.txt").read_text()) == (before, "hi")


def test_the_memory_is_never_written_over_and_another_language_is_named(tmp_path):
    write(tmp_path, {"fr.po": PO.replace("Language: de", "Language: fr"), "old.tsv": "Close\tZu\n"})
    with pytest.raises(kt.InputError, match="is the glossary or the memory"):
        Shouter().translate_file(
            tmp_path / "fr.po", tmp_path / "old.tsv", memory=tmp_path / "old.tsv", overwrite=True
        )
    report = Shouter().translate_file(tmp_path / "fr.po", f"{tmp_path}/new/")
    assert report.files == [tmp_path / "new/fr.po"] and "it is for fr" in report.warnings[0]


def test_a_failure_halfway_leaves_the_old_file(tmp_path):
    write(tmp_path, {"a.txt": "hi\n\ncrash\n", "b.txt": "old"})
    with pytest.raises(MemoryError):
        Shouter().translate_file(tmp_path / "a.txt", tmp_path / "b.txt", overwrite=True)
    assert [x.read_text() for x in sorted(tmp_path.iterdir())] == ["hi\n\ncrash\n", "old"]


def content(path):
    if path.suffix != ".docx":
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("kind", KINDS)
def test_an_engine_that_changes_nothing_changes_no_real_file(shared_data, tmp_path, kind):
    """A catalogue gains targets, which are then its sources."""
    for path in sorted((shared_data / "documents" / kind).iterdir()):
        lang = "zh" if ".zh." in path.name else "en"
        document, out = read_document(path, lang), tmp_path / path.name
        report = Scripted(lambda x: [x], lang, lang).translate_file(path, out)
        (tmp_path / f"same{path.suffix}").write_bytes(
            document.write([segment.pieces for segment in document.segments])
        )
        assert content(out) == content(tmp_path / f"same{path.suffix}"), path
        assert report.to_check == 0, path


@pytest.mark.parametrize("kind", KINDS)
def test_garbage_gives_valid_files_with_every_span(shared_data, tmp_path, kind):
    for path in sorted((shared_data / "documents" / kind).glob("*.en.*")):
        model, out = garbage_engine(random.Random(0)), tmp_path / path.name
        document = read_document(path, "de")
        sources = [segment.pieces for segment in document.segments]
        found = [each.pieces for each in model.segments(sources, model.read_resources(None, None))]
        for source, translation in zip(sources, found, strict=True):
            assert Counter(tags_of(source)) == Counter(tags_of(translation))
            for span in spans_of(with_protected(items_of(source))):
                assert span.code in spelled(translation)
        out.write_bytes(document.write(found))
        read_document(out, "de")
        if kind == "po" and shutil.which("msgfmt"):
            subprocess.run(
                ["msgfmt", "--check", "--use-fuzzy", "-o", out.with_suffix(".mo"), out],
                check=True,
                capture_output=True,
            )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.po", PO),
        (
            "a.xlf",
            XLIFF.format(
                'version="1.2"><file source-language="en"><body><trans-unit id="1"',
                "</trans-unit></body>",
            ),
        ),
        (
            "b.xlf",
            XLIFF.format(
                'version="2.0" srcLang="en"><file id="f"><unit id="1"><segment', "</segment></unit>"
            ),
        ),
    ],
    ids=["PO", "XLIFF 1.2", "XLIFF 2.0"],
)
def test_unreviewed_output_is_not_taken_for_a_corpus(tmp_path, name, text):
    write(tmp_path, {name: text})
    assert Shouter().translate_file(tmp_path / name, tmp_path / "out" / name).translated
    with pytest.raises(kt.InputError, match="no pair has text on both sides"):
        kt.read_corpus(tmp_path / "out" / name)
