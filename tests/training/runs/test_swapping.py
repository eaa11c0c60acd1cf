"""The variants of --swapping are right translations, and --mainland changes only Taiwan's words."""

import re

import pytest

from keras_transformer.corpus.mainland import in_mainland_usage
from keras_transformer.training.runs.swapping import swapped_pairs
from keras_transformer.translation.retrying import faults_of

PAIRS = {
    "unit": ("The parcel that he sent me last week weighs 5 kg.", "他上周寄给我的包裹重5公斤。"),
    "money": ("The ticket that he sent me last week cost $40.", "他上周寄给我的票花了40美元。"),
    "time": ("The shop on the corner opens at 9:30 a.m.", "街角的商店上午9点半开门。"),
    "amount": ("Three hundred people came to the meeting.", "三百人来参加了会议。"),
}
NAMES = [
    ("Chengdu", "成都"),
    ("Oslo", "奥斯陆"),
    ("Oslo", "挪威首都"),
    ("Save", "保存"),
    ("We flew to Chengdu.", "我们飞往成都。"),
    ("It is cold in Oslo.", "奥斯陆很冷。"),
    ("Click Save to save it.", "点击保存即可。"),
]


@pytest.mark.parametrize("kind", PAIRS)
@pytest.mark.parametrize("order", [1, -1])
def test_variants_differ_and_pass_the_checks(kind, order):
    languages, pair = ("en", "zh")[::order], PAIRS[kind][::order]
    found = swapped_pairs([pair] * 20, languages, 1000, seed=0)
    assert len({target for _, target in found}) > 20
    assert [each for each in found if faults_of(*each, languages)] == []
    assert found == swapped_pairs([pair] * 20, languages, 1000, seed=0)


def test_units_are_swapped_between_other_languages_too():
    found = swapped_pairs([("It is 5 km away.", "Es ist 5 km entfernt.")] * 9, ("en", "de"), 99, 0)
    assert any(re.search("mi", source) and "Meilen" in target for source, target in found)


def test_a_name_takes_the_place_of_a_name_with_its_usual_translation():
    found = set(swapped_pairs(NAMES * 9, ("en", "zh"), 1000, seed=0))
    assert {
        ("We flew to Oslo.", "我们飞往奥斯陆。"),
        ("WE FLEW TO CHENGDU.", "我们飞往成都。"),
    } <= found
    assert not [each for each in found if re.search("(to|in) Save\\.|挪威", "".join(each))]


@pytest.mark.parametrize("order", [1, -1])
def test_a_rare_noun_takes_the_place_of_a_noun_and_a_verb_does_not(order):
    pairs = [
        ("garden", "花园"),
        ("pumpkin", "南瓜"),
        ("pumpkin", "傻瓜"),
        ("arrive", "到达"),
        ("We sat in the garden.", "我们坐在花园里。"),
        ("She grew a pumpkin.", "她种了一个南瓜。"),
        ("They arrive today.", "他们今天到达。"),
    ]
    found = swapped_pairs([x[::order] for x in pairs] * 9, ("en", "zh")[::order], 1000, seed=0)
    swapped = {x[::order] for x in found if x[::order][0][1:].islower()} - {*pairs}
    assert swapped == {("We sat in the pumpkin.", "我们坐在南瓜里。")}


def test_a_corpus_of_unknown_languages_gets_only_case():
    found = swapped_pairs([("it is 5 km", "se on 5 kilometriä")], (None, None), 10, seed=0)
    assert found and {source.lower() for source, _ in found} == {"it is 5 km"}


@pytest.mark.parametrize(
    ("english", "chinese", "expected"),
    [
        ("The software costs NT$500.", "这个软体要500元。", "这个软件要500新台币。"),
        ("It costs NT$500.", "要新台币500元。", "要新台币500元。"),
        ("The program costs 500 yuan.", "这个程序和文件要500元。", "这个程序和文件要500元。"),
        ("A program for equations", "解方程式的程式", "解方程式的程序"),
    ],
)
def test_mainland_usage(english, chinese, expected):
    assert in_mainland_usage((english, chinese)) == (english, expected)
    assert in_mainland_usage((chinese, english)) == (expected, english)
