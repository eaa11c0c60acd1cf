import random
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from garbling import garbled
from keras_transformer.formats.plain import read_plain, without_wraps

PROSE = (
    "The ferry leaves the harbour at seven, unless the wind has turned in the night. Those who "
    "miss it can wait in the hall, where tea is served, or walk round the bay by the old road."
)
CHINESE = "渡船七点离开港口，除非风向变了。没赶上的人可以等，那里有茶，也可以沿着老路绕过海湾。"


def seen(text):
    return [segment.pieces[0] for segment in read_plain(text, "notes.txt", "de").segments]


def translated(text, translate=lambda pieces: (pieces[0].upper(),)):
    document = read_plain(text, "notes.txt", "de")
    return document.write([translate(segment.pieces) for segment in document.segments]).decode()


PARTS = st.sampled_from(
    [textwrap.fill(PROSE, 50), CHINESE, "- a", "  ", "\n", "\n\n", "\r\n", "\f"]
)


@given(
    st.lists(PARTS | st.text("aB. \t\r\n\0\x85\u2028你", max_size=5)).map("".join), st.integers()
)
def test_generated_text_comes_back_the_same_or_in_as_many_paragraphs(text, seed):
    def paragraphs(text):
        lines = re.split(r"\r\n|\r|\n", text)
        return re.sub("x+", "x", "".join("x" if line.strip() else " " for line in lines))

    rng = random.Random(seed)
    assert translated(text, tuple) == text
    assert paragraphs(translated(text, lambda pieces: garbled(pieces, rng))) == paragraphs(text)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("indent", ["", "    "])
def test_wrapped_lines_are_one_paragraph_and_are_wrapped_again(newline, indent):
    lines = textwrap.wrap(PROSE, 60, initial_indent=indent)
    text = newline.join(["Title", "", "", *lines])
    assert seen(text) == ["Title", PROSE]
    assert translated(text) == text.upper()
    longer = translated(text, lambda pieces: (f"{pieces[0]} {pieces[0]}",)).split(newline)[3:]
    assert longer == textwrap.wrap(f"{PROSE} {PROSE}", max(map(len, lines)), initial_indent=indent)


def test_chinese_lines_join_without_spaces_and_wrap_by_columns():
    assert seen(textwrap.fill(CHINESE, 22)) == [CHINESE]
    lines = translated(textwrap.fill(PROSE, 42), lambda _: (CHINESE,)).split("\n")
    assert "".join(lines) == CHINESE
    assert all(len(line) <= 21 and line[0] not in "，。" for line in lines)


def test_paragraphs_with_no_blank_line_between_them_are_told_apart():
    assert seen("\n".join(["Boats", *[textwrap.fill(PROSE, 72)] * 2])) == ["Boats", PROSE, PROSE]


def test_an_address_that_could_not_be_wrapped_does_not_end_a_paragraph():
    text = f"{PROSE} See https://example.org/{'a-b/' * 30} for more."
    wrapped = textwrap.fill(text, 60, break_long_words=False, break_on_hyphens=False)
    assert seen(wrapped) == [text]
    assert translated(wrapped) == wrapped.upper()


@pytest.mark.parametrize(
    "lines",
    [
        ["Ann Lee", "12 Harbour Road", "Leith"],
        ["The ferry leaves the harbour with the tide", "And all who miss it wait or walk beside"],
        ["The ferry leaves the harbour at seven in the morning.", "Those who miss it can wait."],
        ["- the ferry leaves the harbour at seven in the morning", "- those who miss it can wait"],
        ["1. the ferry leaves the harbour at seven in the morning", "2. those who miss it wait"],
        ["  the ferry leaves the harbour at seven in the morning", "\tthose who miss it can wait"],
        ["the ferry      leaves the harbour at seven or eight", "the bus        leaves at nine"],
        [PROSE[:-1], "and so on"],
    ],
)
def test_other_lines_stay_lines(lines):
    text = "\n".join(lines) + "  \n"
    assert seen(text) == [line.strip() for line in lines]
    assert translated(text) == text.upper()


def test_a_translation_cannot_add_or_empty_a_line():
    assert translated("a\nb\n", lambda _: ("x\r\ny\0",)) == "x y\nx y\n"
    assert translated("a\nb\n", lambda _: ()) == "a\nb\n"


def test_a_segment_knows_its_line():
    document = read_plain("a\r\n\r\nb\u2028c\nd", "notes.txt", None)
    assert [segment.place for segment in document.segments] == ["line 1", "line 3", "line 4"]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (f"{textwrap.fill(PROSE, 60)}\r\n \r\nEnd\n", f"{PROSE}\r\n \r\nEnd\n"),
        (textwrap.fill(CHINESE, 20), CHINESE),
        ("The ferry leaves \nthe harbour at seven.", "The ferry leaves the harbour at seven."),
        ("apples\nripe pears\nplums", None),
        ("It is done.\nnext comes this\nA Heading", None),
        ("- buy some tea\n- go back home", None),
    ],
)
def test_pasted_text_is_joined_only_where_it_was_wrapped(text, wanted):
    assert without_wraps(text) == (wanted or text)


@given(st.text("ab .\n\r\f\x85好-"))
def test_joining_changes_only_white_space(text):
    assert "".join(without_wraps(text).split()) == "".join(text.split())


@pytest.mark.parametrize("columns", [24, 36, 50, 72])
@pytest.mark.parametrize(
    ("first", "rest"),
    [("", ""), ("  ", "  "), ("- ", "  "), ("  12. ", "      "), ("> ", "> "), (">> * ", ">>   ")],
)
def test_indented_bulleted_quoted_and_narrow_paragraphs_are_joined(columns, first, rest):
    paragraph = textwrap.fill(PROSE, columns, initial_indent=first, subsequent_indent=rest)
    text = f"{paragraph}\n{rest.strip()}\n{paragraph}\n"
    assert [each for each in seen(text) if each.strip(">")] == [PROSE, PROSE]
    assert translated(text) == text.upper()
    assert without_wraps(text) == text.replace(paragraph, first + PROSE)


def test_each_wrapped_item_of_a_list_is_a_paragraph():
    text = "- take the ferry that leaves the harbour\n  at seven\n- wait\n- walk round the bay"
    assert without_wraps(text) == text.replace("\n  ", " ")


@pytest.mark.parametrize(
    "text",
    [
        "buy some milk\ncall my mother\nwalk the dog\npay the rent",
        "Things to do today\nbuy some milk\ncall my mother",
        "Shopping list for the weekend party at home\nBuy two bottles of milk from the small shop\n"
        "Call my mother about the dinner on Friday\nTake the dog to the park in the morning ok",
        "buy two bottles of milk from the small shop\ncall my mother about the dinner on Friday",
        "Buy two bottles of milk from the small shop on the corner of the road\n"
        "Call my mother about the dinner that we planned for Friday evening",
        "hey are you coming tonight\nyes i will be there soon\nwhat time does it start?",
        "ann: are you coming to the party at my house tonight\nbob: yes, I will be there at eight.",
        "[10:01] are you coming to the party at my house tonight\n[10:02] yes, at eight.",
        "去小商店买两瓶牛奶和一些面包\n给妈妈打电话说星期五的晚饭\n早上带狗去公园里面散一会步",
    ],
)
def test_lists_and_chats_stay_lines_in_a_file_and_when_pasted(text):
    assert seen(text) == text.split("\n")
    assert without_wraps(text) == text
