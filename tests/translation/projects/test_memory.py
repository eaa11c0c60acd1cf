"""A translation memory matches context first, and gives approved translations back as they were."""

import json
import shutil
import subprocess

import polib
import pytest

from projects import Model
from scripted import Scripted

HEADER = 'msgid ""\nmsgstr "Language: de\\nPlural-Forms: nplurals=2; plural=(n != 1);\\n"\n\n'
OLD = r"""# Approved by legal
msgctxt "verb"
msgid "Open"
msgstr "Öffnen"

msgctxt "status"
msgid "Open"
msgstr "Geöffnet"

#, c-format
msgid "%d sheep"
msgid_plural "%d sheep"
msgstr[0] "%d Schaf"
msgstr[1] "%d Schafe"

msgid "Line one\nLine two\n"
msgstr "Zeile\neins und zwei\n"

msgid "Name: "
msgstr "Name : "
"""
XLIFF = (
    '<xliff version="1.2"><file original="{}" source-language="en" target-language="de"><body>{}'
    "</body></file></xliff>"
)


@pytest.fixture
def translate(tmp_path):
    def run(name, text, memory):
        for each, content in {name: text, **memory}.items():
            (tmp_path / each).write_text(content)
        files = [tmp_path / each for each in memory]
        report = Model().translate_file(tmp_path / name, tmp_path / "out" / name, memory=files)
        return report, (tmp_path / "out" / name).read_text()

    return run


def template(catalogue):
    for entry in (catalogue := polib.pofile(catalogue)):
        entry.msgstr, entry.tcomment, entry.fuzzy = "", "", False
        entry.msgstr_plural = dict.fromkeys(entry.msgstr_plural, "")
    return str(catalogue)


def test_approved_entries_come_back_exactly(translate):
    report, text = translate("a.po", template(OLD), {"old.po": HEADER + OLD})
    assert text.endswith(OLD.replace('"Line one\\n', '""\n"Line one\\n"\n"'))
    assert (report.reused, report.translated, report.to_check) == (6, 0, 0)
    assert "fuzzy" not in text and "Language: de" in text


def test_by_text_alone_it_is_a_draft_and_translations_that_disagree_are_listed(translate):
    new = 'msgctxt "tab"\nmsgid "Open"\nmsgstr ""\n\nmsgctxt "x"\nmsgid "Name: "\nmsgstr ""\n'
    report, text = translate("a.po", new, {"old.po": HEADER + OLD})
    assert [(x.msgstr, x.fuzzy) for x in polib.pofile(text)] == [
        ("Geöffnet", True),
        ("Name : ", True),
    ]
    [warning] = report.warnings
    assert '"Open"' in warning and "Öffnen" in warning and report.to_check == 1


@pytest.mark.parametrize(
    "old", ['#, fuzzy\nmsgid "Drop %s"\nmsgstr "Lade %s"\n', 'msgid "Drop %s"\nmsgstr "Weg"\n']
)
def test_a_draft_or_one_that_lacks_a_placeholder_is_not_used(translate, old):
    _, text = translate("a.po", template(old), {"old.po": f"{HEADER}{OLD}\n{old}"})
    assert polib.pofile(text)[0].msgstr == "DROP %s"


def test_an_xliff_unit_matches_by_its_id(translate):
    unit = '<trans-unit id="{}"><source>Start <x id="1"/>\nOpen\n</source>{}</trans-unit>'.format
    one = '<target state="final">Starte <x id="1"/>\nÖffne</target><note>Checked</note>'
    two = '<target><x id="1"/> an\nOffen</target>'
    old = XLIFF.format("v1", unit("a", one) + unit("b", two))
    report, text = translate(
        "a.xlf", XLIFF.format("v2", unit("b", "") + unit("a", "")), {"old.xlf": old}
    )
    assert (text, report.reused) == (XLIFF.format("v2", unit("b", two) + unit("a", one)), 2)


def test_two_message_files_are_a_memory(translate):
    plural = "{n, plural, one {# file} other {# files}}"
    english = {"verb": "Open", "status": "Open", "count": plural}
    german = {"status": "Geöffnet", "verb": "Öffnen", "count": "{n, plural, other {# Dateien}}"}
    memory = {"en.json": json.dumps(english), "de.json": json.dumps(german)}
    _, text = translate("new.json", json.dumps(english | {"new": "Hello."}), memory)
    assert json.loads(text) == german | {"new": "HELLO."}


def test_a_memory_that_is_given_later_replaces_drafts_and_outlasts_the_model(translate, tmp_path):
    translate("a.po", template(OLD), {})
    report, text = translate("a.po", template(OLD), {"old.po": HEADER + OLD})
    assert report.reused == 6 and "fuzzy" not in text
    assert Model(" NEU").translate_file(tmp_path / "a.po", tmp_path / "out/a.po").kept == 6
    assert (tmp_path / "out/a.po").read_text() == text


def test_real_catalogues_compile_to_what_their_memories_do(shared_data, tmp_path):
    if not shutil.which("msgfmt"):
        pytest.skip("needs msgfmt, from gettext")
    for path in sorted((shared_data / "documents/po").glob("*.zh.po")):
        [source] = path.parent.glob(path.name.replace(".zh.po", ".en.*"))
        model = Scripted(lambda text: [text], "zh")
        model.translate_file(source, out := tmp_path / path.name, memory=path)
        subprocess.run(
            ["msgfmt", "--check", "-o", tmp_path / "a.mo", out], check=True, capture_output=True
        )
        ours, theirs, wanted = (
            {(x.msgctxt, x.msgid): (x.msgstr, x.msgstr_plural) for x in entries}
            for entries in (
                polib.mofile(str(tmp_path / "a.mo")),
                polib.pofile(str(path)).translated_entries(),
                polib.pofile(str(source)),
            )
        )
        assert ours and ours == {key: value for key, value in theirs.items() if key in wanted}, path
