import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_transformer.translation.patterns import with_protected
from keras_transformer.translation.spans import (
    MARKS,
    as_source,
    items_of,
    paired,
    spans_of,
    spelled,
    unmatched,
)

ALONE = [
    *["[X6X]", "YYYY-MM-DD", "dd/MM/yyyy", "HH:mm:ss", "#ffaa00", "#FFF", "rgb(0, 0, 0)", "en-US"],
    *["zh-Hans", "Ctrl+Shift+S", "Alt+F4", "Ctrl-C", "⌘K", "Cmd+Enter", ":func:`print`"],
    *["josé@example.com", "o'brien@a.org", "HTTPS://A.COM/B", "https://a.com/?b[1]=c", "bbc.co.jp"],
    *["__init__", "_private_var", "%I64d", "{{ x | f({a:1}) }}", '<img title="a > b"/>', "{{{x}}}"],
    *["%s", "%d", "%1$s", "%(name)s", "%.2f", "%-5d", "%lld", "%@", "%2$@", "%%", "%{count}"],
    *["%1", "%L2", "%n", "%Y", "%PATH%", "{}", "{0}", "{name!r}", "{n:>4}", "{n, number}"],
    *["{{ user.name }}", "{{count, number}}", "{% url 'a' %}", "${HOME}", "{ $user }", "$name"],
    *["`a <b> c`", "<code>x < 1</code>", "<img src='a.png'/>", "<file>", "&amp;", "\\n", "@tom"],
    *["https://example.com/a_(b)?c=1&d=%20#e", "www.example.org/中文", "example.com/docs"],
    *["tom.lee+x@mail.example.com", "max_tokens", "--dry-run", "print()", "/usr/bin/env"],
    *["C:\\Users\\tom", "setup.cfg", "🐱", "👍🏽", "👨‍👩‍👧", "🇨🇳", "1️⃣", "❤️", "→", "\ufffd", "<"],
]


def codes(text):
    return [span.code for span in spans_of(paired(with_protected(items_of((text,)))))]


@pytest.mark.parametrize("code", ALONE)
def test_each_kind_is_one_span_wherever_it_stands(code):
    for text in (f"See {code} now", f"See {code}.", f"(see {code})", f"请看：{code}。", code):
        assert codes(text) == [code], text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Open** the *door* _now_", ["**", "**", "*", "*", "_", "_"]),
        ("See [the docs](https://a.com/b_c).", ["[", "](https://a.com/b_c)"]),
        ('<a href="%(url)s">Go</a> <0>on</0>', ['<a href="%(url)s">', "</a>", "<0>", "</0>"]),
        ("- one\n  2) two\n> # three\n- [x] four", ["-", "  2)", "> #", "- [x]"]),
        ("MMM d, yyyy", ["MMM d, yyyy"]),
        ("h:mm a", ["h:mm a"]),
        ("一\n1、二\n• 三", ["1、", "•"]),
        ("第1%d页，2%ld 看/usr/bin和$HOME吧", ["%d", "%ld", "/usr/bin", "$HOME"]),
        ("看https://a.cn/b这里", ["https://a.cn/b"]),
        (
            "{n, plural, one {# file} other {{n} files}}",
            ["{n, plural, one {", "#", "} other {", "{n}", "}}"],
        ),
    ],
)
def test_spans_in_context(text, expected):
    assert codes(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "A non-US, pro-EU, ex-UK man is #1 in issue #123, 5 mm off. Shift-based control + care.",
        "A mm",
        "50% discount, a 5%-off deal, 10%-20% and 100% sure.",
        "It costs $5, or US$ 6 and/or 3 * 4 * 5 - so he said.",
        "The U.S. e.g. Mr. Li [sic] (a friend) came at 10:30 on 3/4/2020 for R&D.",
        "Wait...what? He left.Come back! 他说：“有50%的人。”",
    ],
)
def test_prose_has_none(text):
    assert codes(text) == []


@given(
    st.lists(st.sampled_from([*ALONE, *MARKS, "<b>", "</b>", "</i>", "**", "[", "](", "a", " "]))
)
def test_nothing_is_lost_and_all_pairs_nest(parts):
    items = paired(with_protected(items_of(("".join(parts),))))
    assert spelled(as_source(items)) == "".join(parts)
    assert unmatched(spans_of(items)) == []
