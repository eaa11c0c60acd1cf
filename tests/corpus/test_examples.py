import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_transformer.corpus import clean, hold_out, read_corpus, summary
from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import ask, split_question

HEADER = ["id", "Article", "Highlights"]
ROWS = [
    ["1", 'Rain fell; the river rose.\n\n"Go home," said the mayor.', "Rain fell.\nRiver rose."],
    ["2", "A café opened, at last.\n" * 80 + "It sells\ttea.", "Café opens."],
]
PAIRS = [(text, short) for _, text, short in ROWS]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]

MILL = "The mill was built in 1820 by Ann Lee."
QUESTIONS = [
    {"question": "When? ", "answers": [{"text": t} for t in ("1820", "in 1820", "1820")]},
    {"question": "Why?", "answers": [], "plausible_answers": [{"text": "Ann"}]},
    {"question": "How?", "answers": [{"text": "built"}], "is_impossible": True},
    {"question": "Who?", "answers": [{"text": "Ann Lee"}], "is_impossible": False},
]
SQUAD = {"data": [{"title": "Mills", "paragraphs": [{"context": MILL, "qas": QUESTIONS}]}]}


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


SAVED = {
    "a.csv": table([HEADER, *ROWS]),
    "titled.csv": table([["News, 2020"], [], HEADER, ROWS[0], HEADER, ROWS[1]], delimiter=";"),
    "a.tsv": table([HEADER, *ROWS], delimiter="\t"),
    "a.jsonl": json_lines(RECORDS),
    "lines.json": json_lines(RECORDS),
    "array.json": json.dumps(RECORDS),
    "indented.txt": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"data": RECORDS}),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_format_however_it_is_saved(write, name):
    windows = SAVED[name].replace("\n", "\r\n") + "\r\n\r\n"
    for text, encoding in ((SAVED[name], "utf-8"), (windows, "utf-8-sig"), (windows, "utf-16")):
        corpus = read_corpus(write(name, text, encoding), task="summarize")
        assert (corpus.pairs, corpus.blank) == (PAIRS, 0)
        assert (corpus.task, corpus.layout) == ("summarize", "'Article' -> 'Highlights'")


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["题库"], ["答案", "文章", "问题"], [1820, "磨坊建于1820年。", "哪一年？"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    corpus = read_corpus(tmp_path / "a.xlsx", task="answer")
    assert (corpus.pairs, corpus.place(0)) == ([("哪一年？ context: 磨坊建于1820年。", "1820")], 3)


def test_a_tsv_with_bare_quotes(write):
    path = write("a.tsv", 'text\ttitle\n"Go," she said.\tGo\n"Never closed\tOpen\n')
    pairs = [('"Go," she said.', "Go"), ('"Never closed', "Open")]
    assert read_corpus(path, task="summarize").pairs == pairs


def test_languages_only_label_the_sides(write):
    files = write("a.de", "Ein langer Text.\n"), write("a.en", "Short.\n")
    corpus = read_corpus(*files, task="summarize", source_lang="en", target_lang="de")
    assert (corpus.source_lang, corpus.target_lang, corpus.task) == ("en", "de", "summarize")
    assert corpus.pairs == corpus.turned_to("de", "en").pairs == [("Ein langer Text.", "Short.")]


@pytest.mark.parametrize(
    ("header", "layout"),
    [
        ("title,source,content,summary", "'content' -> 'summary'"),
        ("title,abstract", "'abstract' -> 'title'"),
        ("title,abstract,article_text", "'article_text' -> 'abstract'"),
        ("标题,正文,摘要", "'正文' -> '摘要'"),
        ("INPUT,Summary 1,topic1,Summary 2", "'INPUT' -> 'Summary 1', 'Summary 2'"),
    ],
)
def test_the_likeliest_columns_are_read(write, header, layout):
    path = write("a.csv", f"{header}\n{header.swapcase()} too\n")
    assert read_corpus(path, task="summarize", encoding="utf-8").layout == layout


def test_references_stay_beside_their_pairs(write):
    records = [
        {"text": "", "summary1": "無"},
        {"text": ["一", "二"], "summary1": ["漢", "字"], "summary2": "語"},
        {"text": "三", "summary1": None, "summary2": "書"},
    ]
    corpus = read_corpus(write("a.jsonl", json_lines(records)), task="summarize")
    assert (corpus.pairs, corpus.blank) == ([("一\n二", "漢\n字"), ("三", "書")], 1)
    assert corpus.references == [("漢\n字", "語"), ("書",)]
    assert corpus.in_simplified().references == [("汉\n字", "语"), ("书",)]
    assert not corpus.swapped().references
    path = write("b.jsonl", '{"text": "Long.", "summaries": ["One.", "Two."]}')
    assert read_corpus(path, task="summarize").references == [("One.", "Two.")]


def test_squad(write, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("dev.json", json.dumps(SQUAD, indent=2))
    for path in (tmp_path / "a.zip", write("a.json.gz", gzip.compress(json.dumps(SQUAD).encode()))):
        corpus = read_corpus(path, task="answer")
        assert corpus.pairs == [(f"When? context: {MILL}", "1820"), (ask("Who?", MILL), "Ann Lee")]
        assert corpus.references == [("1820", "in 1820"), ("Ann Lee",)]
        assert (corpus.blank, corpus.place(1)) == (2, 4)
    shown = summary(corpus, clean(corpus))
    assert "Task       answer\n" in shown and "References up to 2" in shown
    assert f"Item 4     Who?\n           {MILL}\n           Ann Lee" in shown


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (1820, ("1820",)),
        (0, ("0",)),
        ("[sic]", ("[sic]",)),
        (["Ann's", "Lee"], ("Ann's", "Lee")),
        ([{"text": "Ann", "answer_start": 30}], ("Ann",)),
        ({"text": ["Ann", "Lee"], "answer_start": [30, None]}, ("Ann", "Lee")),
    ],
)
def test_shapes_of_answers(write, answer, expected):
    record = {"question": "Who?", "passage": MILL, "answers": answer}
    cells = [answer] if isinstance(answer, str) else [answer, json.dumps(answer)]
    paths = [write("a.jsonl", json.dumps(record))]
    paths += [write(f"{i}.csv", table([record, ["Who?", MILL, c]])) for i, c in enumerate(cells)]
    for path in paths:
        assert read_corpus(path, task="answer").references == [expected]


