import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.significance import PairedTest

from keras_transformer.errors import InputError
from keras_transformer.translation.scoring import F1, ROUGE_KINDS, ExactMatch, Rouge


def every_metric():
    return [*map(Rouge, ROUGE_KINDS), ExactMatch(), F1()]


def score(metric, text, *references):
    return metric.corpus_score([text], [[reference] for reference in references]).score


@pytest.mark.parametrize(
    ("kind", "text", "reference", "expected"),
    [
        ("rouge1", "The cats jumped.", "the cat jumps over it", 2 * 3 / (3 + 5)),
        ("rouge2", "The cats jumped.", "the cat jumps over it", 2 * 2 / (2 + 4)),
        ("rougeL", "We ate. They ran.", "They ran. We ate.", 2 * 2 / (4 + 4)),
        ("rougeLsum", "We ate. They ran.", "They ran\nWe ate", 1),
        ("rougeLsum", '"We ate." They ran.', '"They ran!" We ate.', 1),
        ("rougeLsum", "下雨。天黑。", "天黑！下雨。", 1),
        ("rouge1", "我爱猫。", "我爱小狗", 2 * 2 / (3 + 4)),
        ("rouge2", "用GPU训练", "用 gpu 推理", 2 * 1 / (3 + 3)),
        ("rouge1", "ねこ", "ねずみ", 2 * 1 / (2 + 3)),
        ("rouge1", "Привет, мир", "привет всем", 2 * 1 / (2 + 2)),
        ("rouge1", "schön", "sch n", 0),
        ("rouge1", "किताब", "कातिब", 0),
        ("rougeLsum", "", "Something.", 0),
    ],
)
def test_rouge(kind, text, reference, expected):
    assert score(Rouge(kind), text, reference) == pytest.approx(100 * expected)


PIECES = ["running", "Runs", "was", "skies", "it's", "a_b", "3.5", "U.S", " ", " ", ", ", "-", "\n"]
english = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(english, english)
def test_rouge_agrees_with_the_library_on_ascii(text, reference):
    expected = RougeScorer(ROUGE_KINDS, use_stemmer=True).score(reference, text)
    for kind in ROUGE_KINDS:
        assert score(Rouge(kind), text, reference) == pytest.approx(100 * expected[kind].fmeasure)


def test_an_unknown_rouge():
    with pytest.raises(InputError, match="rouge1, rouge2, rougeL, rougeLsum"):
        Rouge("rougeW")


@pytest.mark.parametrize(
    ("text", "reference", "exact", "f1"),
    [
        ("The  Old Mill!", "an old mill", 1, 1),
        ("old stone mill", "the mill", 0, 2 * 1 / (3 + 1)),
        ("no no no", "no no yes", 0, 2 * 2 / (3 + 3)),
        ("1,000", "1000", 1, 1),
        ("1914–18", "1914-18", 0, 0),
        ("the", "a", 1, 0),
        ("", "mill", 0, 0),
        ("《红楼梦》。", "红楼 梦", 1, 1),
        ("1990。", "1990", 1, 1),
        ("北京市", "北京", 0, 2 * 2 / (3 + 2)),
        ("维生素A", "维生素", 0, 2 * 3 / (4 + 3)),
    ],
)
def test_answers(text, reference, exact, f1):
    assert score(ExactMatch(), text, reference) == 100 * exact
    assert score(F1(), text, reference) == pytest.approx(100 * f1)


def test_the_mean_of_the_best_with_its_interval():
    texts = ["red fox", "blue whale"] * 20
    streams = [["grey owl", "brown bear"] * 20, ["red fox", None] * 20]
    for metric in every_metric():
        result = metric.corpus_score(texts, streams, 200)
        signature = metric.get_signature()
        report = json.loads(result.format(width=4, signature=str(signature), is_json=True))
        assert (report["score"], report["nrefs"], report["bs"]) == (50, "var", "200")
        assert 10 < report["confidence_var"] < 20  # 1.96 standard errors are 15.5.
        assert signature.format(short=True).startswith("#:var|bs:200")


def test_a_paired_test_tells_a_gain_from_chance():
    def system(right):
        return ["red fox" if right(number) else "grey owl" for number in range(60)]

    systems = [
        ("before", system(lambda n: n < 20)),
        ("better", system(lambda n: n < 50)),
        ("other", system(lambda n: n >= 39)),
    ]
    metrics = {metric.name: metric for metric in every_metric()}
    streams = [["red fox"] * 60, [None, "brown bear"] * 30]
    signatures, results = PairedTest(systems, metrics, streams, test_type="bs", n_samples=200)()
    assert list(signatures) == ["ROUGE-1", "ROUGE-2", "ROUGE-L", "ROUGE-Lsum", "EM", "F1"]
    for name in metrics:
        before, better, other = results[name]
        assert (before.score, better.score) == pytest.approx((100 / 3, 250 / 3))
        assert better.p_value < 0.01 and other.p_value > 0.1
