"""What a model is given to read, and the checks of what it writes."""

from dataclasses import replace

import pytest

from benchmarks.checks import objections
from keras_transformer.translation.retrying import faults_of
from scripted import Scripted

WRONG = [
    ("en", "zh", "Never delete this folder.", "删除此文件夹。", "lost the negation"),
    ("en", "de", "Don't touch it.", "Berühren Sie es.", "lost the negation"),
    ("fr", "en", "Ne buvez pas cette eau.", "Drink this water.", "lost the negation"),
    ("zh", "en", "任何人都可以用。", "No one can use it.", "added the negation"),
    ("en", "zh", "Deselect all items", "选择所有项", "opposite"),
    ("en", "zh", "Take 5 mg.", "服用五公斤。", "another unit"),
    ("en", "zh", "Add 250 ml.", "加250毫米。", "another unit"),
    ("en", "zh", "Walk 3 m.", "走3毫米。", "another unit"),
    ("en", "fr", "Drive 5 miles.", "Roulez 5 kilomètres.", "another unit"),
    ("en", "zh", "It costs HK$350.", "售价350美元。", "another unit"),
    ("zh", "en", "收入35亿元。", "It earned NT$3.5 billion.", "another unit"),
    ("en", "zh", "Go at 6:45 a.m.", "下午6:45走。", "time of day"),
    ("en", "de", "Go at 9 p.m.", "Geh um 9 Uhr.", "time of day"),
    ("zh", "en", "晚上8点见。", "See you at 8 am.", "time of day"),
    ("zh", "en", "有一千四百人。", "There are four hundred people.", "一千四百"),
    ("en", "de", "Two hundred and five came.", "Zweihundert kamen.", "Two hundred and five"),
    ("zh", "en", "请把PPT发给我。", "Send me the PPPT.", '"PPT"'),
    (
        "en",
        "zh",
        "The room was clean, the staff were kind and we slept well.",
        "房间干净。",
        "shorter",
    ),
]
RIGHT = [
    ("en", "zh", "I am unable to come.", "我不能来。"),
    ("en", "zh", "It is very good, and differs from ours.", "它非常不错，和我们的不同。"),
    ("en", "de", "It is not possible.", "Es ist unmöglich."),
    ("en", "zh", "Take 5 mg.", "服用5毫克。"),
    ("en", "zh", "It weighs 5 pounds.", "它重5磅。"),
    ("en", "de", "After 5 km.", "Nach fünf Kilometern."),
    ("zh", "en", "收入35亿元。", "It earned 3.5 billion yuan."),
    ("en", "de", "Go at 9 p.m.", "Geh um 21 Uhr."),
    ("en", "zh", "Go at 6:45 a.m.", "早上6:45走。"),
    ("zh", "en", "有一千四百人。", "There are one thousand four hundred people."),
    ("zh", "de", "有三百二十万人。", "Es sind 3,2 Millionen Menschen."),
    ("zh", "en", "我十分感谢。", "I am very grateful."),
    ("en", "fi", "Never take 5 mg at 9 p.m.", "Ota 5 kg klo 9."),  # It cannot judge.
]


@pytest.mark.parametrize(("ours", "theirs", "source", "translation", "cause"), WRONG)
def test_a_changed_meaning_is_named(ours, theirs, source, translation, cause):
    assert any(cause in fault for fault in faults_of(source, translation, (ours, theirs)))


@pytest.mark.parametrize(("ours", "theirs", "source", "translation"), RIGHT)
def test_a_right_translation_passes(ours, theirs, source, translation):
    assert faults_of(source, translation, (ours, theirs)) == []


@pytest.mark.parametrize("languages", [("en", "zh"), ("zh", "en"), ("en", "de"), ("de", "en")])
def test_few_human_translations_are_objected_to(shared_data, languages):
    found = objections(shared_data / "test-sets/flores200", languages)
    assert sum(map(bool, found)) <= 0.03 * len(found)


