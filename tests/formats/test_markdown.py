import random
import re
import tomllib
from collections import Counter

import markdown
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from garbling import garbled
from keras_transformer.errors import InputError
from keras_transformer.formats.html.text import MAX_CHARACTERS
from keras_transformer.formats.markdown.document import read_markdown
from keras_transformer.formats.segments import Tag

MARKS = {"open": "<", "close": ">", "word": "@", "point": "^", "break": "/"}
JUDGE = MarkdownIt().enable(["table", "strikethrough"]).use(front_matter_plugin)
JUDGE.use(footnote_plugin, move_to_end=False)


def seen(text, name="page.md"):
    """What the model is given, with a character for each tag."""
    return [
        "".join(MARKS[piece.kind] if isinstance(piece, Tag) else piece for piece in segment.pieces)
        for segment in read_markdown(text, name, None).segments
    ]


def translated(text, translate, name="page.md", lang=None):
    document = read_markdown(text, name, lang)
    return document.write([translate(segment.pieces) for segment in document.segments]).decode()


def shouted(pieces):
    return tuple(piece.upper() if isinstance(piece, str) else piece for piece in pieces)


def filled(pattern):
    """A translation that puts the segment's tags in the pattern's {} and is otherwise its text."""

    def translate(pieces):
        tags = (piece for piece in pieces if isinstance(piece, Tag))
        return tuple(next(tags) if p == "{}" else p for p in re.split(r"(\{\})", pattern) if p)

    return translate


def structure(text):
    """The blocks in order, each with its code, and the markup inside it in any order."""

    def kept(token):
        if "html" in token.type:
            return tuple(sorted(re.findall(r"</?\w+", token.content)))
        if token.type == "front_matter":
            settings = yaml.safe_load(token.content).items()
            return {k: type(v) if k in ("title", "description") else v for k, v in settings}
        is_code = token.type in ("fence", "code_block", "code_inline")
        return token.content if is_code else token.attrs.get("href") or token.attrs.get("src")

    def inside(token):
        markup = (t for t in token.children or [] if t.type not in ("text", "softbreak"))
        return Counter((t.type, kept(t)) for t in markup)

    return [(token.type, token.tag, kept(token), inside(token)) for token in JUDGE.parse(text)]


def check(text, seed, name="page.md"):
    assert translated(text, lambda pieces: pieces, name) == text
    chance = random.Random(seed)
    result = translated(text, lambda pieces: garbled(pieces, chance), name)
    assert structure(result) == structure(text)
    assert "\r\n" not in text or "\n" not in result.replace("\r\n", "")


def test_real_pages_survive_any_translation(shared_data):
    paths = sorted(shared_data.glob("documents/markdown/*"))
    if not paths:
        pytest.skip("needs real files, in documents/markdown of the shared data")
    for path in paths:
        text = path.read_bytes().decode()
        assert len(seen(text, path.name)) > 30
        check(text, 0, path.name)


PHRASES = ["Hello", "你好。", "a_b", r"2 \* 3", "&amp;", "**bold**", "_it_", "***both***", "~~no~~"]
PHRASES += ["**a *b* c**", "`x`", "[go](/a 'Tip')", "[ref]", "![A *cat*](c.png)", "![ref]", "[^1]"]
PHRASES += ["<b>html</b>", "<kbd>K</kbd>", "<https://a.org>", "https://a.org/a_b", "$x_1$"]
PHRASES += ["{{ a_b }}", "<img alt='A b'>", "<!-- c -->", "[**in** link][ref]"]
LINES = st.lists(st.sampled_from(PHRASES), max_size=4).map(lambda some: " ".join(["So", *some]))
BLOCKS = ["{}\n{}", "# {}\n{}", "{}\n===\n{}", "> {}  \n> {}", "- {}\\\n  {}", "1. > {}\n{}"]
BLOCKS += ["a | b\n--|--\n{} | {}", "|a|b|\n|-|-|\n|{}|{}|", "> <div>\n> {}\n> {}\n> </div>"]
BLOCKS += ["<img src=a>\n{}\n{}", "[^2]: {}\n\n\t{}", "::: tip {}\n{}\n:::", "-\t{}\n\n\t{}"]


