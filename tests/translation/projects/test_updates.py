"""A second run of `translate_file`, after particular edits."""

import io
import json
import random
import re
import threading
import zipfile

import docx
import polib
import pytest
from lxml import etree
from PIL import Image

import keras_transformer as kt
import projects
from keras_transformer.formats.documents import as_prose, format_of, read_document
from keras_transformer.formats.segments import text_of
from keras_transformer.translation.projects.record import RECORD
from keras_transformer.translation.projects.run import BACKUPS
from projects import Model

ITEMS = [("open", "Open the door."), ("close", "Shut every window."), ("wait", "Please wait here.")]


class Files:
    def __init__(self, folder, name):
        self.source, self.out = folder / "en" / name, folder / "de" / name
        self.source.parent.mkdir(exist_ok=True)

    def run(self, text=None, mark="", **options):
        if text is not None:
            self.source.write_text(text)
        self.model = Model(mark)
        return self.model.translate_file(self.source, self.out, **options)

    def edit(self, old, new):
        assert old in self.text
        self.out.write_text(self.text.replace(old, new, 1))

    @property
    def text(self):
        return self.out.read_text()


@pytest.fixture
def files(tmp_path):
    return lambda name: Files(tmp_path, name)


@pytest.mark.parametrize("name", projects.WRITERS)
def test_only_new_text_is_translated_and_a_corrected_one_that_changed_is_listed(files, name):
    each = files(name)
    projects.write(each.source, ITEMS)
    each.run()
    projects.correct(each.out, "SHUT EVERY WINDOW.", "Fenster zu.")
    projects.write(each.source, [ITEMS[0], ("close", "Shut every big window."), ("go", "Go home.")])
    report = each.run()
    assert projects.read(each.out) == ["OPEN THE DOOR.", "Fenster zu.", "GO HOME."]
    assert each.model.seen == ["Go home."]
    assert (report.translated, report.kept, report.reused, report.to_check) == (1, 2, 0, 1)
    [warning] = report.warnings
    assert warning.startswith(str(each.out)) and '"Shut every big window."' in warning
    if line := re.search(r", line (\d+)", warning):
        assert re.search("Fenster|big|<trans-unit", each.text.splitlines()[int(line[1]) - 1])
    assert not each.run().written


@pytest.mark.parametrize("name", ["a.po", "a.xlf", "a.json", "a.md", "a.docx"])
@pytest.mark.parametrize("change", [{"mark": " NEU"}, {"glossary": {"door": "Tor"}}])
def test_another_model_or_glossary_redoes_only_the_drafts(files, name, change):
    each = files(name)
    projects.write(each.source, ITEMS)
    each.run()
    projects.correct(each.out, "SHUT EVERY WINDOW.", "Fenster zu.")
    report = each.run(**change)
    first, second, _ = projects.read(each.out)
    assert first in ("OPEN THE DOOR NEU.", "OPEN THE TOR.", "OPEN THE Tor.")
    assert (second, report.translated, report.kept) == ("Fenster zu.", 2, 1)


def test_a_po_entry_keeps_its_approval_and_comments_and_gets_the_new_references(files):
    each = files("a.po")
    each.run('#: a.py:1\nmsgid "Open"\nmsgstr ""\n\nmsgid "Save the file"\nmsgstr ""\n')
    catalogue = polib.pofile(each.text)
    catalogue.metadata["Last-Translator"] = "A translator"
    for entry in catalogue:
        entry.fuzzy, entry.tcomment = False, "Agreed with legal"
    catalogue.save(each.out)
    each.run('#: b.py:7\nmsgid "Open"\nmsgstr ""\n\nmsgid "Save the files"\nmsgstr ""\n', " NEU")
    same, changed = catalogue = polib.pofile(each.text)
    assert catalogue.metadata["Last-Translator"] == "A translator"
    assert (same.fuzzy, same.tcomment, same.occurrences) == (
        False,
        "Agreed with legal",
        [("b.py", "7")],
    )
    assert (changed.fuzzy, changed.previous_msgid) == (True, "Save the file")


