import random
from collections import Counter

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from garbling import garbled
from keras_transformer.errors import InputError
from keras_transformer.formats.html.document import declared_encoding, read_html
from keras_transformer.formats.html.text import MAX_CHARACTERS
from keras_transformer.formats.segments import Tag

MARKS = {"open": "<", "close": ">", "word": "@", "point": "^", "break": "/"}
READ = {"alt", "title", "placeholder", "aria-label", "summary", "content", "value"}


def seen(text):
    """What the model is given, with a character for each tag."""
    return [
        "".join(MARKS[piece.kind] if isinstance(piece, Tag) else piece for piece in segment.pieces)
        for segment in read_html(text, "page.html", None).segments
    ]


def translated(text, translate, lang=None):
    document = read_html(text, "page.html", lang)
    return document.write([translate(segment.pieces) for segment in document.segments]).decode()


def shouted(pieces):
    return tuple(piece.upper() if isinstance(piece, str) else piece for piece in pieces)


def structure(text):
    """By lxml: each element with the way to it, its other attributes, and its text if code."""
    root = lxml.html.document_fromstring(text.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    return Counter(
        (
            tuple(str(around.tag) for around in (element, *element.iterancestors())),
            tuple((key, None if key in READ else value) for key, value in element.items()),
            element.text if element.tag in ("script", "style", "code", "pre") else None,
        )
        for element in root.iter()
    )


def check(text, seed):
    assert translated(text, lambda pieces: pieces) == text
    chance = random.Random(seed)
    assert structure(translated(text, lambda pieces: garbled(pieces, chance))) == structure(text)


def test_real_pages_survive_any_translation(shared_data):
    paths = sorted(shared_data.glob("documents/html/*"))
    if not paths:
        pytest.skip("needs real files, in documents/html of the shared data")
    for path in paths:
        text = path.read_bytes().decode()
        assert len(seen(text)) > 10
        check(text, seed=0)


LEAVES = [
    "Hello ",
    "a &amp; b",
    "1 < 2",
    "你好\r\n世界",
    "<br>",
    "<code>a&lt;b</code>",
    "<!-- c -->",
]
LEAVES += ["<img src=a.png alt=Cat>", "<script>a<b</script>", "<a href='?a&b' title='It'>go</a>"]
PHRASES = st.recursive(
    st.lists(st.sampled_from(LEAVES), max_size=4).map("".join),
    lambda inner: st.builds(
        '{1}<{0} title="A b">{2}</{0}>{3}'.format, st.sampled_from(["b", "span"]), *[inner] * 3
    ),
    max_leaves=6,
)
BLOCKS = ["<p>{}</p>", "<p>{}", "<ul><li>{}<li>x</ul>", "<table><tr><td>{}<td>y</table>\r\n"]


@given(st.lists(st.builds(str.format, st.sampled_from(BLOCKS), PHRASES), max_size=3), st.integers())
def test_generated_pages_survive_any_translation(blocks, seed):
    check("<body>" + "".join(blocks), seed)


@given(
    st.lists(st.sampled_from([*"<>/='\"& a\n", "<p", "<b>", "</b>", "<!--", " alt=", "<title>"]))
)
def test_anything_is_written_back_or_explained(parts):
    text = "".join(parts)
    try:
        assert translated(text, lambda pieces: pieces) == text
    except InputError as error:
        assert "never ends" in str(error)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Just text", ["Just text"]),
        ("A <u>s</u>afe <b>hos</b>pi<wbr>tal, a ta&shy;ble", ["A <safe> <hospital>, a table"]),
        ("<span class=cap>T</span>he end", ["The end"]),
        (
            "So <b>Name</b>Ann, x<sub>i</sub>, <a>up</a><a>down</a>",
            ["So <Name>Ann, x<i>, <up><down>"],
        ),
        ("An item{% if a %}s{% endif %} here", ["An item^s^ here"]),
        ("<p><ruby>我<rt>wǒ</rt></ruby><ruby>是<rt>shì</rt></ruby>。</p>", ["我是。"]),
        ("在<ruby>\n <rb>银<rb>行<rp>(<rt>yín<rt>háng<rp>)</ruby>工作", ["在银行工作"]),
        ("<p><ruby>银<rt>yín</rt>行<rt>háng</rt></ruby></p>", ["银行"]),
        ("<p>\n  Wrapped\n  <b>line</b> &amp; more\n</p>", ["Wrapped <line> & more"]),
        ("<p>中文\n换行</p>", ["中文换行"]),
        ("<li><a href=x><b>Home</b></a>", ["Home"]),
        ("<a href=x>Home</a> | <a href=y>Help</a>", ["Home", "Help"]),
        ("See <a href=x><b>this</b></a> or <a href=y><code>f</code></a>.", ["See <this> or @."]),
        ("See <a href=x>https://a.org/?b&amp;c</a>.", ["See @."]),
        ("<a id=top></a>One<br>Two<!-- c -->", ["One/Two"]),
        ("<p>One<p>Two<div>Three</div>Four", ["One", "Two", "Three", "Four"]),
        ("<b>One <i>two</b> three</i>", ["One", "two", "three"]),
        ("<pre>a</pre><textarea><b>c</textarea><svg><text>d</text></svg><style>e</style>", []),
        ("<script><!-- write('<script>a</script>'); b --></script>After", ["After"]),
        ("<ul><li translate=no>Kept<li>Said</ul>", ["Said"]),
        ("<table><tr><td class='a notranslate'><p>Kept<td>Said</table>", ["Said"]),
        ("<p translate=no title=Kept>Kept <i translate=yes>Said</i><p>Too", ["Said", "Too"]),
        ("Use <span translate=no>A <i translate=yes>or</i> B</span>", ["Use @", "or"]),
        ("<html lang=en>In <a lang=fr>français</a> too", ["In @ too"]),
        ("<input type=submit value=Go><input value=id placeholder=Name>", ["Go", "Name"]),
        ("<meta name=description content=Cats><meta name=viewport content=wide>", ["Cats"]),
        ("<title>A <b> tag</title>", ["A <b> tag"]),
        ('<img alt="?a=1&copy=2">', ["?a=1&copy=2"]),
        ("{% if a %}Hi {{ b && c }}{% endif %} all", ["Hi @ all"]),
        ("Pick <select><option>Red<option>Blue</select> now", ["Pick @ now", "Red", "Blue"]),
    ],
)
def test_what_is_translated(text, expected):
    assert seen(text) == expected