@given(
    st.lists(st.builds(str.format, st.sampled_from(BLOCKS), LINES, LINES), max_size=3),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(),
)
def test_generated_pages_survive_any_translation(blocks, line_end, seed):
    check(
        "\n\n".join(["Start", *blocks, "[ref]: /r", "[^1]: Note\n"]).replace("\n", line_end), seed
    )


@given(st.lists(st.sampled_from([*"*_[]()<>!`|-#:${}\\ \t\n\r\0a", "\n\n", "<b>", "](", "```"])))
def test_anything_is_read_and_written_back(parts):
    for name in ("page.md", "page.mdx"):
        assert translated("".join(parts), lambda pieces: pieces, name) == "".join(parts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\nslug: Kept\n\nb: c\n---\nSaid", ["Said"]),
        ("---\n\nslug: Kept\n---\nSaid", ["Said"]),
        ("---\n\nSaid\n\n---", ["Said"]),
        ("\ufeff---\ntitle: One\nslug: Kept\n---\nSaid", ["One", "Said"]),
        ("---\nseo: {title: 'It''s'}\ndescription: >\n  A\n  b\ntitle: 2024\n---", ["It's", "A b"]),
        ("---\ntitle: 'never closed\n---\nSaid", ["Said"]),
        ("An **un**happy [link](a)s, H<sub>a</sub>b", ["An <unhappy> <links>, H<a>b"]),
        ("他在<ruby>银<rt>yín</rt>行<rt>háng</rt></ruby>工作。", ["他在银行工作。"]),
        ("<div>Said <img alt='Kept\n\nToo", ["Said", "Too"]),
        ('import A from "./a"\n\nNow\nimport "your data"', ['Now import "your data"']),
        ("+++\nslug = 'Kept'\n+++\nSaid", ["Said"]),
        ("```\nkept\n```\n\n    kept\n\n[a]: /b 'Kept'", []),
        ("One\ntwo &amp; \\*three  \nfour", ["One two & *three/four"]),
        ("> 中文\n> 换行", ["中文换行"]),
        ("**Open the door.**", ["Open the door."]),
        ("See [**this**](a) or [`f`](b)[^1].", ["See <this> or @."]),
        ('A ![cat](c.png "Tom") and [dog](d (Rex))', ["A @ and <dog>", "cat", "Tom", "Rex"]),
        ("# One {#one}\n## Two[[two]]\n### Hi {name} ###", ["One", "Two", "Hi {name}"]),
        ("- [x] Done\n\nTerm\n: Meaning\n\n[^1]: Note", ["Done", "Term", "Meaning", "Note"]),
        ("::: tip\nOne\n:::\n::: details Two {open}\n:::\n:::tip[Three]", ["One", "Two", "Three"]),
        ("One^[Two [a](b)] three", ["One^ three", "Two <a>"]),
        ("> [!NOTE]\n> One", ["One"]),
        ('!!! note "One"\n\n    Two\n\n        kept\n\nThree', ["One", "Two", "Three"]),
        ("$$\na_b\n$$\n\nIf $a_b$ or \\(c^2\\), pay $5 or $6", ["If @ or @, pay $5 or $6"]),
        ("[[toc]]\n\n<<< @/code.js\n\n{% include a.html %}", []),
        ("{% highlight c %}\nint a;\n\nint b;\n{% endhighlight %}", []),
        ("See [this]({{ site.url }}/a){: .b} :tada:", ["See <this> @"]),
        ("Press <kbd>Ctrl</kbd> <b>now</b><br>Go", ["Press @ <now>/Go"]),
        ("<details>\n<summary>One</summary>\n\nTwo\n</details>", ["One", "Two"]),
        ('<div translate="no">\n\nKept\n\n</div>\n\nSaid', ["Said"]),
        ('<p markdown="1">\nSee [this](a)\n</p>', ["See <this>"]),
        ("|a \\| b|`c`|\n|-|-|\n|a||", ["a | b", "a"]),
    ],
)
def test_what_is_translated(text, expected):
    assert seen(text) == expected


