import gzip
import io
import os
import shutil
import sys
import threading
import zipfile

import openpyxl
import pytest

from keras_transformer.corpus import clean, read_corpus, summary
from keras_transformer.corpus.report import notices
from keras_transformer.errors import InputError
from keras_transformer.translation.resources import read_resources

DE = {"source_lang": "en", "target_lang": "de"}


def po(*pairs, language=""):
    header = f'msgid ""\nmsgstr "Language: {language}\\n"\n'
    return header + "".join(f'\nmsgid "{a}"\nmsgstr "{b}"\n' for a, b in pairs)


def tmx(**texts):
    variants = "".join(f'<tuv xml:lang="{k}"><seg>{v}</seg></tuv>' for k, v in texts.items())
    return f'<tmx><header srclang="{next(iter(texts))}"/><body><tu>{variants}</tu></body></tmx>'


def xliff(source, target):
    unit = f"<trans-unit><source>{source}</source><target>{target}</target></trans-unit>"
    return f'<xliff><file source-language="en"><body>{unit}</body></file></xliff>'


GERMAN = {
    "a/memory.tmx": tmx(de="Eins", en="One"),
    "b/export.xml": tmx(en="Two", fr="Deux", de="Zwei"),
    "c/news.de": "Drei\n",
    "c/news.en": "Three\n",
    "c/news.fr": "Trois\n",
    "d/phrases.txt": "Four\tVier\n",
    "d/table.csv": "German,English\nFünf,Five\n",
    "locale/de/LC_MESSAGES/license.po": po(("Six", "Sechs"), ("Sixty", "")),
    "messages.de.xlf": xliff("Seven", "Sieben"),
    "strings/de.csv": "source,target\nEight,Acht\n",
}
OTHER_LANGUAGES = {
    "a/french.tmx": tmx(en="One", fr="Un"),
    "d/french.csv": "French,English\nCinq,Five\n",
    "locale/fr/LC_MESSAGES/a.po": "Not even a catalogue",
    "locale/en_GB/LC_MESSAGES/a.po": po(("Six colors in all", "Six colours in all")),
    "messages.en.xlf": xliff("Seven", "Seven"),
    "messages.fr.xlf": xliff("Seven", "Sept"),
    "po/fr.po": po(("Six", "Six")),
    "strings/fr.csv": "source,target\nEight,Huit\n",
}
OTHER_KINDS = {
    "README.md": "Read\tme\n",
    "a/empty.po": "",
    "a/index.de.html": "<p>Eins</p>\n",
    "a/index.en.html": "<p>One</p>\n",
    "a/notes.txt": "Call Anna, then Tom.\n",
    "a/sizes.csv": "1,2\n3,4\n",
    "de.json": '{\n"menu": {"open": "Öffnen"}\n}\n',
    "package.json": '{"name": "shop", "license": "MIT"}\n',
    "po/shop.pot": po(("Six", "")),
    "keys.de.xlf": xliff("menu.open", "Öffnen"),
    "src/app.cs": "var a;\n",
    "src/app.ts": "let a;\nlet b;\n",
    "tsconfig.json": '/* Ours */\n{"compilerOptions": {"target": "es5", "sourceMap": true,}}\n',
}
UNSEEN = {".git/a.tsv": "No\tNein\n", "d/~$table.csv": "\0", "d/._table.csv": "\0"}
UNSEEN |= {"node_modules/a/de.po": po(("No", "Nein"))}
PAIRS = [
    *[("One", "Eins"), ("Two", "Zwei"), ("Three", "Drei"), ("Four", "Vier"), ("Five", "Fünf")],
    *[("Six", "Sechs"), ("Seven", "Sieben"), ("Eight", "Acht")],
]


@pytest.fixture
def tree(write, tmp_path):
    for name, content in (GERMAN | OTHER_LANGUAGES | OTHER_KINDS | UNSEEN).items():
        write(f"tree/{name}", content)
    return tmp_path / "tree"


@pytest.fixture
def piped(monkeypatch):
    return lambda data: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


