import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_transformer.corpus import read_corpus
from keras_transformer.errors import InputError

PAIRS = [
    ('"Wait, please', "Warte, bitte; danke"),
    ("NA", "007"),
    ('It is late," he said.', "Es ist\u2028spät, sagte er."),
    ('"Good night."', "Gute Nacht."),
]
THREE = "id\tEnglish\tde_DE\tFrench text\n1\tThe cat\tDie Katze\tLe chat\n"


def tsv(row="{0}\t{1}"):
    return "".join(row.format(*pair, n=n) + "\n" for n, pair in enumerate(PAIRS, 1))


@pytest.mark.parametrize(
    "text",
    [
        tsv(),
        "en\tde\n" + tsv(),
        "My phrases\n\nSource text\tTranslation\n" + tsv().replace("\n", "\r\n\t\r\n"),
        "Exported\t2024-05-01\nEnglish\tDeutsch\n" + tsv() + "English\tDeutsch\nEnd of list\n",
        "target\tsource\n" + tsv("{1}\t{0}"),
        "Nummer\tLinks\tRechts\n" + tsv("{n}\t{0}\t{1}"),
        "notes\ten\tde\n" + tsv("Checked twice\t{0}\t{1}"),
        tsv("{0}\t{1}\tCC-BY 2.0 Attribution: someone #{n}"),
        tsv("{n}\teng\t{0}\t{n}\tdeu\t{1}"),
        tsv("menu_{n}\t{0}\t{1}\t"),
    ],
)
def test_tsv_layouts(write, text):
    assert read_corpus(write("a.TSV", text)).pairs == PAIRS


@pytest.mark.parametrize("first", [("English", "Englisch"), ("Hi.", "Hi."), ("Run!", "Cat!")])
def test_a_first_pair_is_not_taken_for_a_header(write, first):
    text = "\t".join(first) + "\nit\tes\n" + tsv()
    assert read_corpus(write("a.txt", text)).pairs == [first, ("it", "es"), *PAIRS]


def test_tsv_as_a_spreadsheet_quotes_it(write):
    text = 'Good day\tGuten Tag\n"Say ""yes"""\t"Sag\nja"\n"One\n\ntwo"\tEins zwei\nEnd\tEnde\n'
    corpus = read_corpus(write("a.tsv", text))
    assert corpus[1:] == [('Say "yes"', "Sag\nja"), ("One\n\ntwo", "Eins zwei"), ("End", "Ende")]
    assert list(corpus.places) == [1, 2, 4, 7]


bare = st.text('ab" ', min_size=1, max_size=6).filter(lambda s: s.strip() and '""' not in s)


@given(rows=st.lists(st.tuples(bare, bare), max_size=8))
def test_bare_quotes_never_swallow_a_row(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("tsv") / "a.tsv"
    path.write_text("en\tde\nYes\tJa\n" + "".join(f"{a}\t{b}\n" for a, b in rows))
    assert read_corpus(path)[1:] == [(a.strip(), b.strip()) for a, b in rows]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("header", [[], [("source", "target")]])
def test_csv_separators(write, separator, header):
    pairs = [*PAIRS, ("Two\nlines", "It's 'fine'\0!")]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(header + pairs)
    assert read_corpus(write("a.csv", text.getvalue()), encoding="utf-8").pairs == pairs


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "en,de\nYes,Ja\nWell, no,Nein\nSo,Also\n", "line 3: 3 cells where 2"),
        ("a.csv", 'en,de\nYes,Ja\n"Open,Auf\nSo,Also\n', "line 3: not valid CSV"),
        ("a.tsv", "Yes\tJa\nNot\tyet\tNoch nicht\nGood\tGut\n", "line 2: 3 cells where 2"),
        ("a.csv", "id,target\n1,Ja\n2,Nein\n", "choices are: 'id', 'target'"),
        ("a.en", "One, two.\nThree, four.\n", "give the other file too"),
        ("a.tsv", THREE, "choose two with --source-lang.*'English', 'de_DE', 'French text'"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": \n', "line 2: not valid JSON"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": [], "de": "b"}', "line 2: 'en' is not valid"),
        ("a.jsonl", '{"en": "a", "de": "\\ud83d"}', "line 1: 'de' is not valid"),
        pytest.param("a.jsonl", "[" * 100_000, "line 1: nested too deeply", id="nested"),
    ],
)
def test_doubtful_tables_are_refused(write, name, text, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write(name, text))


@pytest.mark.parametrize("flags", [("fr", "de"), ("French text", "German"), ("4", "3")])
def test_flags_choose_columns(write, flags):
    corpus = read_corpus(write("a.tsv", THREE), source_lang=flags[0], target_lang=flags[1])
    assert corpus.pairs == [("Le chat", "Die Katze")]
    assert (corpus.source_lang, corpus.target_lang) == ("fr", "de-DE")


def test_a_language_that_the_header_lacks(write):
    with pytest.raises(InputError, match="--target-lang ja"):
        read_corpus(write("a.tsv", "en\tde\n" + tsv()), source_lang="en", target_lang="ja")


@pytest.mark.parametrize("header", ["", "source\ttarget\n"])
def test_flags_only_label_unnamed_sides(write, header):
    corpus = read_corpus(write("a.tsv", header + tsv()), source_lang="xh", target_lang="zu")
    assert (corpus.pairs, corpus.source_lang, corpus.target_lang) == (PAIRS, "xh", "zu")


def test_id_can_be_indonesian(write):
    corpus = read_corpus(write("a.csv", "en,id\nThank you,Terima kasih\n"))
    assert (corpus.pairs, corpus.target_lang) == ([("Thank you", "Terima kasih")], "id")


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Cover"])
    sheet = book.create_sheet("Phrases")
    for row in [[], ["Glossary"], [None, "英文", "德语"], *([None, *pair] for pair in PAIRS)]:
        sheet.append(row)
    sheet.append([None, "seven", 7])
    book.save(tmp_path / "a.xlsx")
    corpus = read_corpus(tmp_path / "a.xlsx")
    assert corpus.pairs == [*PAIRS, ("seven", "7")]
    assert (corpus.place(0), corpus.target_lang) == (4, "de")
    assert corpus.format == "xlsx, sheet 'Phrases' (not read: 'Sheet')"


@pytest.mark.parametrize(
    "record",
    [
        lambda a, b: {"id": 1, "translation": {"en": a, "de": b}},
        lambda a, b: {"source": "a web site", "en": a, "de": b, "tags": []},
        lambda a, b: {"tgt": b, "src_lang": "en", "src": a},
        lambda a, b: {"text": a, "translation": b},
    ],
)
def test_json_lines(write, record):
    rows = [(None, "Nichts"), *PAIRS]
    text = "\n\n".join(json.dumps(record(*row), ensure_ascii=False) for row in rows)
    corpus = read_corpus(write("a.jsonl", text))
    assert (corpus.pairs, corpus.blank, corpus.place(0)) == (PAIRS, 1, 3)


def test_a_missing_key_does_not_turn_the_direction(write):
    corpus = read_corpus(write("a.jsonl", '{"de": "Nichts"}\n{"en": "Yes", "de": "Ja"}'))
    assert corpus.pairs == [("Yes", "Ja")]
