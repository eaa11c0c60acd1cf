"""Long texts: windows, summaries and answers, over a scripted model."""

import itertools
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_transformer as kt
from keras_transformer.formats.pairs import split_question
from keras_transformer.translation.long_texts import Window, answer_to_learn, locate
from scripted import Reader, Shouter


def count(texts):
    return [len(re.findall(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]{1,4}", text)) for text in texts]


PIECES = ["word ", "a", "x" * 200, ". ", "。", "猫", "\n", "\n\n", " ", "Dr. ", "?” "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=300).map("".join)


@given(TEXTS, st.integers(30, 80))
def test_windows_fit_and_leave_nothing_out(text, size):
    spans = Window(size, count, "summarize: ").spans(text, beside="why? ")
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert max(count([f"summarize: why? {text[a:b]}" for a, b in spans])) < size
    for (start, end), (next_start, next_end) in itertools.pairwise(spans):
        assert start < next_start <= end < next_end


def test_windows_overlap_by_whole_sentences():
    text = "".join(f"It is {n}. " for n in range(100))
    spans = Window(50, count).spans(text)
    assert all(re.fullmatch(r"( ?It is \d+\.)+ ?", text[a:b]) for a, b in spans)
    assert all(start < end for (_, end), (start, _) in itertools.pairwise(spans))


def test_every_part_of_a_long_text_can_reach_its_summary():
    filler = "Nothing happened here. " * 60
    text = f"FIRST came. {filler}Then SECOND. {filler}Last THIRD."
    assert Reader().summarize([text, "A SHORT one.", ""]) == ["FIRST SECOND THIRD", "SHORT", ""]


def test_summaries_that_do_not_shrink_still_end():
    words = [f"W{a}{b}" for a in "ABCDEFGHIJKL" for b in "ABCDEFGHIJKL"]
    assert set(Reader().summarize(". ".join(words)).split()) == set(words)


@pytest.mark.parametrize("before", [0, 13, 200])
def test_an_answer_is_found_in_any_window_and_placed_in_the_whole_text(before):
    text = "Nothing happened here. " * before + "Ask ADA LOVELACE. " + "Nor here. " * 50
    found = Reader().answer("who?", text)
    assert (found.text, found.start) == ("ADA LOVELACE", text.index("ADA"))
    assert found.windows > 1


def test_an_answer_that_the_text_lacks_has_no_place():
    found = Reader().answer("who?", "Nobody did.")
    assert (str(found), found.start, found.end) == ("unknown", None, None)


@pytest.mark.parametrize(
    ("answer", "text", "question", "expected"),
    [
        ("new york", "In New\nYork.", "", "In [New\nYork]."),
        ("art", "Part of art.", "", "Part of [art]."),
        ("km2", "5 km² wide", "", "5 [km²] wide"),
        ("北京", "他住在北京市。", "", "他住在[北京]市。"),
        ("Al", "Al ate. " + "-" * 200 + " Al swam.", "Who swam?", " [Al] swam."),
    ],
)
def test_where_an_answer_is(answer, text, question, expected):
    start, end = locate(answer, text, (0, len(text)), question)
    assert f"{text[:start]}[{text[start:end]}]{text[end:]}".endswith(expected)


def test_training_reads_the_window_that_holds_the_answer():
    source = "Who? context: " + "Nothing here. " * 90 + "It was Ada. " + "Nor here. " * 90
    part = answer_to_learn(source, "Ada", Window(40, count))
    assert count([part])[0] < 40
    assert split_question(part)[0] == "Who?"
    assert "Ada" in part


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Shouter().summarize("a"), "cannot summarize, only translate. Models that can: hf"),
        (lambda: Reader().answer(" ", "a"), "blank"),
        (lambda: Reader().answer("why " * 30, "so " * 50), "no room for the text"),
        (lambda: Reader().summarize([1]), "Give strings"),
        (lambda: Reader().translate("a"), "Choose one with --target-lang: de, fr"),
        (lambda: Reader().for_task("sing"), "There is no task 'sing'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(kt.InputError, match=message):
        call()


def test_evaluate_scores_a_task_and_tests_the_difference():
    pairs = [(f"Here is NAME{'X' * n} now.", f"name{'x' * n}") for n in range(30)]
    model, weaker = Reader(), Reader(keeps="[A-Z]{2,9}")
    scores = kt.evaluate(model, pairs, task="summarize", baseline=weaker)
    assert (scores.rouge1, scores.pairs) == (100, 30)
    assert scores.rouge1_baseline == pytest.approx(20)
    assert scores.rouge1_p_value < 0.01
    assert kt.evaluate(model, pairs, task="summarize", baseline=model).rouge1_p_value == 1
    nearly = kt.evaluate(model, pairs, task="summarize", baseline=Reader(keeps="[A-Z]{2,32}"))
    assert nearly.rouge1_p_value > 0.05


def test_evaluate_takes_the_best_reference_and_the_language_of_a_corpus(tmp_path):
    path = tmp_path / "questions.jsonl"
    path.write_text('{"question": "who?", "context": "It is ADA.", "answers": ["Lady L", "Ada"]}')
    scores = kt.evaluate(Reader(), kt.read_corpus(path, task="answer"))
    assert (scores.exact_match, scores.f1) == (100, 100)
    corpus = replace(kt.read_corpus(path, task="answer"), task="translate", target_lang="fr")
    kt.evaluate(model := Reader(), corpus)
    assert model.calls[0].sentences[0].startswith("fr: who?")


@pytest.mark.parametrize(
    ("written", "expected"),
    [("Pisudski", "Piłsudski"), ("azienki in Katy", "Łazienki in Katyń"), ("Pisudsky", None)],
)
def test_an_answer_is_found_without_the_letters_that_the_model_lacks(written, expected):
    text = "Piłsudski saw Łazienki in Katyń."
    found = locate(written, text, (0, len(text)))
    assert (found and text[slice(*found)]) == expected


def test_an_articles_summary_is_its_openings_and_one_new_sentence():
    model = Reader(keeps=r"[A-Z]+ [A-Z]+\.")
    filler = "So it goes on. " * 6
    assert model.summarize(f"ADA CAME. {filler}ADA CAME. {filler}BOB LEFT. EVE SANG.") == (
        "ADA CAME. BOB LEFT."
    )