def test_mdx_keeps_its_code_and_components():
    text = (
        "import {\n  Tabs\n} from 'a'\n\nexport const b = {\n\n  c: 'kept'\n}\n\n"
        '<Tabs title="kept" on={() => {\n\n  return a > b\n}}>\n'
        '    {0} <Key of={{a: 1}} /> {props.a + 1} <B>{1}</B>\n</Tabs>\n\n<img alt="{2}" />\n'
    )

    def page(*words):
        return re.sub(r"\{(\d)\}", lambda match: words[int(match[1])], text)

    assert translated(page("press", "now", "cat"), shouted, "a.mdx") == page("PRESS", "NOW", "CAT")
    assert translated("Hi", filled("import {a} <b"), "a.mdx") == r"import&#32;\{a\} &lt;b"


def test_mdx_components_are_not_taken_for_html():
    text = "<Code run={a => b} />\n\nSee <Link to={c > d}>this</Link> and <>that</>"
    assert seen(text, "a.mdx") == ["See <this> and <that>"]


def test_only_the_text_changes():
    text = "# {} #\r\n\r\n> * {} [{}]( <a b> '{}' )  \r\n>   `c`\r\n\r\n|  {}  | x |\r\n|-|-|\r\n"
    words = ["one", "see", "this", "tip", "cell"]
    expected = text.format(*map(str.upper, words)).replace("x", "X")
    assert translated(text.format(*words), shouted) == expected


def test_a_byte_order_mark_stays():
    assert translated("\ufeff# One\n\ntwo", shouted) == "\ufeff# ONE\n\nTWO"


def test_a_link_whose_text_was_its_label_still_resolves():
    result = translated("See [a b], [c][] and ![c].\n\n[a b]: /1\n[c]: /2", shouted)
    assert result.startswith("SEE [A B][a b], [C][c] AND ![C][c].")


@pytest.mark.parametrize(
    ("source", "pattern", "expected"),
    [
        ("A **b** c", "x{} y {}z", "x **y** z"),
        ("A **b** c", "这{}很好{}吧", "这**很好**吧"),
        ("A **b** c", "{}注意：{}这", "**注意：** 这"),
        ("A **b** c", "他说{}“好”{}。", "他说 **“好”**。"),
        ("A _b_ c", "这{}很好{}吧", "这*很好*吧"),
        ("A [b](c)", "Los!{}b{}", r"Los\![b](c)"),
        ("See https://a.org/_b_c.", "见{}。", "见https://a.org/_b_c 。"),
        ("A {{ a_b * c }}", "{} *", r"{{ a_b * c }} \*"),
        ("A", "1. a_b, R&D, %1$s, {name}, C#", r"1\. a_b, R&D, %1$s, {name}, C#"),
        ("A [1] * 2", "B [1] * 2", "B [1] * 2"),
        ("A [1] * 2", "[1](a) *b*", r"\[1\]\(a) \*b\*"),
        ("# A", "1. B #", r"# 1. B \#"),
        ("- A", " \n", "- &#8203;"),
        ("Hit <kbd>Ctrl</kbd>+<kbd>S</kbd>.", "按{}+{}。", "按<kbd>Ctrl</kbd>+<kbd>S</kbd>。"),
    ],
)
def test_spelling_is_as_plain_as_is_safe(source, pattern, expected):
    assert translated(source, filled(pattern)) == expected


