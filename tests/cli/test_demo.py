import re
import shlex
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import run_command
from keras_transformer.corpus.numbers import in_chinese, in_english, number_pairs


@pytest.mark.parametrize(
    ("number", "english", "chinese"),
    [
        (0, "zero", "零"),
        (12, "twelve", "十二"),
        (47, "forty-seven", "四十七"),
        (110, "one hundred and ten", "一百一十"),
        (3005, "three thousand and five", "三千零五"),
        (10_010, "ten thousand and ten", "一万零一十"),
        (120_300, "one hundred and twenty thousand three hundred", "十二万零三百"),
        (1_001_000, "one million one thousand", "一百万一千"),
        (20_100_007, "twenty million one hundred thousand and seven", "二千零一十万零七"),
    ],
)
def test_numbers_in_words(number, english, chinese):
    assert (in_english(number), in_chinese(number)) == (english, chinese)


@settings(max_examples=300)
@given(st.integers(0, 99_999_999))
def test_a_numeral_reads_back_as_its_number(number):
    total = digit = 0
    for character in in_chinese(number):
        if character == "万":
            total, digit = (total + digit) * 10_000, 0
        elif character in "十百千":
            total, digit = total + (digit or 1) * 10 ** ("十百千".index(character) + 1), 0
        else:
            digit = "零一二三四五六七八九".index(character)
    assert total + digit == number


def test_the_test_numbers_are_unseen():
    train, valid, test = map(set, number_pairs(5000, 100))
    assert len(valid) == len(test) == 100
    assert not (train & test or train & valid or valid & test)


def test_a_short_demo(cli, tmp_path, monkeypatch):
    demo = sys.modules["keras_transformer.cli.demo"]
    monkeypatch.setattr(demo, "STEPS", 300)
    monkeypatch.setattr(demo, "UNSEEN", 50)
    result = cli("demo", "--out", tmp_path)
    assert int(re.search(r"(\d+) of 50 unseen", result.out)[1]) >= 25, result
    assert cli(*shlex.split(result.out.splitlines()[-1])[1:]).out == "三千零五\n"


@pytest.mark.slow
def test_the_demo_gets_unseen_numbers_right(tmp_path):
    done = run_command("demo", "--out", tmp_path / "demo", text=True)
    assert done.returncode == 0, done.stderr
    assert int(re.search(r"(\d+) of 500 unseen", done.stdout)[1]) >= 495
    assert not re.search(r"^[IWE]0000|WARNING|Warning", done.stderr, re.MULTILINE)