def test_only_the_text_changes():
    text = "<P Class=a>\r\n  See <A href='x' title='a dog'>it</A> <img alt=cat>.\r\n</P>"
    expected = "<P Class=a>\r\n  SEE <A href='x' title='A DOG'>IT</A> <img alt=\"CAT\">.\r\n</P>"
    assert translated(text, shouted) == expected


def test_what_the_model_writes_stays_text():
    words = "\"' onload=x ></title><script>&amp; {{ a }}"
    text = "<title>A</title><p title='B'>C</p><img alt=D>"
    page = lxml.html.fromstring(translated(text, lambda _: (words + "\0",)))
    found = page.xpath("//title/text() | //p/@title | //p/text() | //img/@alt")
    assert found == [words] * 4


def test_a_link_that_moves_into_another_ends_it():
    def nested(pieces):
        one, end_one, two, end_two = (piece for piece in pieces if isinstance(piece, Tag))
        return one, "a", two, "b", end_two, "c", end_one

    result = translated("See <a href=1>x</a> or <a href=2>y</a>", nested)
    assert result == "<a href=1>a</a><a href=2>b</a>c"


def test_a_template_s_statements_keep_their_order():
    result = translated("A {% if x %} B {% endif %} C", lambda pieces: pieces[::-1])
    assert result == " C{% if x %} B {% endif %}A "


def test_language_and_encoding_follow_the_result():
    text = (
        "<?xml version='1.0' encoding='ISO-8859-1'?><html lang=en-GB xml:lang='en'>"
        '<meta http-equiv=Content-Type content="text/html; charset=latin1">'
        "<p lang=en>Hi<p lang=en translate=no>Hi"
    )
    assert read_html(text, "a.html", "de").source_lang == "en-GB"
    assert translated(text, shouted, "de") == (
        "<?xml version='1.0' encoding='utf-8'?><html lang=\"de\" xml:lang='de'>"
        '<meta http-equiv=Content-Type content="text/html; charset=utf-8">'
        '<p lang="de">HI<p lang=en translate=no>Hi'
    )


def test_a_page_that_declares_nothing_gets_a_language_and_an_encoding():
    result = translated("<html><head></head>Hi", lambda _: ("你好",), "zh")
    assert result == '<html lang="zh"><head><meta charset="utf-8" /></head>你好'
    result = translated("<html><body>Hi", lambda _: ("你好",), "zh_TW")
    assert result == '<html lang="zh-TW"><meta charset="utf-8" /><body>你好'


