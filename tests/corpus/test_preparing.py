import hashlib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_transformer.corpus import clean, hold_out
from keras_transformer.corpus.holdout import normalise
from keras_transformer.formats.pairs import fingerprint
from keras_transformer.languages import is_chinese, simplification_rules, to_simplified


def numbered(count):
    return [(f"Sentence {n}.", f"Satz {n}.") for n in range(count)]


def test_clean_counts_each_reason():
    sound = [*numbered(9), ("word " * 200, "Wörter " * 200), ("No.", "Auf gar keinen Fall!")]
    unsound = [sound[0], ("a" * 3000, "b" * 3000), ("A long sentence. " * 5, "Ja.")]
    cleaned = clean(sound + unsound)
    assert cleaned.pairs == sound
    assert cleaned.dropped == {"duplicate": 1, "too long": 1, "lengths far apart": 1}


@pytest.mark.parametrize("step", [1, -1])
def test_lengths_are_judged_against_the_corpus(step):
    sound = [("e" * 5 * n, "中" * n)[::step] for n in range(1, 60)]
    assert clean([*sound, ("e" * 100, "中" * 100)]).pairs == sound


@pytest.mark.parametrize(("count", "size", "held"), [(199, 9, 0), (200, 1000, 10), (2000, 30, 30)])
def test_how_much_is_held_out(count, size, held):
    train, valid = hold_out(numbered(count), size)
    assert len(valid) == held
    assert sorted(train + valid) == sorted(numbered(count))


@given(seed=st.integers(0, 10_000))
def test_held_out_pairs_do_not_leak_or_depend_on_order(seed):
    chance = random.Random(seed)
    pairs = [
        (chance.choice(["Nr {}", "NR. {}!", "nr{}"]).format(n % 400), f"第{n % 450}{'。！'[n % 2]}")
        for n in chance.sample(range(5000), 600)
    ]
    train, valid = hold_out(pairs)
    assert len(valid) == 30
    for side in (0, 1):
        seen = {"".join(filter(str.isdigit, pair[side])) for pair in train}
        assert not any("".join(filter(str.isdigit, pair[side])) in seen for pair in valid)
    assert hold_out(pairs[::-1])[1] == valid


def test_a_split_that_would_cost_too_much_is_not_made():
    pairs = [(f"Question {n}", ["Yes", "No"][n % 2]) for n in range(1000)]
    assert hold_out(pairs) == (pairs, [])


def test_normalise():
    assert normalise("„Große  Tür!“") == normalise("GROSSE tu\u0308r")
    assert normalise("कि") != normalise("की")


def test_fingerprint():
    assert fingerprint([("ab", "ü")]) == hashlib.sha256("2,1:abü".encode()).hexdigest()
    assert fingerprint([("ab", "c")]) != fingerprint([("a", "bc")])


def test_simplifying():
    assert to_simplified("這隻貓說：Zoë 🙂") == "这只猫说：Zoë 🙂"
    rules = simplification_rules()
    assert (rules["貓"], "猫" in rules) == ("猫", False)
    assert all(len(old) == len(new) == 1 for old, new in rules.items())


def test_is_chinese():
    chinese = ["zh", "zh-CN", "ZH_tw", "cmn_Hans", "zho", "Chinese", "中文", "简体中文", "yue"]
    assert list(filter(is_chinese, [None, "", "en", "ja", "zu", "target", *chinese])) == chinese
