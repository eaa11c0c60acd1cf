"""Texts through scripted engines: what is kept, what is tried in turn, and what is said."""

import random
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_transformer as kt
from scripted import Scripted, Shouter, garbage_engine

SPANS = ["%s", "%(n)d", "{name}", "{{ x }}", "`a b`", "https://a.com/b", "🐱", "<br>", "a@b.org"]
WORDS = ["Open", "the door", "12", "好", ".", "。", ",", "“", "”", "\n", "X1", "[1]", "Tom"]
parts = st.recursive(
    st.sampled_from(SPANS + WORDS),
    lambda inner: st.lists(inner, min_size=1).map(lambda x: f"<b>{' '.join(x)}</b>"),
    max_leaves=6,
)
texts = st.lists(parts, max_size=8).map(" ".join)


def one(model, text, **options):
    [result] = model.paragraphs([text], **options)
    return result


@pytest.mark.parametrize(
    ("text", "read", "expected"),
    [
        ("Open %s, {name}!", ["Open X1, X2!"], "OPEN %s, {name}!"),
        ("**Open the door.**", ["Open the door."], "**OPEN THE DOOR.**"),
        ("<p>hello</p>", ["hello"], "<p>HELLO</p>"),
        ("- I love cats 🐱", ["I love cats"], "- I LOVE CATS 🐱"),
        ("<b>Go</b> to <i>%s</i>.", ["X1 Go X2 to X3."], "<b>GO</b> TO <i>%s</i>."),
        ("<b>Go. Run</b> now.", ["Go.", "Run X1 now."], "<b>GO. RUN</b> NOW."),
        ("Part {0}.{1}: go", ["Part X1: go"], "PART {0}.{1}: GO"),
        ("X1 has %dpx.", ["X1 has X2 px."], "X1 HAS %dPX."),
        (
            "He said: “Go. Run.” Yes.",
            ["He said:", "Go.", "Run.", "Yes."],
            "HE SAID: “GO. RUN.” YES.",
        ),
        ('"Stop!" he said (twice).', ['"Stop!" he said (twice).'], '"STOP!" HE SAID (TWICE).'),
    ],
)
def test_what_the_model_reads_and_what_the_user_gets(text, read, expected):
    model = Shouter()
    assert model.translate(text) == expected
    assert sorted(x for call in model.calls for x in call.sentences) == sorted(read)


@pytest.mark.parametrize("text", ["2024", "👍", "* * *", "---", "。", "%s: %d", " ", "", "a@b.org"])
def test_text_with_no_words_never_meets_the_model(text):
    model = Shouter("!")
    assert (model.translate(text), model.calls) == (text, [])


@given(texts)
def test_an_engine_that_changes_nothing_gives_the_text_back(text):
    result = one(Scripted(lambda source: [source], "en-GB"), text)
    assert (result.text, result.warnings) == (text, [])


@given(texts, st.integers(0, 10**6))
def test_garbage_loses_no_span_and_keeps_the_tags_nested(text, seed):
    found = one(garbage_engine(random.Random(seed)), text).text
    for span in SPANS:  # Where a sentence has nothing to protect, the model may write anything.
        exactly = span not in ("%s", "🐱")
        assert found.count(span) == text.count(span) or (
            not exactly and found.count(span) > text.count(span)
        )
    assert found.count("</b>") == text.count("</b>")
    assert "\ufffd" not in found and found.count("\n") == text.count("\n")


def test_the_best_hypothesis_that_passes_wins():
    model = Scripted(
        lambda _: ["120本书", "X1有书书书书书1250", "X1有\ufffd1250", "X1有1250本书"], "zh"
    )
    result = one(model, "%s has 1,250 books")
    assert (result.text, result.warnings) == ("%s有1250本书", [])
    assert result.sentences[0].seen == ("X1 has 1,250 books", "X1有1250本书")


@pytest.mark.parametrize("bad", ["X2 a X1 b", "X1 X2 a b", "X1 a X2 X2", "X1 a X2 X7", "a X2"])
def test_crossed_empty_doubled_made_up_or_lost_tags_fail(bad):
    model = Scripted(lambda _: [bad, "b X1 a X2"], "de")
    assert model.translate("<b>one</b> two") == "b <b>a</b>"


def test_other_placeholders_are_tried_in_turn():
    model = Scripted(lambda source: ["汤姆来了" if "Tom" in source else "他来了"], "zh")
    assert model.translate("%s came") == "%s来了"
    read = [source for call in model.calls for source in call.sentences]
    assert read == ["X1 came", "X1 came", "[1] came", "Tom came"]


def test_at_last_the_words_go_piece_by_piece_with_a_warning():
    model = Scripted(
        lambda source: [re.sub(r"X\d|[^a-z ]|om\b|ary", "", source).upper() + "."], "de"
    )
    with pytest.warns(UserWarning, match=r"Text 1: Translated piece by piece, to keep %s, \{n\}"):
        assert model.translate("copy %s, then {n} now") == "COPY %s, THEN {n} NOW"