def test_declared_encoding():
    assert declared_encoding(b"<meta charset=ISO-8859-1>") == "cp1252"
    assert declared_encoding(b"<meta charset=nonsense>") is None
    assert declared_encoding(b"<meta charset=utf-16>") == "utf-8"
    assert declared_encoding(b"<meta charset=iso-2022-kr>") != "replacement"
    assert declared_encoding(b"<p>Hi") is None


def test_segments_name_their_lines():
    segments = read_html("<h1>A</h1>\r\n<p>\r\nB", "a.html", None).segments
    assert [segment.place for segment in segments] == ["line 1", "line 3"]


def test_deep_nesting_is_refused_with_its_place():
    assert len(seen("a <video>" * 200 + "</video>" * 200)) == 200
    with pytest.raises(InputError, match=r"page\.html, line 2: .* nested"):
        seen("\n" + "<div>" * 100_000)


@pytest.mark.parametrize("cut", ["<a href", "<a title='b>Text</a>", "<!-- a <p>Text</p>", "</p"])
def test_a_tag_that_never_ends_is_refused_with_its_place(cut):
    with pytest.raises(InputError, match=r"page\.html, line 2: .* never ends"):
        seen("<p>Hello\n" + cut)


def test_an_oversized_page_is_refused():
    with pytest.raises(InputError, match=r"page\.html has .* over the limit .* Split it"):
        seen("a" * (MAX_CHARACTERS + 1))


@pytest.mark.timeout(60)  # Linear time takes a second or two, and quadratic time many minutes.
@pytest.mark.parametrize(
    "text",
    [
        *("A &#" + unit * 300_000 for unit in ["<?", "{{", "&#1", "1"]),
        "<meta http-equiv=content-type charset=" + " " * 1_000_000 + ">",
        "<b>" * 190 + "<i></i>" * 20_000 + "<p></p>" + "</b>" * 190,
    ],
    ids=lambda text: text[:12],
)
def test_awkward_pages_come_back_whole(text):
    assert translated(text, lambda pieces: pieces) == text


@pytest.mark.timeout(60)
@pytest.mark.parametrize("unit", ["<a ", "<!--", "<a b='"])
def test_a_tag_that_never_ends_is_refused(unit):
    with pytest.raises(InputError, match="never ends"):
        seen("A " + unit * 300_001)


META = '<meta charset="utf-8" />'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<!DOCTYPE html>\n<p>Hi", f'<!DOCTYPE html><html lang="zh">{META}\n<p>好'),
        ("<head></head>Hi", f'<html lang="zh"><head>{META}</head>好'),
        ("<p>Hi", f"{META}<p>好"),
        ("Hi", f"{META}好"),
        ("{% extends 'a' %}<p>Hi", "{% extends 'a' %}<p>好"),
    ],
)
def test_a_page_with_no_head_declares_its_encoding_too(text, expected):
    assert translated(text, lambda _: ("好",), "zh") == expected


def test_a_snippet_that_is_no_file_gets_nothing_added():
    assert read_html("<p>Hi</p>", '"q"', "zh").write([("好",)]).decode() == "<p>好</p>"


def test_a_form_submits_the_values_that_it_did():
    text = (
        "<form><input type=submit name=op value=Delete><textarea name=t>Hello</textarea>"
        '<select name=c multiple><option selected> Dark\n "red" &amp; blue<option selected value=g>'
        "Green<option selected>{{ a }} more</select></form>"
    )

    def submitted(page):
        [form] = lxml.html.fromstring(page).xpath("//form")
        return [(key, " ".join(x.split())) for key, x in form.form_values()], form.inputs[
            "op"
        ].value

    result = translated(text, shouted, "de")
    assert submitted(result) == submitted(text)
    assert 'DARK "RED"' in result and "GREEN" in result


def test_the_direction_follows_the_language():
    page = f"<html{{}}>{META}<p dir={{}}>1 <b dir=ltr>2</b><pre{{}}>a</pre>"
    arabic = page.format(' dir="rtl" lang="ar"', '"rtl"', ' dir="ltr"')
    assert translated(page.format(" lang=en", "ltr", ""), shouted, "ar") == arabic
    assert translated(arabic, shouted, "en") == page.format(
        ' dir="ltr" lang="en"', '"ltr"', ' dir="ltr"'
    )