def test_a_tree_gives_one_direction_and_counts_the_rest(tree):
    corpus = read_corpus(tree, **DE)
    assert sorted(corpus) == sorted(PAIRS)
    assert (corpus.source_lang, corpus.target_lang) == ("en", "de")
    assert corpus.passed_over == ["12 of other kinds", "8 in other languages"]
    back = read_corpus(tree, source_lang="de", target_lang="en")
    assert back.pairs == [pair if pair == ("Four", "Vier") else pair[::-1] for pair in corpus]


def test_a_zip_of_the_tree_is_the_same_wherever_it_comes_from(tree, tmp_path, piped):
    (tmp_path / "box").mkdir()
    path = shutil.make_archive(tmp_path / "box/tree", "zip", tree)
    piped((tmp_path / "box/tree.zip").read_bytes())
    for name in (path, tmp_path / "box", "-"):
        assert sorted(read_corpus(name, **DE)) == sorted(PAIRS)


def test_each_file_has_a_line_and_each_pair_its_file(write):
    first = write("a.tsv", "Yes\tJa\nNo\t\n")
    corpus = read_corpus(first, write("b\x1b.po", po(("Yes", "Ja"), ("No", "Nein"))))
    lines = [" ".join(line.split()) for line in summary(corpus, clean(corpus)).splitlines()]
    assert lines[1] == f"1 1 {first}: dropped 1 blank"
    assert lines[2] == f"2 1 {first.parent}/b\\u001b.po: dropped 1 duplicate"
    assert [corpus.part_of(i).name[-3:] for i in range(3)] == ["tsv", ".po", ".po"]
    assert [corpus.place(i) for i in range(3)] == [1, 4, 7]


def test_several_languages_need_a_choice(write, tmp_path):
    write("a.po", po(("Yes", "Ja"), language="de"))
    write("b.tmx", tmx(en="No", de="Nein"))
    assert read_corpus(tmp_path).pairs == [("Yes", "Ja"), ("No", "Nein")]
    write("c.po", po(("Yes", "Oui"), language="fr"))
    with pytest.raises(InputError, match=r"--target-lang.*: de \(2\), fr \(1\)"):
        read_corpus(tmp_path)
    for target in ("de", None):
        with pytest.raises(InputError, match="translate a third language"):
            read_corpus(tmp_path, source_lang="fr", target_lang=target)
    with pytest.raises(InputError, match=r"no file has pairs.*3 in other languages"):
        read_corpus(tmp_path, source_lang="en", target_lang="ja")


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("pt", ["pt"]),
        ("pt-BR", ["pt_BR"]),
        ("zh", ["zh_CN"]),
        ("zh-Hant", ["zh_TW"]),
        ("sr", ["sr"]),
        ("sr-Latn", ["sr@latin"]),
        ("de", ["de", "de_AT", "de_DE"]),
        ("de-DE", ["de", "de_DE"]),
    ],
)
def test_regions_mix_unless_they_translate_the_same_texts(write, tmp_path, asked, expected):
    for code in ("pt", "pt_BR", "zh_CN", "zh_TW", "sr", "sr@latin", "de", "de_AT", "de_DE"):
        write(f"{code}.po", po((f"Text for {code}" if "de" in code else "Text", code)))
    assert [target for _, target in read_corpus(tmp_path, target_lang=asked)] == expected


@pytest.mark.parametrize(
    "name",
    ["{}/app/a.csv", "shop-app-{}.csv", "{}/docs/a.po", "en-{}.csv", "en_{}/a.csv", "{}-DE/a.csv"],
)
def test_a_path_gives_the_languages_of_a_file_that_names_none(write, tmp_path, name):
    for code, word in (("de", "Eins"), ("fr", "Un"), ("en", "One")):
        write(name.format(code), po(("One", word)) if ".po" in name else f"One,{word}\n")
    assert read_corpus(tmp_path, **DE).pairs == [("One", "Eins")]
    assert read_corpus(tmp_path, source_lang="de", target_lang="en").pairs == [("Eins", "One")]
    with pytest.raises(InputError, match="several languages"):
        read_corpus(tmp_path)


