import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from helpers import small_model

TEXTS = ["forty-seven", "one hundred and five", "nine hundred and twelve", "what is this?", "two"]


@pytest.fixture(params=["live", "loaded"])
def translator(request):
    return request.getfixturevalue(request.param)


def test_it_has_learned_the_task(translator):
    assert translator.translate(TEXTS[:3]) == ["四十七", "一百零五", "九百一十二"]
    assert translator.translate("forty-seven") == "四十七"
    assert translator(tf.constant(TEXTS[:1])).numpy()[0].decode() == "四十七"


def test_a_string_tensor_is_taken_as_in_the_tutorial(translator):
    sentence = tf.constant("forty-seven")
    assert translator(sentence).numpy().decode() == translator.translate(sentence) == "四十七"
    assert translator.translate(sentence[None]) == translator.translate([sentence]) == ["四十七"]
    assert translator.attention(sentence).target_tokens[-1] == "</s>"


def test_a_beam_of_one_equals_the_plain_greedy_loop(live):
    marks = live.tokenizer
    for text in TEXTS[:3]:
        source = np.array([[*marks.encode([text]).to_list()[0], marks.end_id]])
        target = [marks.start_id]
        while target[-1] != marks.end_id:
            target.append(int(np.argmax(live.model((source, np.array([target])))[0, -1])))
        assert live.translate(text, beam=1) == marks.decode([target]).numpy()[0].decode()


@pytest.mark.parametrize("beam", [1, 4])
def test_a_translation_does_not_depend_on_its_batch_mates(translator, beam):
    texts = [*TEXTS, "", "one two " * 40]
    for text, together in zip(texts, translator.alternatives(texts, beam, beam), strict=True):
        alone = translator.alternatives([text], beam, beam)[0]
        assert [each.text for each in together] == [each.text for each in alone]
        assert [e.score for e in together] == pytest.approx([e.score for e in alone], abs=1e-4)


@pytest.mark.parametrize("beam", [1, 3])
def test_the_compiled_search_equals_the_plain_one(loaded, beam):
    texts, graph = tf.constant([*TEXTS[:3], "", "one two " * 12]), loaded.saved_model
    plain, compiled = graph.search(texts, beam, beam), graph.search_compiled(texts, beam, beam)
    used = np.isfinite(plain["score"])
    np.testing.assert_allclose(compiled["score"], plain["score"], atol=1e-4)
    for name in ("translation", "truncated"):
        np.testing.assert_array_equal(compiled[name][used], plain[name][used])


def test_the_compiled_signature_takes_one_sentence_or_none(loaded):
    compiled = loaded.saved_model.signatures["compiled"]
    assert compiled(text=tf.constant(TEXTS[:1]))["translation"].numpy()[0].decode() == "四十七"
    assert compiled(text=tf.constant([], tf.string))["score"].shape == [0]


def test_many_batches_come_back_in_order(loaded, number_pairs):
    answers = loaded.translate(source for source, _ in number_pairs)
    right = [answer == target for answer, (_, target) in zip(answers, number_pairs, strict=True)]
    assert np.mean(right) > 0.9


def test_a_score_is_the_log_probability_over_the_length_penalty(translator):
    found = translator.alternatives(TEXTS[1:2], n_best=3)[0]
    assert len(found) == 3
    assert found[0].score > found[1].score > found[2].score
    (forced,) = translator.log_probs([(TEXTS[1], found[0].text)])
    expected = forced.log_prob / ((5 + forced.tokens) / 6) ** translator.settings.length_penalty
    assert found[0].score == pytest.approx(expected, abs=1e-4)


def test_blank_translates_to_blank(translator):
    assert translator.alternatives(["", " \t\u3000"], n_best=2) == [[("", 0.0, False)]] * 2
    assert translator.translate(["", "sixty-two", ""]) == ["", "六十二", ""]
    assert translator.translate([]) == []
    assert translator(tf.constant([], tf.string)).shape == [0]


