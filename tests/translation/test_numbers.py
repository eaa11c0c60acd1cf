import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from keras_transformer.corpus.numbers import in_chinese
from keras_transformer.translation.checks.loops import without_loops
from keras_transformer.translation.checks.numbers import as_written, lost_numbers

KEPT = [
    ("zh", "自 20 世纪 70 年代以来", "en", "since the 1970s"),
    ("en", "1,250 books", "de", "1.250 Bücher"),
    ("en", "1,250 books", "fr", "1 250 livres"),
    ("en", "1,250 books", "zh", "1250本书"),
    ("en", "1,250 books", None, "1,250"),
    ("en", "3.5 kg", "de", "3,5 kg"),
    ("en", "3 cats", "zh", "三只猫"),
    ("en", "2 cats", "zh", "两只猫"),
    ("en", "a 3-year plan", "de", "ein dreijähriger Plan"),
    ("en", "the 3rd time", "de", "das dritte Mal"),
    ("zh", "3只猫", "en", "three cats"),
    ("en", "2 million", "zh", "200万"),
    ("en", "2 million", "zh", "两百万"),
    ("en", "2 to 3 million", "zh", "200万到300万"),
    ("en", "$1.5bn", "de", "1,5 Milliarden Dollar"),
    ("en", "2 billion", "de", "2 Mrd."),
    ("zh", "1亿2000万", "en", "120 million"),
    ("zh", "5千克", "en", "5 kg"),
    ("en", "in 2024", "zh", "二〇二四年"),
    ("zh", "5月3日", "en", "May 3"),
    ("en", "at 5:30 pm", "de", "um 17.30 Uhr"),
    ("en", "at 5:00", "zh", "5点"),
    ("en", "the 1990s", "zh", "20世纪90年代"),
    ("en", "on 12/03/2020", "de", "am 12.03.2020"),
    ("en", "at 3:00 p.m.", "de", "um 15 Uhr"),
    ("zh", "20世纪70年代", "en", "the 1970s"),
    ("zh", "下午5点", "en", "at 17:00"),
    ("en", "It is -5", "zh", "零下5度"),
    ("en", "2013-14", "de", "2013/2014"),
    ("en", "12 dogs", "zh", "１２只狗"),
    ("en", "three", "zh", "四"),  # Only the source's digits are checked.
]
LOST = [
    ("en", "1,250 books", "zh", "120本书", "1,250"),
    ("en", "1,250 books", "de", "1,250 Bücher", "1.250"),
    ("en", "2024", "zh", "20204。", "2024"),
    ("en", "3 cats", "zh", "三十只猫", "3"),
    ("zh", "6只猫", "en", "sixty cats", "6"),
    ("en", "3 cats and 3 dogs", "de", "3 Katzen und 4 Hunde", "3"),
    ("en", "2 million", "zh", "2万", "2,000,000"),
    ("en", "2 billion", "de", "2 Billionen", "2.000.000.000"),
    ("en", "3.5", "de", "5,3", "3,5"),
    ("en", "version 3.10", "de", "Version", "3.10"),
    ("en", "version 1.2.3", "de", "Version 3.2.1", "1.2.3"),
    ("en", "It is -5", "de", "Es sind 5", "-5"),
    ("en", "1 book", "de", "7 Bücher und einen Hund", "1"),
    ("zh", "10本书", "en", "tennis books", "10"),
    ("zh", "5本书", "en", "I may have books", "5"),
    ("en", "9" * 30 + " million", "de", "viel", "9" * 30 + " million"),
]


@pytest.mark.parametrize(("source_lang", "source", "lang", "translation"), KEPT)
def test_a_number_may_change_its_form(source_lang, source, lang, translation):
    assert lost_numbers(source, translation, (source_lang, lang)) == []


@pytest.mark.parametrize(("source_lang", "source", "lang", "translation", "right"), LOST)
def test_but_not_its_value(source_lang, source, lang, translation, right):
    [lost] = lost_numbers(source, translation, (source_lang, lang))
    assert as_written(lost, source, (source_lang, lang)) == right


@given(st.integers(0, 10**8 - 2), st.sampled_from(["en", "de", "fr", "zh"]))
def test_any_number_in_any_language(number, lang):
    def write(n):
        return in_chinese(n) if lang == "zh" else format_decimal(n, locale=lang)

    assert not lost_numbers(f"{number:,}", write(number), ("en", lang))
    assert number == 0 or lost_numbers(f"{number:,}", write(number + 1), ("en", lang))


@given(st.text(st.sampled_from("0123456789.,:' 万亿千点一十pm-s٣²")), st.text("01.,万点十 "))
def test_a_text_keeps_its_own_numbers(text, other):
    assert lost_numbers(text, text, ("en", "en")) == []
    for lost in lost_numbers(text, other, ("en", "zh")):
        assert as_written(lost, text, ("en", "de"))


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("I go.", "我去去去去去了。", "我去了。"),
        ("Who?", "I don't know, I don't know, I don't know.", "I don't know."),
        ("Hi", "Hallolololololo!", "Hallo!"),
        ("No, no, no, no!", "不，不，不，不！", None),
        ("No, no, no!", "Nein, nein, nein, nein!", None),
        ("very very kind", "非常非常非常好", None),
        ("1e20", "1" + "0" * 20, None),
        ("8888", "八八八八", None),
        ("a million", "1000000", None),
        ("Thanks", "谢谢。", None),
        ("those who", "die, die die Tür öffnen", None),
    ],
)
def test_loops_are_cut(source, translation, expected):
    assert without_loops(translation, source) == (expected or translation)


def test_only_the_start_of_a_huge_source_can_excuse_a_loop():
    filler, echo = " " * 10_000, "No, no, no, no! "
    assert without_loops("不，不，不，不！", echo + filler) == "不，不，不，不！"
    assert without_loops("不，不，不，不！", f"{filler} {echo}") == "不！"