def test_a_word_in_a_path_is_no_language(write, tmp_path):
    first = write("hr/staff.tsv", "One\tEins\n")
    write("it/manual.tsv", "Two\tZwei\n"), write("pt-br/a.tsv", "Three\tDrei\n")
    assert read_corpus(tmp_path, **DE).pairs == PAIRS[:3]
    assert read_corpus(first, write("my.tsv", "Two\tZwei\n"), **DE).pairs == PAIRS[:2]


def test_a_guessed_direction_is_the_usual_one_and_is_warned_of(write, tmp_path):
    write("a.tsv", "One\tEins\n"), write("b.tsv", "Two\tZwei\n")
    assert not read_corpus(tmp_path, **DE).unlabelled
    write("c.de", "Drei\n"), write("c.en", "Three\n")
    for flags in ({}, DE):
        corpus = read_corpus(tmp_path, **flags)
        assert corpus.pairs == PAIRS[:3]
        assert "a.tsv and 1 more, so the first side is taken for en" in notices(corpus)[0]


def test_only_a_broken_json_that_starts_like_a_corpus_is_bad(write, tmp_path):
    write("a.tsv", "One\tEins\n"), write("cut.json", '[{"en": "Two", "de": "Zw')
    with pytest.raises(InputError, match=r"cut\.json, line 1"):
        read_corpus(tmp_path)


def test_a_small_zip_is_its_only_couple_whatever_their_names(write, tmp_path):
    write("z/a.en.txt", "One\n"), write("z/b.de.txt", "Eins\n"), write("z/notes.txt", "Hi\n")
    assert (
        read_corpus(shutil.make_archive(tmp_path / "z", "zip", tmp_path / "z")).pairs == PAIRS[:1]
    )


def test_a_tilde_is_the_home_folder_or_part_of_a_name(write, tmp_path, monkeypatch):
    write("~old.tsv", "One\tEins\n")
    monkeypatch.chdir(tmp_path), monkeypatch.setenv("HOME", str(tmp_path))
    assert read_corpus(".", weights={"~old.tsv": 2}).parts[0].weight == 2
    assert read_resources("~/~old.tsv", "~old.tsv", ("en", "de")).files[0] == tmp_path / "~old.tsv"


@pytest.mark.parametrize(
    "text",
    [
        po(("No", "Ja")).replace('msgid "No"', '#, fuzzy\nmsgid "No"'),
        xliff("No", "Ja").replace("<target>", '<target state="needs-review-translation">'),
        tmx(en="No", de="Ja").replace("<tu>", '<tu><prop type="x-status">draft</prop>'),
    ],
    ids=["po", "xliff", "tmx"],
)
def test_a_glossary_does_not_take_a_draft_for_a_term_to_keep(write, text):
    with pytest.raises(InputError, match="has no terms"):
        read_resources(write("terms", text), None, ("en", "de"))


def test_a_bad_file_is_named_and_can_be_skipped(tree, write):
    write("tree/a/cut.tmx", tmx(en="Nine", de="Neun")[:-20])
    write("tree/b/cut.zip", "PK")
    (tree / "link.po").symlink_to("nowhere")
    with pytest.raises(InputError, match=r"cut\.zip.*2 more cannot be read.*--skip-bad-files"):
        read_corpus(tree, **DE)
    corpus = read_corpus(tree, **DE, skip_bad_files=True)
    assert sorted(corpus) == sorted(PAIRS)
    assert all(name in summary(corpus, clean(corpus)) for name in ("cut.tmx", "cut.zip", "link.po"))
    with pytest.raises(InputError, match=r"typo\.tsv does not exist"):
        read_corpus(tree, "typo.tsv", **DE, skip_bad_files=True)