def test_a_number_that_no_hypothesis_keeps_is_hidden_or_named():
    model = Scripted(lambda source: [source.replace("1,250", "120").upper()], "de")
    assert model.translate("I have 1,250 books.") == "I HAVE 1.250 BOOKS."
    result = one(Scripted(lambda _: ["Ich habe 120."], "de"), "I have 1,250 books.")
    assert result.warnings == ["The translation lacks the number 1,250."]


def test_a_loop_or_a_broken_character_that_every_hypothesis_has_is_cut():
    result = one(Scripted(lambda _: ["我很很很很很好\ufffd"], "zh"), "I am fine")
    assert result.text == "我很好"
    assert Counter(warning.split()[2] for warning in result.warnings) == {"wrote": 1, "repeated": 1}


def test_sentences_inside_chinese_quotes():
    model = Scripted(lambda source: [f"S{len(source)}."], "en", "zh")
    assert model.translate("他说：“走。快走。好吗？”然后走了。") == "S3. “S2. S3. S3.” S5."


def test_an_address_does_not_run_into_chinese():
    model = Scripted(lambda _: ["请看X1的说明"], "zh")
    assert model.translate("See https://a.com/ for help") == "请看 https://a.com/ 的说明"


def test_a_glossary_fixes_whole_terms_and_the_longest_wins():
    terms = {
        "file": "Datei",
        "file system": "dateisystem",
        "Apple": "",
        "C++": "C++",
        "猫": "Katze",
    }
    text = "File system of Apple has a file, apple files, C++ and 小猫 in `file`"
    assert Shouter().translate(text, glossary=terms) == (
        "Dateisystem OF Apple HAS A Datei, APPLE FILES, C++ AND 小Katze IN `file`"
    )


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.tsv", "Acme\t\ndoor\tTür\n", "THE Acme Tür"),
        ("a.csv", "\ufeffde,en\r\n,Acme\r\nTür,door\r\n", "THE Acme Tür"),
        ("a.csv", "en,fr,de\ndoor,porte,Tür\nAcme,Acme,Acme\n", "THE Acme Tür"),
        ("a.csv", "Acme,\ndoor,\n", "THE Acme door"),
        ("a.tsv", "source\ttarget\nAcme\t\n", "THE Acme DOOR"),
        ("a.txt", "Acme\n", "THE Acme DOOR"),
    ],
)
def test_glossaries_as_people_save_them(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content.encode())
    assert Shouter().translate("the Acme door", glossary=tmp_path / name) == expected


def test_what_the_model_joins_to_an_address_is_set_apart():
    model = Scripted(lambda _: ["zur X1-Seite der X2s"], "de")
    assert model.translate("to https://a.com/x of {n}") == "zur https://a.com/x Seite der {n}s"
    model = Scripted(lambda _: ["X1-Dateien im X2-Link-X3"], "de")
    assert model.translate("%d files in <a>link</a>.") == "%d Dateien im <a>Link</a>"


def test_an_output_with_no_words_is_no_translation():
    assert Scripted(lambda _: ["- - -", "Bruch"], "de").translate("break") == "Bruch"


def test_terms_side_by_side_are_spaced_as_their_language_is():
    terms = {"打开": "open", "文件": "file", "the": "这", "door": "门"}
    assert Shouter().translate(["打开文件", "the door"], glossary=terms) == ["open file", "这门"]


@pytest.mark.parametrize(
    ("old", "expected"),
    [("%2$s, %1$s", "%2$s, %1$s"), ("%s\nund %s", "%s und %s"), ("nur %s", "%s AND %s")],
)
def test_a_memory_is_not_trusted_with_placeholders_or_lines(old, expected):
    assert Shouter().translate("%s and %s", memory={"%s and %s": old}) == expected


def test_a_term_matches_however_its_accents_are_stored():
    for term, text in (("cafe\u0301", "a café"), ("café", "a cafe\u0301")):
        assert Shouter().translate(text, glossary={term: "Lokal"}) == "A Lokal"


def test_a_glossary_for_other_languages_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("en,fr\ndoor,porte\n")
    with pytest.raises(kt.InputError, match="has fr where the model has de"):
        Shouter().translate("door", glossary=tmp_path / "a.csv")


def test_a_memory_gives_whole_texts_and_single_sentences():
    memory, model = {"Save %s.": "%s sichern.", "One. Two.": "Eins und zwei."}, Shouter()
    found = model.paragraphs(
        [" One.  Two.", "Go. Save %s.", "save %s."], resources=model.read_resources(None, memory)
    )
    assert [each.text for each in found] == [" Eins und zwei.", "GO. %s sichern.", "SAVE %s."]
    assert [each.reused for each in found] == [True, False, False]


def test_every_alternative_has_the_spans():
    result = one(Shouter(), "Open %s. Now", n_best=2, whole_lines=True)
    assert [each.text for each in result.alternatives] == ["OPEN %s. NOW", "OPEN %s. NOW?"]