def test_a_po_entry_whose_source_goes_is_obsolete_until_it_comes_back(files):
    each = files("a.po")
    projects.write(each.source, ITEMS)
    each.run()
    projects.correct(each.out, "OPEN THE DOOR.", "Tür auf.")
    for items in (ITEMS[1:], ITEMS[2:]):
        projects.write(each.source, items)
        each.run()
        assert [x.msgstr for x in polib.pofile(each.text).obsolete_entries()] == ["Tür auf."]
    projects.write(each.source, ITEMS)
    each.run()
    entry = polib.pofile(each.text)[0]
    assert (entry.msgstr, entry.fuzzy, "#~" in each.text) == ("Tür auf.", False, False)


@pytest.mark.parametrize(
    ("name", "draft", "approved"),
    [
        (
            "a.xlf",
            '"needs-review-translation" state-qualifier="mt-suggestion">OPEN THE DOOR.</target>',
            '"final">OPEN THE DOOR.</target><note from="reviewer">Fine</note>',
        ),
        (
            "b.xlf",
            '<segment state="translated" subState="mt:needs-review">',
            '<notes><note>Fine</note></notes><segment state="final">',
        ),
    ],
)
def test_an_xliff_unit_keeps_its_state_and_notes(files, name, draft, approved):
    each = files(name)
    projects.write(each.source, ITEMS)
    each.run()
    each.edit(draft, approved)
    for items, state in (([("new", "Hello."), *ITEMS], 1), ([("open", "Open the doors.")], 0)):
        projects.write(each.source, items)
        assert each.run(mark=" NEU").to_check == 1 - state
        assert "OPEN THE DOOR." in projects.read(each.out) and each.text.count(">Fine</note>") == 1
        assert each.text.count('state="final"') == state


def test_json_keeps_added_keys_blanks_and_numbers(files):
    each = files("a.json")
    each.run('{"a": {"file_other": "Files.", "th": "th"}, "width": 1}')
    each.out.write_text(
        '{"a": {"file_few": "Pliki", "file_other": "FILES.", "th": ""}, "width": 2}'
    )
    each.run('{"a": {"file_other": "Files.", "th": "th", "b": "New."}, "width": 1}')
    assert json.loads(each.text) == {
        "a": {"file_few": "Pliki", "file_other": "FILES.", "th": "", "b": "NEW."},
        "width": 2,
    }


PAGE = (
    "---\ntitle: Doors\n---\n\n# Open it\n\nFirst [step](a.md).\n\n```\n# code\n```\n\nLast step.\n"
)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("title: DOORS", "title: Türen"),
        ("title: DOORS", "title: DOORS\ndraft: true"),
        ("# code", "# Programm"),
        ("FIRST [STEP](a.md).", "*Erster*\n[Schritt](de/a.md)."),
        ("FIRST [STEP](a.md).", "Erstens.\n\nEin Schritt."),
        ("# OPEN IT\n\nFIRST [STEP](a.md).", "Beides in einem."),
        ("FIRST [STEP](a.md).\n\n", ""),
        ("```\n\nLAST", "```\n\nAnmerkung der Übersetzerin.\n\nLAST"),
    ],
)
def test_any_edit_of_a_page_stays_as_it_was_typed(files, old, new):
    each = files("a.md")
    each.run(PAGE)
    each.edit(old, new)
    expected = each.text
    for number in ("One", "Two"):
        report = each.run(each.source.read_text() + f"\n{number} more.\n")
        expected += f"\n{number.upper()} MORE.\n"
        assert (each.text, report.warnings) == (expected, [])


