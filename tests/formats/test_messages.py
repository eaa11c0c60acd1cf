import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyicumessageformat import Parser

from garbling import garbled
from keras_transformer.errors import InputError
from keras_transformer.formats.json.document import read_messages

PLURAL = "{n, plural, one {# file} other {# files}}"


def shouted(pieces):
    return tuple(piece.upper() if isinstance(piece, str) else piece for piece in pieces)


def written(text, translate=shouted, lang="de"):
    document = read_messages(text, "en.json", lang)
    return document.write([translate(segment.pieces) for segment in document.segments]).decode()


def translated(value, translate=shouted, lang="de"):
    return json.loads(written(json.dumps(value), translate, lang))


def seen(value):
    """The segments, with each tag in square brackets."""
    segments = read_messages(json.dumps(value), "en.json", "de").segments
    return ["".join(p if isinstance(p, str) else f"[{p.code}]" for p in s.pieces) for s in segments]


def leaves(value, path=()):
    if not isinstance(value, dict):
        return [(path, value)]
    return [leaf for key, inner in value.items() for leaf in leaves(inner, (*path, key))]


def arguments(message):
    """Those of an ICU message, as another parser finds them."""

    def names(nodes):
        for node in (node for node in nodes if isinstance(node, dict)):
            yield node["name"]
            for branch in node.get("options", {}).values():
                yield from names(branch)

    return set(names(Parser().parse(message)))


def shown(message, **values):
    """What a program would show, counting as in English."""

    def show(node):
        if isinstance(node, str):
            return node
        value, options = values[node["name"]], node.get("options")
        if not options:
            return str(value)
        key = next(k for k in (f"={value}", "one" * (value == 1), value, "other") if k in options)
        return "".join(map(show, options[key]))

    return "".join(map(show, Parser().parse(message)))


def test_real_files_come_back_the_same_or_valid(shared_data):
    paths, rng = sorted(shared_data.glob("documents/json/*.en.json")), random.Random(0)
    assert paths
    for path in paths:
        text = path.read_bytes().decode()
        assert written(text, tuple, "ru") == text
        garbage = json.loads(written(text, lambda pieces: garbled(pieces, rng), "ru"))
        for (key, old), (same_key, new) in zip(
            leaves(json.loads(text)), leaves(garbage), strict=True
        ):
            assert key == same_key
            if re.search(", plural,|defaultMessage", text) and "{{" not in old:
                assert arguments(new) == arguments(old)
            else:
                assert sorted(re.findall("{.*?}+", new)) == sorted(re.findall("{.*?}+", old))


def choices(inner):
    plural = st.builds("{{n, plural, one {{{}}} other {{# {}}}}}".format, inner, inner)
    other = st.builds("{{m, plural, =0 {{{}}} other {{{} #}}}}".format, inner, inner)
    select = st.builds("{{g, select, f {{she}} other {{{}}}}}".format, inner)
    return st.lists(inner | plural | other | select, min_size=1, max_size=3).map(" ".join)


ICU = st.recursive(st.sampled_from(["a", "it''s", "l'eau", "'{'", "{x}"]), choices, max_leaves=5)


@given(ICU, st.integers(), st.sampled_from(["de", "zh", "ru"]))
def test_generated_icu_messages_keep_their_meaning(message, seed, lang):
    file, rng = {"a": message, "b": PLURAL}, random.Random(seed)
    assert translated(file, tuple, lang) == file
    assert arguments(translated(file, lambda p: garbled(p, rng), lang)["a"]) == arguments(message)
    loud = translated(file, shouted, lang)["a"]
    for values in [{"n": 1, "m": 0, "g": "f", "x": 7}, {"n": 2, "m": 3, "g": "m", "x": 7}]:
        assert shown(loud, **values) == shown(message, **values).upper()


TEXT = st.text('ab é你🐱"\\/{}|@:$\n\0', max_size=8)
VALUES = st.recursive(TEXT | st.integers(), lambda v: st.dictionaries(TEXT, v), max_leaves=5)


@given(VALUES, st.booleans(), st.integers())
def test_generated_files_keep_their_keys(value, only_ascii, seed):
    text, rng = json.dumps(value, ensure_ascii=only_ascii, indent=1), random.Random(seed)
    assert written(text, tuple) == text
    garbage = json.loads(written(text, lambda pieces: garbled(pieces, rng)))
    assert [key for key, _ in leaves(garbage)] == [key for key, _ in leaves(value)]


def test_only_the_messages_change():
    text = '{\r\n\t"b" : ["%s", 1.50, 1E3, null],\r\n\t"a":{"k\\u0065y":"%s", "e": ""} }'
    assert written(text % ("x", "y")) == text % ("X", "Y")
    places = [segment.place for segment in read_messages(text, "en.json", None).segments]
    assert places == ["key b.0", "key a.key"]


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("a", "ü/>"),
        (r"\u00e9", r"\u00fc/>"),
        (r"\u00E9\/", r"\u00FC\/>"),
        (r"é\u003e", r"ü/\u003e"),
    ],
)
def test_escapes_are_in_the_files_own_style(source, wanted):
    assert written(f'["{source}"]', lambda _: ("ü/>",)) == f'["{wanted}"]'


