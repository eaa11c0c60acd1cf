"""What a model is given to read, and the checks of what it writes."""

import math
import re
from dataclasses import replace
from itertools import permutations

import pytest

from benchmarks.checks import objections
from keras_transformer.translation.engine import Hypothesis
from keras_transformer.translation.notices import about_confidence
from keras_transformer.translation.retrying import faults_of
from keras_transformer.translation.settings import Settings
from scripted import Scripted

WRONG = [
    ("en", "zh", "Never delete this folder.", "删除此文件夹。", "lost the negation"),
    ("en", "de", "Don't touch it.", "Berühren Sie es.", "lost the negation"),
    ("fr", "en", "Ne buvez pas cette eau.", "Drink this water.", "lost the negation"),
    ("zh", "en", "任何人都可以用。", "No one can use it.", "added the negation"),
    ("en", "zh", "Deselect all items", "选择所有项", "opposite"),
    ("zh", "en", "收成不错。", "The harvest is not good.", "added the negation"),
    ("en", "zh", "You must not pay.", "你不必付款。", "opposite"),
    ("en", "zh", "It isn't necessary to restart.", "无法重启。", "opposite"),
    ("zh", "en", "无需预约。", "You cannot book.", "opposite"),
    ("en", "de", "You must not smoke.", "Sie müssen nicht rauchen.", "opposite"),
    ("fr", "en", "Il ne faut pas fumer.", "You don't have to smoke.", "opposite"),
    ("en", "zh", "You were logged out.", "您已登录。", "opposite"),
    ("en", "zh", "Keep it closed.", "保持打开。", "opposite"),
    ("zh", "de", "最多三个。", "Mindestens drei.", "opposite"),
    ("en", "zh", "Disable haptics", "禁用aptics", "part of a word"),
    ("en", "zh", "Take 5 mg.", "服用五公斤。", "another unit"),
    ("en", "zh", "Add 250 ml.", "加250毫米。", "another unit"),
    ("en", "zh", "Walk 3 m.", "走3毫米。", "another unit"),
    ("en", "fr", "Drive 5 miles.", "Roulez 5 kilomètres.", "another unit"),
    ("en", "zh", "It costs HK$350.", "售价350美元。", "another unit"),
    ("zh", "en", "收入35亿元。", "It earned NT$3.5 billion.", "another unit"),
    ("en", "zh", "Go at 6:45 a.m.", "下午6:45走。", "time of day"),
    ("en", "zh", "Go at 10:40 p.m.", "晚上10点40点走。", "time of day"),
    ("en", "de", "Go at 9 p.m.", "Geh um 9 Uhr.", "time of day"),
    ("zh", "en", "晚上8点见。", "See you at 8 am.", "time of day"),
    ("zh", "en", "傍晚五点五十分见。", "See you at 5:50 a.m.", "time of day"),
    ("zh", "en", "早上7点半见。", "See you at 7:30 p.m.", "time of day"),
    ("en", "zh", "Go at 2 p.m.", "晚上2点走。", "time of day"),
    ("zh", "en", "有一千四百人。", "There are four hundred people.", "一千四百"),
    ("en", "de", "Two hundred and five came.", "Zweihundert kamen.", "Two hundred and five"),
    ("en", "zh", "Take 5 mg twice a day.", "每天服用5毫克。", "how often"),
    ("en", "zh", "Take 2 mg twice daily.", "每天服用2毫克。", "how often"),
    ("zh", "en", "每天服用三次。", "Take it twice a day.", "how often"),
    ("de", "fr", "Dreimal täglich einnehmen.", "À prendre chaque jour.", "how often"),
    ("fr", "de", "À prendre deux fois par jour.", "Täglich einnehmen.", "how often"),
    ("en", "zh", "It costs 900 roubles.", "售价900磅。", "another unit"),
    ("en", "de", "Bake for 2 hours.", "Bake for 2 hours.", "untranslated"),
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
    ("zh", "en", "收成不错。", "The harvest is not bad."),
    ("en", "zh", "It is not open.", "它关着。没有开。"),
    ("en", "zh", "Keep it closed.", "不要打开。"),
    ("en", "zh", "You need not pay, and must not tip.", "不必付款，也不能给小费。"),
    ("en", "zh", "Run the tests in venvs.", "在venv中运行测试。"),
    ("zh", "en", "下午一点也不热。", "It is not at all hot after lunch."),
    ("zh", "en", "晚上两点才睡。", "I went to bed only at 2 a.m."),
    ("en", "de", "It is not possible.", "Es ist unmöglich."),
    ("en", "zh", "Take 5 mg.", "服用5毫克。"),
    ("en", "zh", "It weighs 5 pounds.", "它重5磅。"),
    ("en", "de", "After 5 km.", "Nach fünf Kilometern."),
    ("zh", "en", "收入35亿元。", "It earned 3.5 billion yuan."),
    ("en", "de", "Go at 9 p.m.", "Geh um 21 Uhr."),
    ("en", "zh", "Go at 6:45 a.m.", "早上6:45走。"),
    ("zh", "en", "有一千四百人。", "There are one thousand four hundred people."),
    ("zh", "de", "有三百二十万人。", "Es sind 3,2 Millionen Menschen."),
    ("en", "zh", "Take 2 mg twice a day.", "每天两次，每次2毫克。"),
    ("zh", "de", "一日三次。", "Dreimal täglich."),
    ("en", "zh", "Think twice.", "要三思。"),
    ("en", "zh", "Half a million came.", "来了五十万人。"),
    ("zh", "en", "我十分感谢。", "I am very grateful."),
    ("en", "de", "Bank of America", "Bank of America"),
    ("en", "de", "open source", "open source"),
    ("en", "en-GB", "Bake for 2 hours.", "Bake for 2 hours."),
    ("en", "fi", "Never take 5 mg at 9 p.m.", "Ota 5 kg klo 9."),  # It cannot judge.
]