def one(source, table, languages=("en", "zh")):
    model = Scripted(lambda text: table.get(text, ["???"]), *languages[::-1])
    [result] = model.paragraphs([source])
    return result.text, result.warnings


@pytest.mark.parametrize(
    ("source", "table", "expected"),
    [
        ("Do not go.", {"Do not go.": ["走。", "别走。"]}, "别走。"),
        ("Never go.", {"Never go.": ["走。", "无法走。"], "Do not go.": ["不要走。"]}, "不要走。"),
        ("Take 5 mg.", {"Take 5 mg.": ["服5公斤。"], "Take X1.": ["服X1。"]}, "服5毫克。"),
        ("Go at 9 pm", {"Go at 9 pm": ["上午9点走"], "Go at X1": ["X1走"]}, "晚上9:00走"),
        (
            "If it rains, do not go.",
            {
                "If it rains, do not go.": ["下雨就走。"],
                "If it rains": ["如果下雨。"],
                "do not go.": ["别走。"],
            },
            "如果下雨，别走。",
        ),
    ],
)
def test_a_retry_mends_it(source, table, expected):
    assert one(source, table) == (expected, [])


def test_a_warning_is_the_last_resort():
    _, [warning] = one("Do not go.", {"Do not go.": ["走。"]})
    assert 'lost the negation "not"' in warning


class Reads(Scripted):
    """Its vocabulary has a few words whole, and spells the others."""

    def __init__(self, source_lang="en"):
        super().__init__(lambda text: [text], "fi", source_lang)

    def count_tokens(self, sources):
        known = "do Do not leave the car in to at open London NASA a word ; ."
        return [sum(1 if x in known.split() else len(x) for x in each.split()) for each in sources]

    def read(self, text):
        assert self.paragraphs([text])[0].warnings == []
        return self.calls[0].sentences


@pytest.mark.parametrize(
    ("lang", "text", "read"),
    [
        (
            "en",
            "DO NOT LEAVE THE CAR AT NASA IN LONDON.",
            ["Do not leave the car at NASA in London."],
        ),
        ("en", "Leave the Car in Zwickau", ["Leave the car in Zwickau"]),
        ("en", "Leave the car in London", ["Leave the car in London"]),
        (
            "en",
            "Open on Sept. 5 at approx. 10. Go.",
            ["Open on September 5 at approximately 10.", "Go."],
        ),
        ("en", "I said no. Go.", ["I said no.", "Go."]),
        ("zh", "今天下雨了 我没带伞 衣服都湿了", ["今天下雨了，我没带伞，衣服都湿了"]),
        ("zh", "打开 文件", ["打开 文件"]),
        ("zh", "好。Please bring your laptop.", ["好。"]),
    ],
)
def test_what_the_model_reads(lang, text, read):
    assert sorted(Reads(lang).read(text)) == sorted(read)


@pytest.mark.parametrize("pause", ["; ", ", ", " "])
def test_a_sentence_over_the_window_is_never_cut(pause):
    model, text = Reads(), pause.join(f"a word w{n}" for n in range(200))
    [result] = model.paragraphs([text])
    assert (result.text, result.warnings) == (text, [])
    read = [sentence for call in model.calls for sentence in call.sentences]
    assert max(model.count_tokens(read)) < model.settings.max_tokens


def test_what_a_vocabulary_cannot_spell_is_kept():
    model = Scripted(lambda text: [text.encode("ascii", "ignore").decode().upper()], "fi")
    model.settings = replace(
        model.settings, letters="ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    )
    [result] = model.paragraphs(["Give Muñoz 1½ cups of 10⁶ cells for ₹600."])
    assert (result.text, result.warnings) == ("GIVE Muñoz 1½ CUPS OF 10⁶ CELLS FOR ₹600.", [])


def test_quotation_marks_follow_the_target():
    table = {"好。": ["Gut."], "走。": ["Geh."]}
    assert one("「好。走。」", table, ("zh", "de")) == ("„Gut. Geh.“", [])