def test_a_corrected_heading_and_title_stay_and_links_follow_the_source(files):
    each, page = files("a.md"), "---\ntitle: {}\n---\n\n## {}\n\n{}\n".format
    each.run(page("Doors.", "Open it.", "Go."), " NEU")
    anchor = '<a id="open-it"></a>'
    assert each.text == page("DOORS NEU.", f"OPEN IT NEU.{anchor}", "GO NEU.")
    each.edit("DOORS NEU.", "Türen")
    each.edit("OPEN IT NEU.", "Öffnen")
    assert not each.run(page("Doors.", "Open it.", "Run."), " NEU").warnings
    assert each.text == page("Türen", f"Öffnen{anchor}", "RUN NEU.")
    assert each.run(page("Doors.", "Open it now.", "Run."), " NEU").to_check == 1
    assert each.text == page("Türen", f'Öffnen{anchor}<a id="open-it-now"></a>', "RUN NEU.")


def test_an_added_paragraph_is_listed_if_the_source_grows_just_there(files):
    each = files("a.md")
    each.run("One.\n")
    each.edit("ONE.", "ONE.\n\nZwei.")
    [warning] = each.run("One.\n\nTwo.\n").warnings
    assert sorted(each.text.split()) == ["ONE.", "TWO.", "Zwei."] and "Check its place" in warning


def test_a_page_that_cannot_be_matched_is_left_and_named(files):
    each = files("a.md")
    each.run("One.\n\nTwo.\n\nThree.\n")
    each.edit("ONE.\n\nTWO.", "Eins und zwei.")
    before = each.text
    report = each.run("One.\n\nAnd a half.\n\nTwo.\n\nThree.\n")
    assert (each.text, report.left) == (before, [each.out])
    assert "is not updated" in report.warnings[0]


def test_a_correction_whose_source_is_deleted_is_saved(files):
    each = files("a.md")
    each.run("One.\n\nTwo.\n")
    each.edit("ONE.", "Eins.")
    [warning] = each.run("Two.\n").warnings
    backup = each.out.parent / BACKUPS / "a.1.md"
    assert (each.text, backup.read_text()) == ("TWO.\n", "Eins.\n\nTWO.\n")
    assert str(backup) in warning and '"Eins."' in warning


def test_a_retimed_cue_and_a_sentence_over_two_cues_stay(files):
    each, cue = files("a.srt"), "{0}\n00:00:0{1},000 --> 00:00:0{2},000\n{3}\n\n".format
    each.run(cue(1, 3, 4, "We went down") + cue(2, 4, 5, "to the sea."))
    each.edit("00:00:05,000", "00:00:06,500")
    each.edit("WE WENT", "Wir gingen")
    before = each.text
    each.run(
        cue(1, 0, 1, "Hello.") + cue(2, 3, 4, "We went down") + cue(3, 4, 5, "to the sea."), " X"
    )
    renumbered = before.replace("\n2\n", "\n3\n").replace("1\n", "2\n", 1)
    assert each.text == cue(1, 0, 1, "HELLO X.") + renumbered


def test_line_ends_that_git_converts_are_no_edit(files):
    each = files("a.md")
    each.run("One\nline.\n\nTwo.\n")
    each.out.write_bytes(each.out.read_bytes().replace(b"\n", b"\r\n"))
    assert each.run("One\nline.\n\nThree.\n").warnings == []
    assert each.out.read_bytes() == b"ONE LINE.\n\nTHREE.\n"


def word_file(path, *links):
    document = docx.Document()
    for address in links:
        paragraph = document.add_paragraph("See ")
        link = etree.SubElement(paragraph._p, docx.oxml.ns.qn("w:hyperlink"))
        kind = docx.opc.constants.RELATIONSHIP_TYPE.HYPERLINK
        link.set(docx.oxml.ns.qn("r:id"), document.part.relate_to(address, kind, True))
        link.append(paragraph.add_run(address[8:-4])._r)
    document.save(path)