@pytest.mark.parametrize(("ours", "theirs", "source", "translation", "cause"), WRONG)
def test_a_changed_meaning_is_named(ours, theirs, source, translation, cause):
    assert any(cause in fault for fault in faults_of(source, translation, (ours, theirs)))


@pytest.mark.parametrize(("ours", "theirs", "source", "translation"), RIGHT)
def test_a_right_translation_passes(ours, theirs, source, translation):
    assert faults_of(source, translation, (ours, theirs)) == []


@pytest.mark.parametrize("languages", list(permutations(["en", "zh", "de"], 2)))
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
        ("Pay 30 yuan.", {"Pay 30 yuan.": ["付3元。"], "Pay X1.": ["付X1元。"]}, "付30元。"),
        ("Go at 2:25 pm", {"Go at 2:25 pm": ["下午2点走"], "Go at X1": ["X1走"]}, "下午2:25走"),
        (
            "Go twice a day",
            {"Go twice a day": ["每天去"], "Go X1 a day": ["每天去X1"]},
            "每天去2次",
        ),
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


@pytest.mark.parametrize(
    ("time", "written"),
    [
        ("傍晚五点五十分", "5:50 PM"),
        ("早上六点零五分", "6:05 AM"),
        ("晚上十一点半", "11:30 PM"),
        ("下午两点钟", "2:00 PM"),
        ("上午9点5分", "9:05 AM"),
    ],
)
def test_a_chinese_time_that_is_lost_is_written_out(time, written):
    table = {f"{time}见": ["See you"], "X1见": ["See you at X1"]}
    text, warnings = one(f"{time}见", table, ("zh", "en"))
    assert (text.replace("\u202f", " "), warnings) == (f"See you at {written}", [])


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
        (
            "en",
            "Ask Prof. Lee about p. 61 at 2 p.m.",
            ["Ask Professor Lee about page 61 at 2 p.m."],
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


class Doubter(Scripted):
    """It is as sure of a sentence as the number in it says, in hundredths."""

    def __init__(self):
        super().__init__(None, "fi")

    def search(self, sentences, beam, n_best):
        sure = (int(re.search(r"\d+", text)[0]) / 100 for text in sentences)
        return [[Hypothesis(x.upper(), -1, False, n)] for x, n in zip(sentences, sure, strict=True)]


def test_each_sentence_has_a_confidence_and_a_low_one_is_a_warning():
    [result] = Doubter().paragraphs(["It is 90 now. It is 12 now. 🐱"])
    assert [each.confidence for each in result.sentences][:2] == [0.9, 0.12]
    assert result.confidence == 0.12
    assert result.warnings == ["The model is unsure (confidence 0.12). Check the translation."]


def test_a_report_lists_the_least_sure_first_and_a_catalogue_notes_them(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, numbers in (("a", (20, 95, 5)), ("b", (11,))):
        entries = (f'msgid "It is {number} now."\nmsgstr ""\n' for number in numbers)
        (folder / f"{name}.po").write_text("\n".join(entries))
    report = Doubter().translate_file(folder, tmp_path / "out")
    assert re.findall(r"confidence ([\d.]+)", " ".join(report.warnings)) == ["0.05", "0.11", "0.20"]
    assert report.to_check == 3
    assert (tmp_path / "out/a.po").read_text().count("unsure") == 2


XLIFF_1 = """<xliff version="1.2"><file original="a" source-language="en"><body>
<trans-unit id="a"><source>It is 12 now.</source><note>Mine</note></trans-unit>{}
</body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" srcLang="en"><file id="f">
<unit id="a"><segment><source>It is 12 now.</source></segment></unit>{}
</file></xliff>"""


@pytest.mark.parametrize(
    ("name", "text", "more", "note"),
    [
        (
            "a.po",
            '#: a.py:1\nmsgid "It is 12 now."\nmsgstr ""\n{}',
            '\nmsgid "Is 99"\nmsgstr ""\n',
            "\n# keras-transformer: {}\n#: a.py:1\n#, fuzzy\n",
        ),
        (
            "a.xlf",
            XLIFF_1,
            '<trans-unit id="b"><source>Is 99</source></trans-unit>',
            '<note from="keras-transformer">{}</note>',
        ),
        (
            "a.xlf",
            XLIFF_2,
            '<unit id="b"><segment><source>Is 99</source></segment></unit>',
            '<notes><note category="keras-transformer">{}</note></notes><segment',
        ),
    ],
)
def test_a_note_stays_once_through_an_update_and_is_no_edit(tmp_path, name, text, more, note):
    source, out, model = tmp_path / name, tmp_path / f"out.{name}", Doubter()
    for extra in ("", more):
        source.write_text(text.format(extra))
        model.translate_file(source, out)
        assert out.read_text().count("unsure") == 1
        assert note.format(about_confidence(0.12)) in out.read_text()
    source.write_text(text.format(more).replace("12", "80"))
    assert model.translate_file(source, out).to_check == 0
    assert "IT IS 80 NOW" in out.read_text() and "unsure" not in out.read_text()


@pytest.mark.parametrize("published", [False, True])
def test_confidence_is_the_geometric_mean_whatever_the_length_penalty(published):
    settings, tokens = Settings(length_penalty=1.4, published_search=published), 9
    penalty = (tokens if published else (5 + tokens) / 6) ** 1.4
    assert settings.confidence(tokens * math.log(0.4) / penalty, tokens) == pytest.approx(0.4)


def test_a_hypothesis_with_an_unknown_token_fails():
    model = Scripted(None, "de")
    both = [
        Hypothesis("l ist teuer.", -1, False, 1, True),
        Hypothesis("Erdöl ist teuer.", -2, False),
    ]
    model.search = lambda sentences, beam, n_best: [both[:n_best]]
    assert model.paragraphs(["Oil is expensive."])[0].text == "Erdöl ist teuer."
    both.pop()
    assert "could not spell" in model.paragraphs(["Oil is expensive."])[0].warnings[0]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "Die Datei konnte leider nicht gespeichert werden.", "German"),
        ("en", "Le fichier ne peut pas être enregistré dans ce dossier.", "French"),
        ("en", "No se pudo guardar el archivo porque el disco está lleno.", "Spanish"),
        ("de", "The file could not be saved, because the disk is full.", "English"),
        ("en", "Compress selected images before upload", None),
        ("en", "Visit the Musée des Beaux-Arts de Lyon.", None),
        ("en", "Deutsche Bahn Navigator", None),
        ("zh", "GitHub", None),
        ("zh", "Visual Studio Code", None),
        ("zh", "Read more", None),
        ("zh", "Good morning.", "Latin script"),
        ("zh", "The file could not be saved", "Latin script"),
    ],
)
def test_text_in_another_language_gets_a_warning_and_a_name_does_not(lang, text, expected):
    model = Scripted(lambda text: [text], "fi", lang)
    model.settings = replace(model.settings, source_scripts=["Han" if lang == "zh" else "Latin"])
    notice = model.script_notice(text)
    assert expected in notice if expected else notice is None