def test_answers_as_numpy_prints_them(write):
    cells = [
        "{'text': array(['array(1)', \"Ann's\"],\n dtype=object), 'n': array([3], dtype=int32)}",
        "['array(1)'\n \"Ann's\"]",
        "{'text': array([], dtype=object)}",
        "[]",
    ]
    rows = [["question", "context", "answers"], *(["Who?", MILL, cell] for cell in cells)]
    corpus = read_corpus(write("a.csv", table(rows)), task="answer")
    assert (corpus.references, corpus.blank) == ([("array(1)", "Ann's")] * 2, 2)


def test_long_documents_are_read_and_kept(write):
    long, limit = "word " * 250_000 + "end", csv.field_size_limit()
    for files in (
        [write("a.csv", "text,summary\n" + f"{long},Words.\n" * 2)],
        [write("a.jsonl", json_lines([{"text": long, "summary": "Words."}] * 2))],
        [write("a.source", f"{long}\n" * 2), write("a.target", "Words.\n" * 2)],
    ):
        cleaned = clean(read_corpus(*files, task="summarize", encoding="utf-8"))
        assert (cleaned.pairs, cleaned.dropped) == ([(long, "Words.")], {"duplicate": 1})
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "q;text;a\nWho?;Ann.;Ann\n", "are: 'q', 'text', 'a'.*question, query"),
        ("a.csv", "\n\n", "columns are: none"),
        ("a.json", "[]", "columns are: none"),
        ("a.csv", "question,text,answer\nWho?,Ann, Lee,Ann\n", "line 2: 4 cells where 3"),
        ("a.csv", "question,text,answer\nWho?,Ann.,\n", "no example has a question"),
        ("a.csv", "question,text,answer\nWho?,Ann.,{'text': ['A\n", "line 2: 'answer' starts like"),
        ("a.jsonl", '{"question": "Q", "text": "T", "answer": {"a": 1}}', "line 1: 'answer' is"),
        ("a.jsonl", '{"question": "\\ud83d", "text": "T", "answer": 1}', "line 1: 'question' is"),
        ("a.json", json.dumps(SQUAD)[:-20], "line 1: not valid JSON"),
        ("a.json", '[["Who?", "Ann"]]', "where an object was expected"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.tmx", "<tmx/>", "holds translations"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_corpus(write(name, content), task="answer")


def test_bad_arguments(write):
    path = write("a.txt", "Text.\n")
    with pytest.raises(InputError, match="translate, summarize, answer"):
        read_corpus(path, task="classify")
    with pytest.raises(InputError, match="omit --reverse"):
        read_corpus(path, task="summarize", reverse=True)
    with pytest.raises(InputError, match="multi30k is a data set for translation"):
        read_corpus("multi30k", task="summarize")
    with pytest.raises(InputError, match="give one file"):
        read_corpus(path, path, task="answer")


def test_a_forgotten_task_is_suggested(write):
    with pytest.raises(InputError, match="try --task answer"):
        read_corpus(write("a.json", json.dumps(SQUAD)))
    with pytest.raises(InputError, match="try --task summarize"):
        read_corpus(write("a.json", json.dumps(RECORDS)))
    with pytest.raises(InputError) as error:
        read_corpus(write("a.json", '[{"source": "A question"}]'))
    assert "--task" not in str(error.value)


@given(st.text("ab ?\n"), st.text() | st.just("a context: b"))
def test_a_question_comes_apart_again(question, context):
    assert split_question(ask(question, context)) == (question.strip(), context.strip())


def test_a_context_is_held_out_with_all_its_questions():
    questions = ["Who?", "When?", "In this context: why?"]
    pairs = [(ask(question, f"Mill {n}."), "1990") for n in range(200) for question in questions]
    train, valid = hold_out(pairs, 20, task="answer")
    assert len(valid) == 18 and sorted(train + valid) == sorted(pairs)
    assert not {s.split()[-1] for s, _ in train} & {s.split()[-1] for s, _ in valid}
    assert hold_out(pairs[::-1], 20, task="answer")[1] == valid
    one_context = [(ask(f"Question {n}?", MILL), "1990") for n in range(300)]
    assert hold_out(one_context, task="answer") == (one_context, [])


@pytest.mark.parametrize(
    ("name", "task", "count", "references"),
    [
        ("squad/dev-v1.1.json.gz", "answer", 10_570, 5),
        ("cnn-dailymail/cnn_dailymail_test_first500.csv.gz", "summarize", 500, 1),
        ("dialogsum/dialogsum.dev.jsonl", "summarize", 500, 1),
        ("dialogsum/dialogsum.test.jsonl", "summarize", 500, 3),
    ],
)
def test_real_files(shared_data, name, task, count, references):
    corpus = read_corpus(shared_data / "tasks" / name, task=task)
    assert (len(corpus), corpus.blank) == (count, 0)
    assert max(map(len, corpus.references)) == references
    assert [texts[0] for texts in corpus.references] == [target for _, target in corpus]
