from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_transformer.corpus import clean, read_corpus
from keras_transformer.corpus.sentences import sentence_pairs
from keras_transformer.corpus.weights import parse_weights, repeated
from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import Corpus

ENGLISH = [
    "Open the lid of the machine before you do anything else.",
    "Dr. Smith says that the filter lasts for 30 days.",
    "Call ``reset()`` when the lamp is red, and wait for it to go out.",
    "Then close the lid again and switch the machine on.",
]
CHINESE = ["首先请打开机器的盖子。", "史密斯博士说滤网可以用 30 天。"]
CHINESE += ["红灯亮时调用 ``reset()``，并等待它熄灭。", "然后盖上盖子，启动机器。"]


def cleaned(*pairs, **options):
    return clean(Corpus("", "", None, "en", "zh", pairs=list(pairs)), **options)


def test_a_paragraph_becomes_its_sentences_however_long_or_wrapped():
    sentences = list(zip(ENGLISH, CHINESE, strict=True))
    assert cleaned((" ".join(ENGLISH), "".join(CHINESE)), sentences[1]).pairs == sentences
    long = (" ".join(ENGLISH * 20), "".join(CHINESE * 20))
    assert cleaned(long).pairs == sentences
    assert cleaned(long, split_paragraphs=False).dropped["too long"] == 1
    wrapped = "\n".join(ENGLISH).replace("of the", "of\nthe")
    assert [target for _, target in cleaned((wrapped, "".join(CHINESE))).pairs] == CHINESE


@pytest.mark.parametrize(
    "target",
    [
        CHINESE[:3],
        [CHINESE[0], CHINESE[2], CHINESE[1], CHINESE[3]],
        ["好。", CHINESE[1], CHINESE[2], CHINESE[0][:-1] + "，" + CHINESE[3]],
    ],
    ids=["count", "numbers and code", "lengths"],
)
def test_sides_that_disagree_stay_whole(target):
    pair = (" ".join(ENGLISH), "".join(target))
    assert cleaned(pair).pairs == [pair]


@pytest.mark.parametrize(
    "text",
    [
        "Call :meth:`object.__str__` for it.",
        "Make an asyncio.Queue for it.",
        "Type ``Stop. Go on`` to see it.",
        "def f():\n    # Wait. Then go on.\n    return 1",
    ],
)
def test_code_is_not_cut(text):
    assert sentence_pairs((text, text), ("en", "en")) is None


@given(
    st.lists(st.sampled_from(["Go on", ". ", "。", "\xa0", "A.", "\n", '"', "7", "好"]), min_size=1)
)
def test_splitting_loses_nothing_but_spaces(words):
    text = "".join(words)
    pieces = sentence_pairs((text, text), ("en", "en")) or [(text, text)]
    assert "".join("".join(source.split()) for source, _ in pieces) == "".join(text.split())


def test_the_innermost_weight_counts_and_a_duplicate_has_the_highest(write, tmp_path, monkeypatch):
    write("all/a.tsv", "One\tEins\nTwo\tZwei\n")
    write("all/law/b.tsv", "Two\tZwei\nThree\tDrei\n")
    write("all/law/c.en", "Four\n"), write("all/law/c.de", "Vier\n"), write("all/test.tmx", "<")
    monkeypatch.chdir(tmp_path)
    weights = parse_weights(["./all/law/=3", f"{tmp_path}/all/law/c.en=2", "all/test.tmx=0"])
    found = clean(read_corpus("all", source_lang="en", weights=weights))
    counts = Counter(source for source, _ in repeated(found.pairs, found.weights))
    assert counts == {"One": 1, "Two": 3, "Three": 3, "Four": 2}


def test_a_fraction_is_that_share_of_the_pairs():
    pairs = [(str(number), "x") for number in range(2000)]
    counts = Counter(Counter(repeated(pairs, dict.fromkeys(pairs, 1.25))).values())
    assert set(counts) == {1, 2}
    assert counts[2] == pytest.approx(500, abs=60)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("3", "like small.tmx=3"),
        ("a.tsv=much", "like small.tmx=3"),
        ("a.tsv=-1", "from 0 to 100"),
        ("a.tsv=nan", "from 0 to 100"),
        ("b.tsv=2", "b.tsv has a weight, but is none of the corpora"),
    ],
)
def test_bad_weights(write, tmp_path, monkeypatch, flag, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        read_corpus(write("a.tsv", "One\tEins\n"), weights=parse_weights([flag]))
