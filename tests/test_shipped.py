"""The models in saved_models/: stored exports that every later release must still run."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import keras_transformer as kt
from helpers import run_command
from keras_transformer import shipped

ROOT = Path(__file__).parents[1]
# A source, its translation, and that translation's log-probability.
KNOWN = {
    "en-zh": [
        ("The committee postponed the merger.", "委员会推迟了合并。", -1.331),
        ("My cat is sleeping on the chair.", "我的猫在椅子上睡觉。", -1.995),
    ],
    "zh-en": [
        ("猫坐在垫子上。", "The cat sat on the mat.", -2.641),
        ("我的貓在椅子上睡覺。", "My cat sleeps on the chair.", -1.828),
    ],
    "multi30k-en-de": [
        (
            "a cat is sleeping on a wooden chair .",
            "eine katze schläft auf einem holzstuhl .",
            -1.013,
        ),
    ],
}
load = cache(kt.load)


@pytest.mark.parametrize("name", KNOWN)
def test_an_export_and_the_model_rebuilt_from_it_give_the_known_outputs(name):
    sources, targets, log_probs = zip(*KNOWN[name], strict=True)
    for translator in (load(name), load(name).live):
        assert translator.translate(sources) == list(targets)
        found = translator.log_probs(zip(sources, targets, strict=True))
        np.testing.assert_allclose([each.log_prob for each in found], log_probs, atol=0.01)


@pytest.mark.parametrize("name", KNOWN)
def test_each_has_dropout_for_fine_tuning_to_inherit(name):
    assert load(name).model.get_config()["dropout_rate"] >= 0.05


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("en-zh", ["I don't know Tom.", "i don't know tom", "I don’t know Tom"]),
        ("en-zh", ["Where's my book?", "where’s my book"]),
        ("en-zh", ["Hello", "hello", "Hello!"]),
        ("en-zh", ['He said "no".', "he said “no”"]),
        ("zh-en", ["我喜欢学习汉语。", "我喜歡學習漢語。"]),
        ("zh-en", ["你好", "你好！"]),
    ],
)
def test_how_a_sentence_is_typed_changes_at_most_the_last_mark(name, spellings):
    first, *others = (text.rstrip("。！!") for text in load(name).translate(spellings))
    assert others == [first] * len(others)


@pytest.mark.parametrize(
    ("name", "source", "kept"),
    [
        ("en-zh", "Dr. Okafor paid 347 dollars for X1.", "奥卡福"),  # Its usual spelling.
        ("en-zh", "Install Kubernetes on 347 servers for X1.", "Kubernetes"),
        ("zh-en", "Okafor博士为X1付了347美元。", "Okafor"),
    ],
)
def test_the_export_alone_keeps_names_numbers_and_placeholder_tokens(name, source, kept):
    [[best]] = load(name).alternatives([source])
    assert [best.text.count(each) for each in (kept, "347", "X1")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("name", "source", "meaning"),
    [
        ("en-zh", "Never delete this folder.", "勿|不"),
        ("en-zh", "Deselect all items", "取消"),
        ("en-zh", "Take 5 mg twice a day.", "5 ?毫克"),
        ("en-zh", "The train leaves at 6:45 a.m.", "早上|上午"),
        ("zh-en", "这件衣服卖200元。", "200 yuan"),
    ],
)
def test_the_export_alone_keeps_a_negation_a_unit_a_time_and_a_currency(name, source, meaning):
    [[best]] = load(name).alternatives([source])
    assert re.search(meaning, best.text)


def test_another_script_gets_a_warning_that_names_the_model_for_it():
    with pytest.warns(UserWarning, match="Han script.*such as zh-en"):
        load("en-zh").translate("我们为什么工作？")


@pytest.mark.parametrize("command", ["evaluate", "score"])
def test_a_corpus_is_turned_the_way_of_the_model(cli, tmp_path, command):
    (tmp_path / "pairs.tsv").write_text("en\tzh\nI like my cat.\t我喜欢我的猫。\n", "utf-8")
    given = command, tmp_path / "pairs.tsv", "--model", "zh-en"
    turned = cli(*given)
    assert (turned.out, "Warning" in turned.err) == (cli(*given, "--reverse").out, False)
    assert "goes the other way" in cli(*given, "--source-lang", "en").err


def test_names_are_listed_and_an_unknown_one_gets_the_list(cli):
    listed = [line.split()[0] for line in cli("models").out.splitlines() if line[0] != " "]
    assert listed == list(KNOWN)
    assert ", ".join(KNOWN) in cli("translate", "Hello.", "--model", "en-fr").error


def test_each_has_a_card_and_together_they_are_small():
    assert all((shipped.FOLDER / name / "README.md").is_file() for name in KNOWN)
    assert sum(path.stat().st_size for path in shipped.FOLDER.rglob("*")) < 75e6


@pytest.mark.long
def test_a_wheel_translates_from_any_folder_and_leaves_out_the_non_commercial_model(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("keras_transformer", "saved_models"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    build = ["wheel", "--no-deps", "--no-build-isolation", "--no-index", "-w", tmp_path, source]
    subprocess.run([sys.executable, "-m", "pip", *build], check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    shutil.unpack_archive(wheel, site, "zip")
    with zipfile.ZipFile(wheel) as archive:
        assert [name for name in archive.namelist() if "multi30k" in name] == []
    modules = {path.relative_to(source) for path in source.glob("keras_transformer/**/*.py")}
    assert {path.relative_to(site) for path in site.rglob("*.py")} == modules

    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run_command("models", **elsewhere).stdout.decode()
    sentence, translation, _ = KNOWN["en-zh"][0]
    done = run_command("translate", sentence, **elsewhere)
    assert done.stdout.decode() == f"{translation}\n"
    assert done.stderr.decode().startswith("Using en-zh")
    assert f'translate "{sentence}"\n{translation}' in (ROOT / "README.md").read_text("utf-8")