def test_aligned_files_stay_one_corpus_among_others(write):
    names = {"a.en": "One", "b.en": "Two", "c.tsv": "Three\tDrei", "a.de": "Eins", "b.de": "Zwei"}
    names |= {"english": "Four", "german": "Vier", "d.txt": "Five\tFünf"}
    paths = {name: write(name, f"{text}\n") for name, text in names.items()}
    assert sorted(read_corpus(*paths.values())) == sorted(PAIRS[:5])
    assert read_corpus(paths["d.txt"], write("e.txt", "Six\tSechs\n")).pairs == PAIRS[4:6]
    with pytest.raises(InputError, match=r"a\.en has no two columns.*give the other file"):
        read_corpus(paths["c.tsv"], paths["a.en"])


def workbook():
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["One", "Eins"])
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        b"One\tEins\n",
        gzip.compress(b"One\tEins\n"),
        b"en;de\r\nOne;Eins\r\n",
        b'{"en": "One", "de": "Eins"}\n',
        tmx(en="One", de="Eins").encode("utf-16"),
        po(("One", "Eins")).encode(),
        workbook(),
    ],
    ids=["tsv", "gzip", "csv", "jsonl", "tmx", "po", "xlsx"],
)
def test_standard_input_in_any_format(piped, data):
    piped(data)
    assert read_corpus("-").pairs == PAIRS[:1]


def test_pipes_have_limits_and_prose_is_no_csv(piped):
    for data, message in (
        (b"", "standard input is empty"),
        (b"a\tb\n" * 300_000, "more than 1 MB"),
        (b"Yes, please.\nThank you.\n", "no two columns"),
    ):
        piped(data)
        with pytest.raises(InputError, match=message):
            read_corpus("-", max_unpacked_mb=1)


def test_two_named_pipes_are_aligned(tmp_path):
    for name, text in (("a", "One\nTwo\n"), ("b", "Eins\nZwei\n")):
        os.mkfifo(tmp_path / name)
        threading.Thread(target=(tmp_path / name).write_text, args=[text], daemon=True).start()
    assert read_corpus(tmp_path / "a", tmp_path / "b").pairs == PAIRS[:2]


def test_a_zip_is_opened_once_and_limited_as_a_whole(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(30):
            archive.writestr(f"{number}.tsv", f"Yes\t{'Ja ' * 20_000}\n")
    with pytest.raises(InputError, match=r"all\.zip unpacks to more than 1 MB"):
        read_corpus(path, max_unpacked_mb=1)
    opened, real = [], zipfile.ZipFile
    monkeypatch.setattr(zipfile, "ZipFile", lambda *given: opened.append(given) or real(*given))
    assert (len(read_corpus(path)), len(opened)) == (30, 1)


def test_a_run_or_an_environment_inside_the_folder_is_not_read(write, tmp_path):
    write("a.tsv", "One\tEins\n")
    for name in ("run.json", "tokenizer.model", "history.csv"):
        write(f"run/{name}", "step,loss\n")
    write("venv/pyvenv.cfg", "home = /usr\n")
    assert not read_corpus(tmp_path).passed_over


def test_examples_for_other_tasks_keep_their_references(write, tmp_path):
    write("a.jsonl", '{"article": "A.", "summary1": "a", "summary2": "aa"}\n')
    write("b.source", "B.\n"), write("b.target", "b\n"), write("c.po", po(("Yes", "Ja")))
    corpus = read_corpus(tmp_path, task="summarize")
    assert corpus.pairs == [("A.", "a"), ("B.", "b")]
    assert list(corpus.references) == [("a", "aa"), ("b",)]


def test_a_memory_is_read_in_the_languages_of_the_model(tree, write, piped):
    resources = read_resources(None, tree, ("en", "de"))
    assert resources.memory.find(("Seven",)) == ("Sieben",)
    assert tree / "messages.de.xlf" in resources.files  # So that no translation is written over it.
    write("tree/bad.tmx", "<tmx>")
    assert "bad.tmx" in read_resources(None, tree, ("en", "de"), skip_bad_files=True).notices[0]
    piped(tmx(en="Two", fr="Deux", de="Zwei").encode())
    assert read_resources(None, "-", ("en", "fr")).memory.find(("Two",)) == ("Deux",)