def test_sources_that_look_alike_get_one_answer(translator):
    texts = ["café one", "cafe\u0301 one", "café\xa0one", "\ufeff café \t o\xadne\u3000"]
    found = translator.search([*texts, b"\xff one"], 2, 1)
    assert len(set(found["translation"].numpy()[:4, 0])) == 1
    np.testing.assert_allclose(found["score"][:4, 0], [found["score"][0, 0]] * 4, atol=1e-5)


def test_paragraphs_keep_their_line_breaks(translator):
    assert translator.translate("forty-seven\n\n  sixty-two\r\n") == "四十七\n\n  六十二\r\n"


def test_input_over_the_limit_is_flagged_and_its_neighbours_are_unharmed(translator):
    texts = ["forty-seven", "one " * 5000, "sixty-two"]
    assert [found[0].truncated for found in translator.alternatives(texts)] == [False, True, False]
    with pytest.warns(UserWarning, match="Text 2: Truncated.* 256 tokens"):
        assert translator.translate(texts)[::2] == ["四十七", "六十二"]


def test_search_never_says_a_mark_or_a_line_break_and_flags_an_endless_answer(tokenizer):
    model = small_model(tokenizer.vocab_size)
    bias = np.zeros(tokenizer.vocab_size, "float32")
    bias[[*tokenizer.banned_ids, *tokenizer.encode(["\n"]).flat_values[1:]]] = 60
    bias[tokenizer.encode(["hundred"]).flat_values] = 30
    model.final_layer.bias.assign(bias)
    (found,) = kt.Translator(model, tokenizer, length_ratio=1.0).alternatives(["one"])[0]
    assert (found.text, found.truncated) == (" ".join(["hundred"] * 12), True)


def test_attention_has_a_row_for_each_token(translator):
    attention = translator.attention("one hundred 🙂")
    assert attention.source_tokens[:2] == ["one", "hundred"]
    assert attention.source_tokens[-1] == attention.target_tokens[-1] == "</s>"
    assert not any("0x" in token for token in attention.source_tokens)
    np.testing.assert_allclose(attention.cross.sum(-1), 1, atol=1e-5)
    assert not np.triu(attention.decoder, 1).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.translate(["one"], beam=0), "between 1 and 32"),
        (lambda t: t.alternatives(["one"], n_best=3, beam=2), "widen the beam"),
        (lambda t: t.translate(["one", None]), "Text 2 is NoneType"),
        (lambda t: t.translate("\udc80"), "not valid Unicode"),
        (lambda t: kt.Translator(small_model(), t.tokenizer), "tokenizer.vocab_size"),
        (lambda t: kt.Translator(t.tokenizer, t.model), r"Call Translator\(model, tokenizer\)"),
        (lambda t: kt.Translator(t.model, object()), r"given \(Transformer, object\)"),
        (lambda t: t.translate(7), "Text 1 is int"),
        (lambda t: kt.evaluate(t, [("a", "b")], tokenize="spm"), "none, 13a, zh"),
    ],
)
def test_bad_arguments_are_named(live, call, message):
    with pytest.raises(kt.InputError, match=message):
        call(live)


def test_alternatives_are_different_texts(loaded, number_pairs):
    sources = [source for source, _ in number_pairs[::7]]
    spelt = loaded.search(sources, 8, 8)["translation"].numpy()
    assert any(len(set(row)) < 8 for row in spelt)
    for found in loaded.alternatives(sources, n_best=8):
        assert len({translation.text for translation in found}) == 8


def test_a_file_is_translated_again_once_the_model_has_been_trained_further(tokenizer, tmp_path):
    model = kt.Transformer.from_preset("tiny", tokenizer.vocab_size, num_layers=1)
    translator = kt.Translator(model, tokenizer, beam=1, max_output_tokens=3)
    (tmp_path / "a.txt").write_text("one")
    files = tmp_path / "a.txt", tmp_path / "b.txt"
    assert [translator.translate_file(*files).translated for _ in range(2)] == [1, 0]
    model.weights[0].assign(model.weights[0] * 2)
    assert translator.translate_file(*files).translated == 1