def test_a_corrected_word_paragraph_keeps_its_formatting_and_its_own_link(files):
    each = files("a.docx")
    word_file(each.source, "https://beta.org")
    each.run()
    document = docx.Document(each.out)
    run = document.paragraphs[0].runs[0]
    run.text, run.bold = "Siehe ", True
    document.save(each.out)
    word_file(each.source, "https://alpha.org", "https://beta.org")
    each.run()
    first, second = docx.Document(each.out).paragraphs
    assert (first.text, second.text, second.runs[0].bold) == ("SEE ALPHA", "Siehe BETA", True)
    assert second.hyperlinks[0].address == "https://beta.org"


def test_a_word_file_whose_layout_was_changed_is_saved(files):
    each = files("a.docx")
    projects.write(each.source, ITEMS)
    each.run()
    document = docx.Document(each.out)
    document.styles["Normal"].font.name = "SimSun"
    document.save(each.out)
    projects.write(each.source, ITEMS[:2])
    assert "layout or styles" in each.run().warnings[0]
    assert (
        docx.Document(each.out.parent / BACKUPS / "a.1.docx").styles["Normal"].font.name == "SimSun"
    )


@pytest.mark.parametrize("edit", ["picture", "paragraph", "comment"])
def test_a_word_file_with_edits_that_cannot_be_carried_is_left(files, edit):
    each = files("a.docx")
    projects.write(each.source, ITEMS)
    each.run()
    document = docx.Document(each.out)
    if edit == "picture":
        Image.new("L", (2, 2)).save(picture := io.BytesIO(), "png")
        document.add_picture(picture)
    elif edit == "paragraph":
        document.add_paragraph("Anmerkung.")
    else:
        document.add_comment(document.paragraphs[0].runs, "Prüfen")
    document.save(each.out)
    before = each.out.read_bytes()
    projects.write(each.source, [*ITEMS, ("go", "Go.")])
    assert (each.run().left, each.out.read_bytes()) == ([each.out], before)


DAMAGE = [
    lambda text: "",
    lambda text: text[: len(text) // 2],
    lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> theirs\n",
    lambda text: text.replace('"segments": "', '"segments": "x'),
    lambda text: '{"format_version": 1, "files": {"a.md": 7, "a.po": []}}',
]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["a.po", "a.xlf", "a.json", "a.md"])
def test_a_damaged_record_counts_as_none(files, damage, name):
    each = files(name)
    projects.write(each.source, ITEMS[:2])
    each.run()
    projects.correct(each.out, "OPEN THE DOOR.", "Tür auf.")
    (path := each.out.with_name(RECORD)).write_text(damage(path.read_text()))
    projects.write(each.source, ITEMS)
    if name == "a.md":
        with pytest.raises(kt.InputError, match="--overwrite"):
            each.run()
    else:
        assert "damaged" in each.run().warnings[0] and each.model.seen == ["Please wait here."]
    assert projects.read(each.out)[:2] == ["Tür auf.", "SHUT EVERY WINDOW."]


def test_a_record_of_a_later_version_is_refused(files):
    each = files("a.md")
    each.run("One.")
    each.out.with_name(RECORD).write_text('{"format_version": 2, "files": {}}')
    with pytest.raises(kt.InputError, match="Upgrade"):
        each.run("Two.")


@pytest.mark.parametrize(
    ("name", "there"),
    [("a.md", ""), ("a.json", '{"a": "Yes."}'), ("a.json", '{"a": ""}'), ("a.json", "{}")],
)
def test_an_empty_file_or_a_copy_is_filled(files, name, there):
    each = files(name)
    each.out.parent.mkdir()
    each.out.write_text(there)
    assert each.run('{"a": "Yes."}').translated == 1 and "YES." in each.text


