"""What surrounds an Engine, over a scripted one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_transformer as kt
from helpers import run_python
from keras_transformer.translation.engine import Hypothesis
from scripted import Shouter


@given(st.lists(st.text("ab \n", max_size=9000)))
def test_every_text_comes_back_in_its_place(texts):
    assert Shouter().translate(texts) == [text.upper() for text in texts]


def test_much_text_goes_in_several_batches_of_like_lengths():
    shouter, texts = Shouter(), ["a " * (n * 37 % 250) for n in range(300)]
    assert [best.text for [best] in shouter.alternatives(texts)] == [t.upper() for t in texts]
    spans = sorted((len(c.sentences[-1]), len(c.sentences[0])) for c in shouter.calls)
    assert len(spans) > 5
    assert [length for span in spans for length in span] == sorted(sum(spans, ()))


def test_hypotheses_that_spell_one_text_widen_the_beam():
    class Stammerer(Shouter):
        def search(self, sentences, beam, n_best):
            return [[Hypothesis(str(rank // 5), -rank, False) for rank in range(n_best)]]

    assert Stammerer().alternatives(["a"], n_best=3) == [
        [(str(n), -5 * n, False) for n in range(3)]
    ]


def test_scores():
    pairs = [("one two three four", "ONE TWO THREE FOUR"), ("five", "FAVE")]
    assert [each.log_prob for each in Shouter().log_probs(pairs)] == [0, -1]
    assert kt.evaluate(Shouter(), pairs[:1]).bleu == pytest.approx(100)


@pytest.mark.parametrize(
    "pairs", [["hello there", "good day"], ["ab"], ("ab", "cd"), [("a", None)], [("a",)], [7]]
)
def test_what_is_no_list_of_pairs_is_refused_everywhere(pairs, tokenizer):
    is_plain_text = isinstance(pairs[0], str)  # A tokenizer learns from that too.
    for use in (
        lambda: kt.make_batches(pairs, tokenizer),
        *([] if is_plain_text else [lambda: kt.Tokenizer.learn(pairs)]),
        lambda: Shouter().log_probs(pairs),
        lambda: kt.evaluate(Shouter(), pairs),
    ):
        with pytest.raises(kt.InputError, match=r"Pair 1 is .* Give a list of pairs"):
            use()


def test_translating_scoring_and_serving_need_no_tensorflow():
    code = """
import sys
sys.modules["tensorflow"] = sys.modules["keras"] = None
sys.path.append(sys.argv[1])
import keras_transformer as kt, keras_transformer.serving.server
from scripted import Shouter
print(Shouter().translate("Hi there. Bye."), round(kt.evaluate(Shouter(), [("abc", "ABC")]).chrf))
"""
    assert run_python(code, __file__.rpartition("translation")[0]) == "HI THERE. BYE. 100\n"
