import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_transformer.translation.placeholders import missing_placeholders
from keras_transformer.translation.sentences import split_sentences

pieces = st.sampled_from(
    ["Go", "。", ". ", "?", " ", "\n", "\r\n", "“", "”", "好", "Mr.", "\u2028"]
)
texts = st.one_of(st.lists(pieces).map("".join), st.text(st.characters(codec="utf-8")))


@given(texts, st.sampled_from(["en", "zh-CN", "de", "no such language", None]))
def test_splitting_loses_nothing(text, lang):
    outline = split_sentences(text, lang)
    parts = zip(outline.gaps, [*outline.sentences, ""], strict=True)
    assert "".join(gap + sentence for gap, sentence in parts) == text
    assert not "".join(outline.gaps).strip()


@pytest.mark.parametrize("space", "\xa0\u2009\u202f\u3000")
def test_every_kind_of_space_splits_as_a_plain_one_does_and_is_kept(space):
    text = "Take vitamin C . It helps. Why?"
    expected = [each.replace(" ", space) for each in split_sentences(text, "en").sentences]
    assert split_sentences(text.replace(" ", space), "en").sentences == expected


def test_abbreviations_and_decimals_end_no_sentence():
    outline = split_sentences("Mr. Li paid 3.50 for it. Why?", "en")
    assert outline.sentences == ["Mr. Li paid 3.50 for it.", "Why?"]


@pytest.mark.parametrize(
    ("text", "lang", "translations", "expected"),
    [
        ("  Go. Now.\r\n\nHi\n", "zh", ["走。", "快。", "嗨"], "  走。快。\r\n\n嗨\n"),
        ("Go. Now.", None, ["走。", "快。"], "走。快。"),
        ("走。快。\n嗨", "en", ["Go.", "Now.", "Hi"], "Go. Now.\nHi"),
        ("Go.  Now.", "de", ["Geh.", "Jetzt."], "Geh.  Jetzt."),
        ("走。快。", "ko", ["가.", "빨리."], "가. 빨리."),
        (" \n", "zh", [], " \n"),
    ],
)
def test_spacing_follows_the_target_language(text, lang, translations, expected):
    assert split_sentences(text, None).join(translations, lang) == expected


@pytest.mark.parametrize(
    ("source", "translation", "lost"),
    [
        ("%s of %d, {name}", "{name}：%d 之 %s", []),
        ("%s and %s", "%s", ["%s"]),
        ("%(n)d %1$s {0} { $user } {{x}}", "", ["%(n)d", "%1$s", "{0}", "{ $user }", "{{x}}"]),
        ("50% discount, 100%% sure {a, b}", "", []),
    ],
)
def test_missing_placeholders(source, translation, lost):
    assert missing_placeholders(source, translation) == lost