@pytest.mark.parametrize(
    "there", ['msgid ""\nmsgstr "Language: fr\\n"\n\nmsgid "Yes"\nmsgstr "Oui"\n', "My notes"]
)
def test_a_catalogue_in_another_language_or_a_broken_one_is_refused(files, there):
    each = files("a.po")
    each.out.parent.mkdir()
    each.out.write_text(there)
    with pytest.raises(kt.InputError, match="--overwrite"):
        each.run('msgid "Yes"\nmsgstr ""\n\nmsgid "No"\nmsgstr ""\n')
    assert each.text == there


def test_an_out_that_is_a_link_is_written_through(files, tmp_path):
    each = files("a.md")
    each.out.parent.mkdir()
    each.out.symlink_to(tmp_path / "site.md")
    each.run("One.")
    each.run("Two.")
    assert each.out.is_symlink() and (tmp_path / "site.md").read_text() == "TWO."


def test_a_file_that_is_saved_during_the_run_is_left(files):
    each = files("a.md")
    each.run("One.")
    each.source.write_text("One.\n\nTwo.")
    model = Model()
    model.write = lambda source: [str(each.edit("ONE", "Eins"))]
    assert model.translate_file(each.source, each.out).left == [each.out] and each.text == "Eins."


def test_two_runs_on_one_out_take_turns(tmp_path):
    for name in "abcdef":
        projects.write(tmp_path / f"en/{name}/a.md", ITEMS)
    marks = [" EINS", " ZWEI"]
    arguments = tmp_path / "en", tmp_path / "de"
    threads = [threading.Thread(target=Model(x).translate_file, args=arguments) for x in marks]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    [text] = {path.read_text() for path in (tmp_path / "de").glob("*/a.md")}
    [last] = [mark for mark in marks if mark in text]
    assert Model(last).translate_file(*arguments).kept == 18


def test_a_renamed_source_takes_its_corrections_along_and_a_part_uses_the_trees_record(tmp_path):
    projects.write(tmp_path / "en/old/a.md", ITEMS)
    Model().translate_file(tmp_path / "en", tmp_path / "de")
    projects.correct(tmp_path / "de/old/a.md", "OPEN THE DOOR.", "Tür auf.")
    (tmp_path / "en/old").rename(tmp_path / "en/new")
    [warning] = Model().translate_file(tmp_path / "en", tmp_path / "de").warnings
    assert "old/a.md has no source" in warning
    projects.write(tmp_path / "en/new/a.md", ITEMS[:2])
    Model().translate_file(tmp_path / "en/new/a.md", tmp_path / "de/new/a.md")
    assert projects.read(tmp_path / "de/new/a.md") == ["Tür auf.", "SHUT EVERY WINDOW."]


def with_text(path, change):
    """Changes the text of a file, or of the body of a Word file."""
    if path.suffix != ".docx":
        path.write_bytes(change(path.read_bytes().decode()).encode())
        return
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["word/document.xml"] = change(parts["word/document.xml"].decode()).encode()
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)


KINDS = ["po", "xliff-1.2", "xliff-2.0", "json", "srt", "vtt", "markdown", "html", "docx"]


@pytest.mark.parametrize("kind", KINDS)
def test_real_files_are_updated_as_they_would_be_translated_anew(shared_data, tmp_path, kind):
    """A correction to the output and a change to the source each touch one word."""
    for number, path in enumerate(sorted((shared_data / "documents" / kind).glob("*.en.*"))):
        (folder := tmp_path / str(number)).mkdir()
        each, chance = Files(folder, path.name), random.Random(0)
        each.source.write_bytes(path.read_bytes())
        each.run()
        source, out = read_document(each.source, "de"), read_document(each.out, "de").text
        texts = [text_of(segment.pieces) for segment in source.segments]
        words = [re.findall(r"\b[a-z]{5,}\b", text) for text in texts]
        lone = [
            [x for x in own if source.text.count(x) == out.count(x.upper()) == 1] for own in words
        ]
        if format_of(path) not in ("PO", "XLIFF", "JSON"):
            blocks = as_prose(source, format_of(path)).blocks
            shared = {n for x in blocks if len(x.segments) > 1 for n in x.segments}
            lone = [own for n, own in enumerate(lone) if n not in shared]
        if len(candidates := [own[0] for own in lone if own]) < 2:
            continue
        corrected, changed = chance.sample(candidates, 2)
        with_text(each.out, lambda text, word=corrected: text.replace(word.upper(), "Korrigiert"))
        with_text(each.source, lambda text, word=changed: text.replace(word, "altered"))
        report = each.run()
        assert report.translated <= 3 and not report.left, path
        Model().translate_file(each.source, fresh := folder / path.name)
        with_text(fresh, lambda text, word=corrected: text.replace(word.upper(), "Korrigiert"))
        expected, found = (read_document(x, "de").text for x in (fresh, each.out))
        assert found.split() == expected.split(), path