def test_half_a_surrogate_pair_stays_escaped():
    assert written(r'["é\ud83d"]') == r'["É\ud83d"]'


def test_each_branch_is_a_whole_sentence():
    message = "{x} has {n, plural, one {# cat} other {# cats}} in {m, plural, other {# rooms}}."
    assert seen([message]) == [
        "[{x}] has [{n, number}] cat in [#] rooms.",
        "[{x}] has [{n, number}] cats in [#] rooms.",
    ]


def test_choices_stay_fragments_where_sentences_are_not_feasible():
    assert len(seen([" and ".join([PLURAL] * 20)])) == 41
    offset = "{n, plural, offset:1 other {# and {g, select, f {her} other {him}}}}"
    assert seen([offset]) == ["[#] and [{g, select}]", "her", "him"]
    assert translated([offset], lang="zh") == [
        "{n, plural, offset:1 other {# AND {g, select, f {HER} other {HIM}}}}"
    ]


@pytest.mark.parametrize(
    ("lang", "message", "wanted"),
    [
        ("ru", PLURAL, "one {# FILE} few {# FILES} many {# FILES} other {# FILES}"),
        ("de", "{n, plural, one {a} other {# b}}", "one {A} other {# B}"),
        ("lt", "{n, plural, one {a} other {#}}", "=1 {A} one {#} few {#} many {#} other {#}"),
        ("fr", "{n, selectordinal, other {#th}}", "one {#TH} other {#TH}"),
    ],
)
def test_the_categories_of_the_target_language_are_supplied(lang, message, wanted):
    assert translated([message], lang=lang)[0].split(", ", 2)[2] == wanted + "}"


def test_plurals_need_a_language():
    with pytest.raises(InputError, match=r"key a: .* --target-lang"):
        translated({"a": PLURAL}, lang=None)


@pytest.mark.parametrize("text", ["l'", "{x}", "'{'}'", "# ''", "'#", "it's"])
def test_what_the_model_writes_stays_text_in_icu(text):
    (message,) = translated([PLURAL], lambda pieces: (text, pieces[0], text))
    assert shown(message, n=2) == f"{text}2{text}"


def test_the_syntax_of_i18next_and_vue_is_kept():
    messages = ["$t(a.b, {'n': 1}) and {{- x}}", "see @.lower:a.b or {'@'}", "no cat | {n} cats"]
    assert seen(messages) == [
        "[$t(a.b, {'n': 1})] and [{{- x}}]",
        "see [@.lower:a.b] or [{'@'}]",
        "no cat ",
        " [{n}] cats",
    ]
    assert translated(messages)[2] == "NO CAT | {n} CATS"
    assert translated(["@:key a"], lambda pieces: (pieces[0], "好")) == ["@:key 好"]
    assert translated(["a"], lambda _: ("{ | @:b $t(c)",)) == ["｛ ｜ ＠:b ＄t(c)"]


def test_a_chrome_extensions_notes_are_not_messages():
    notes = {"description": "a greeting", "placeholders": {"who": {"content": "$1"}}}
    file = {"hi": {"message": "hi $who$, pay $$5", **notes}, "bye": {"message": "bye"}}
    assert seen(file) == ["hi [$who$], pay $5", "bye"]
    assert translated(file)["hi"] == {"message": "HI $who$, PAY $$5", **notes}


def test_elsewhere_a_description_is_a_message():
    assert seen({"a": {"message": "x", "description": "y"}, "b": "z"}) == ["x", "y", "z"]
    assert seen({"a": {"message": "x", "title": "y"}}) == ["x", "y"]


def test_arb_keeps_its_metadata_and_has_no_quoting():
    file = {"@@locale": "en", "a": "open '{name}'", "@a": {"description": "x"}, "b": PLURAL}
    assert read_messages(json.dumps(file), "app.arb", "de").source_lang == "en"
    assert translated(file, tuple) == file
    result = translated(file, lang="pt-BR")
    assert [*result.values()][:3] == ["pt_BR", "OPEN '{name}'", {"description": "x"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1"),
        ('{\r"a": "b",\r}', "line [23], column .* cannot be read"),
        ("[" * 100_000, "column 101: .* more than 100 deep"),
        ('{"a": "{n, plural, one {x}}"}', 'key a: .* no "other"'),
        ('{"a": "{n, plural, other {x}"}', "key a: .* not closed"),
        ('{"a": "%s"}' % ("{n, select, other {" * 5000), "key a: .* more than 10 deep"),
    ],
    ids=range(6),
)
def test_a_damaged_file_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=f"en.json, .*{message}"):
        written(text)
