import hashlib
import zipfile

import pooch
import pytest

from keras_transformer.corpus import read_corpus
from keras_transformer.corpus.datasets import aligning, chinese_sources
from keras_transformer.corpus.datasets.chinese import built
from keras_transformer.corpus.datasets.downloads import Download, Snapshot
from keras_transformer.errors import InputError
from keras_transformer.languages import in_mainland_spelling

DICTIONARY = """# A comment
貓咪 猫咪 [mao1 mi1] /kitty/cat/
睡覺 睡觉 [shui4 jiao4] /(of sb) to sleep; to go to bed/
火車 火车 [huo3 che1] /CL:列[lie4]/train/
車站 车站 [che1 zhan4] /station/
巴黎 巴黎 [Ba1 li2] /Paris, capital of France/
離開 离开 [li2 kai1] /to leave sth/
甚麼 甚么 [shen2 me5] /variant of 什麼|什么[shen2 me5]/
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch, write):
    monkeypatch.setenv("KERAS_TRANSFORMER_DATA", str(tmp_path))
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    sha256 = pooch.file_hash(str(write("toy/words.txt", DICTIONARY)))
    monkeypatch.setattr(chinese_sources, "CEDICT", Download("toy", "a/words.txt", sha256))
    yield
    aligning._stems_of_words.cache_clear()


def test_the_dictionary_as_a_data_set():
    assert read_corpus("cedict-zh").pairs == [
        *[("kitty", "猫咪"), ("sleep", "睡觉"), ("train", "火车"), ("station", "车站")],
        *[("Paris", "巴黎"), ("leave something", "离开")],
    ]
    with pytest.raises(InputError, match=r"no test split\. It has: train"):
        read_corpus("cedict-zh", split="test")


def test_alignment_passes_over_what_one_side_lacks():
    english = ["The cat sleeps. Nobody knows why. The train leaves Paris."]
    assert list(aligning.aligned_sentences(english, ["猫咪睡觉。火车离开巴黎。"])) == [
        ("The cat sleeps.", "猫咪睡觉。"),
        ("The train leaves Paris.", "火车离开巴黎。"),
    ]


def test_a_set_is_tidied_loses_its_test_sentences_and_is_built_once():
    raw = [("Hello,  Tom!", "你好 ,Tom!"), ("It is late.", "很晚了。"), ("OK", "OK"), ("好", "好")]
    raw += [('He said "no".', "他說「不」.")] * 2
    expected = [("Hello, Tom!", "你好，Tom!"), ('He said "no".', "他说“不”.")]
    assert built("toy", lambda: raw, lambda: [("it is late", "")]) == expected
    assert built("toy", list, list) == expected


def test_mainland_spelling():
    assert in_mainland_spelling("妳看著著名的书，效果显著。") == "你看着著名的书，效果显著。"


def test_a_snapshot_is_checked_by_its_files_and_not_by_its_zip(tmp_path):
    snapshot = Snapshot("toy", "a/b/c", r".*\.md", hashlib.sha256(b"x/y.md\0text\0").hexdigest())
    with zipfile.ZipFile(tmp_path / "toy/b-c.zip", "w") as archive:
        archive.writestr("b-c/x/y.md", "text")
        archive.writestr("b-c/picture.png", b"\xff")
    assert snapshot.texts() == {"x/y.md": "text"}
    with zipfile.ZipFile(tmp_path / "toy/b-c.zip", "a") as archive:
        archive.writestr("b-c/z.md", "more")
    with pytest.raises(InputError, match="wrong SHA-256"):
        snapshot.texts()
