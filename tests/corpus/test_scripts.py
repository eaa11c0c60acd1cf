import pytest

from keras_transformer.languages import scripts_taught, unknown_script, usual_scripts


def test_a_few_names_do_not_make_a_script_usual():
    assert usual_scripts(["我们明天一起去公园散步吧。"] * 50 + ["Tom在家。"]) == ["Han"]
    assert usual_scripts(["コーヒーを飲みませんか。"]) == ["Hiragana", "Katakana", "Han"]
    assert usual_scripts(["1, 2, 3"]) == []


@pytest.mark.parametrize(
    ("text", "known", "expected"),
    [
        ("Tom在家。", ["Han"], None),
        ("Tom is at home.", ["Han"], "Latin"),
        ("Tom在家。", ["Latin"], "Han"),
        ("Zoë’s café", ["Latin"], None),
        ("12:30 🙂", ["Han"], None),
        ("ありがとう", ["Han"], "Hiragana"),
    ],
)
def test_the_script_that_most_of_a_text_is_in(text, known, expected):
    assert unknown_script(text, known) == expected


def test_names_inside_sentences_do_not_teach_their_script_but_whole_sentences_do():
    chinese = ["请用 Docker Compose 部署这个服务。"] * 20
    assert scripts_taught(chinese) == ["Han"]
    assert scripts_taught([*chinese, "Deploy it."]) == ["Han", "Latin"]
    assert scripts_taught(["Call it π."]) == ["Latin", "Greek"]
