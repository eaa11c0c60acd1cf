import pytest
from hypothesis import given
from hypothesis import strategies as st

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
    assert not any(map(str.isalnum, "".join(outline.gaps)))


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
    ("text", "lang", "expected"),
    [
        ("“一。二。三。四。五。”", "zh", "一。|二。|三。|四。|五。"),
        ('"It is. It was," he said. Yes.', "en", "It is.|It was,|he said.|Yes."),
        ("(It is. It was.) Yes (see Fig. 3).", "en", "It is.|It was.|Yes (see Fig. 3)."),
        ("It’s “Tom’s. Mine too.”", "en", "It’s|Tom’s.|Mine too."),
        ("It is big (max. 5 MB) here.", "en", "It is big (max. 5 MB) here."),
        ('See "Mamma Mia! Here We Go" now.', "en", 'See "Mamma Mia! Here We Go" now.'),
        ("《你好！李焕英》很好看。", "zh", "《你好！李焕英》很好看。"),
        ("“一。二”。", "zh", "一。|二"),
        ("'It is. It was.'", "en", "'It is.|It was.'"),
        ('He said "Go." "Why?" she asked.', "en", 'He said "Go."|"Why?" she asked.'),
    ],
)
def test_quotes_and_brackets_are_split_inside(text, lang, expected):
    assert "|".join(split_sentences(text, lang).sentences) == expected


def test_a_long_line_is_split_as_its_parts_are():
    sentences = [f'Mr. Li said "no" {n} times.' for n in range(600)]
    assert split_sentences(" ".join(sentences), "en").sentences == sentences