def test_a_draft_that_msgmerge_gave_to_a_changed_source_is_translated_again(files):
    each = files("a.po")
    projects.write(each.source, ITEMS)
    each.run()
    each.edit('msgid "Open the door."', 'msgid "Open the gate."')
    projects.write(each.source, [("open", "Open the gate."), *ITEMS[1:]])
    each.run()
    assert projects.read(each.out) == ["OPEN THE GATE.", "SHUT EVERY WINDOW.", "PLEASE WAIT HERE."]


def test_an_item_added_to_a_list_is_listed_when_the_source_gets_one_there(files):
    each = files("a.json")
    each.run('{"tips": ["Open the door."]}')
    each.edit('DOOR."', 'DOOR.", "Nur bei uns."')
    report = each.run('{"tips": ["Open the door.", "Go home."]}')
    assert projects.read(each.out) == ["OPEN THE DOOR.", "Nur bei uns."]
    assert report.to_check == 1 and '"Go home."' in report.warnings[0]


def test_a_table_that_a_formatter_padded_gets_a_new_column(files):
    each = files("a.md")
    each.run("| Name | Use |\n|---|---|\n| Cat | Yes |\n")
    each.edit("|---|---|\n| CAT", "| ----- | --- |\n| Katze")
    report = each.run("| Name | Size | Use |\n|---|---|---|\n| Cat | Small | Yes |\n")
    assert each.text == "| NAME | SIZE | USE |\n|---|---|---|\n| Katze | SMALL | YES |\n"
    assert report.warnings == []


@pytest.mark.parametrize(("name", "head"), [("a.srt", ""), ("a.vtt", "WEBVTT\n\n")])
def test_cues_are_numbered_in_order_after_someone_split_one(files, name, head):
    def cues(*items):
        text = "".join(
            f"{n}\n00:00:{at:02},000 --> 00:00:{at + 2:02},000\n{words}\n\n"
            for n, (at, words) in enumerate(items, start=1)
        )
        return head + text.replace(",", ".") if head else text

    each, sources = files(name), [(10, "Two cats."), (20, "Three dogs."), (30, "Four hens.")]
    corrected = [(10, "Zwei."), (13, "Katzen."), (20, "Drei."), (30, "Vier.")]
    each.run(cues((1, "One thing."), *sources))
    each.out.write_text(cues((1, "ONE THING."), *corrected))
    assert each.run(cues(*sources)).warnings == []
    assert each.text == cues(*corrected)
    assert each.run(cues(*sources, (40, "Go home."))).warnings == []
    assert each.text == cues(*corrected, (40, "GO HOME."))


def test_a_removed_paragraph_whose_source_changed_is_not_said_to_be_kept(files):
    each = files("a.md")
    each.run("One thing.\n\nTwo cats.\n\nThree dogs.\n")
    each.edit("TWO CATS.\n\n", "")
    [warning] = each.run("One thing.\n\nTwo cats sit.\n\nThree dogs.\n").warnings
    assert each.text == "ONE THING.\n\nTHREE DOGS.\n"
    assert '"Two cats sit."' in warning and "Someone removed this" in warning