@given(st.integers())
def test_what_the_model_writes_is_shown_as_it_is(seed):
    words = "".join(filter(str.isprintable, "".join(garbled((), random.Random(seed))))) + "."
    [_, inline, _] = JUDGE.parse(translated("A [ * _ ` | $ b", lambda _: (words,)))
    assert [(t.type, t.content) for t in inline.children] == [("text", " ".join(words.split()))]


def test_language_and_places():
    document = read_markdown("---\r\nlang: en-US\r\n---\r\n\r\n> A\r\n\r\nB", "a.md", "de")
    assert document.source_lang == "en-US"
    assert [segment.place for segment in document.segments] == ["line 5", "line 7"]


@pytest.mark.parametrize("deep", ["> " * 5000 + "a", "- " * 5000 + "a", "*a " * 500 + "a* " * 500])
def test_deep_nesting_is_refused_with_its_place(deep):
    with pytest.raises(InputError, match=r"page\.md, line 3: .* nested"):
        seen("A\n\n" + deep)


def test_an_oversized_page_is_refused():
    with pytest.raises(InputError, match=r"page\.md has .* over the limit .* Split it"):
        seen("a" * (MAX_CHARACTERS + 1))


@pytest.mark.timeout(60)  # Linear time takes a few seconds, and quadratic time many minutes.
@pytest.mark.parametrize(
    ("text", "name"),
    [
        *(("A " + unit * 50_000, "page.mdx") for unit in ["{{ ", "<a ", "$a ", "\\(", "{"]),
        (":::a[" + "]{" * 300_000, "page.md"),
        ("<div>\n<" + "a" * 1_000_000, "page.md"),
    ],
    ids=lambda text: text[:8],
)
def test_what_is_never_closed_comes_back_whole(text, name):
    assert translated(text, lambda pieces: pieces, name) == text


def in_chinese(text):
    return translated(
        text, lambda pieces: ("字", *filter(lambda x: isinstance(x, Tag), pieces)), lang="zh"
    )


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("## Install the tool", ["install-the-tool"]),
        ("Install `it` [now](a)\n---", ["install-it-now"]),
        ("## Use\n## Use", ["use", "use-1", "use_1"]),
        ("## 1. What's new?", ["1-whats-new", "_1-what-s-new"]),
        ("## Q & A", ["q--a", "q-a"]),
        ("## Own {#own}\n## `code`", []),
        ("## Wide {.wide}", ["wide"]),
        ("# Title\n# Part", ["part"]),
        ("# Title\n[Up](#title)", ["title"]),
    ],
)
def test_a_translated_heading_keeps_its_address(text, ids):
    assert re.findall('<a id="(.*?)"></a>', in_chinese(text)) == ids


def test_python_markdown_finds_every_id_that_it_gave_the_source():
    def ids(text):
        return set(re.findall(' id="(.*?)"', markdown.markdown(text, extensions=["toc"])))

    text = "## Café *au* lait\n\n### HTTP/2 -- `a_b()`\n\n## Use ##\n\n> ## Use\n"
    assert len(ids(text)) == 4 and ids(text) <= ids(in_chinese(text))


def test_a_heading_whose_address_stays_gets_no_second_one():
    assert translated("## Use it", shouted, lang="de") == "## USE IT"


@pytest.mark.parametrize("words", ["入门", "no", "1.5", "a: b #c", "\"x' \\ [y], {z}", "- *a"])
def test_a_title_stays_a_string(words):
    text = (
        "---\r\ntitle: A # b\r\ndescription: |\r\n  C\r\n\r\nlang: en\r\nseo: {title: D}\r\n---\r\n"
    )
    found = yaml.safe_load(translated(text, lambda _: (words,), lang="zh_CN")[3:-5])
    assert found == {"title": words, "description": words, "lang": "zh-CN", "seo": {"title": words}}
    text = '+++\ntitle = \'A\'\ndescription = """\nB"""\nslug = \'c\'\n+++'
    found = tomllib.loads(translated(text, lambda _: (words,))[3:-3])
    assert found == {"title": words, "description": words, "slug": "c"}
