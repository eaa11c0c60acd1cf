import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import keras_transformer as kt
from keras_transformer.corpus.tokenizers.tokenizer import suggest_vocab_size

HAN = [("".join(map(chr, range(start, start + 10))), "ten") for start in range(0x4E00, 0x5200, 10)]


@settings(max_examples=300)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufdd0")))
@example("你好，真的吗？🙂 Zoë")
@example("  two  spaces ")
@example("x▁y\t<s> </s> <0x41>\n\0")
def test_nothing_is_lost(tokenizer, text):
    assert tokenizer.decode(tokenizer.encode([text])).numpy()[0].decode() == text


def test_common_words_become_one_piece(tokenizer):
    pieces = tokenizer.pieces(tokenizer.encode(["one hundred"]).flat_values)
    assert [piece.decode() for piece in pieces.numpy()] == ["▁one", "▁hundred"]


def test_marks_give_no_text(tokenizer):
    ids = tokenizer.encode(["one"]).to_list()[0]
    marked = [tokenizer.start_id, *ids, tokenizer.end_id, tokenizer.pad_id]
    assert tokenizer.decode([marked]).numpy().tolist() == [b"one"]


def test_a_vocabulary_too_small_for_the_script_says_what_would_do():
    with pytest.raises(kt.InputError, match=r"500 is too small.*at least (\d+)") as error:
        kt.Tokenizer.learn(HAN, vocab_size=500)
    needed = int(str(error.value).split("at least ")[1].split(";")[0])
    assert kt.Tokenizer.learn(HAN, vocab_size=needed).vocab_size == needed
    assert suggest_vocab_size(HAN, 8000) > needed


def test_simplify_reads_traditional_characters_as_simplified():
    tokenizer = kt.Tokenizer.learn([("we study", "我们学习")], 300, simplify=True)
    assert (
        tokenizer.decode(tokenizer.encode(["我們學習，OK"])).numpy()[0].decode() == "我们学习，OK"
    )


@pytest.fixture(scope="module")
def folding():
    learned = kt.Tokenizer.learn([("It's “Tom”.", "是“Tom”。")], 300, fold=True)
    return kt.Tokenizer(learned.proto)  # The model file alone must say that it folds.


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("It’s “Tom”.", 'it\'s "tom"'),
        (" IT'S  TOM . ", "it's tom"),
        ("他说「ＯＫ」。", '他说"ok"'),
        ("真的？", "真的?"),
        ("Well...", "well..."),
        (".", "."),
        ("<folds>", "<folds>"),
    ],
)
def test_folding_changes_sources_and_never_targets(folding, typed, read):
    assert folding.decode(folding.encode_source([typed])).numpy()[0].decode() == read
    assert folding.decode(folding.encode([typed])).numpy()[0].decode() == typed


def test_a_tokenizer_folds_only_on_request(tokenizer):
    assert tokenizer.decode(tokenizer.encode_source(["It’s."])).numpy()[0].decode() == "It’s."
