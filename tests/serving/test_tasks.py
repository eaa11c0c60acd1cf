"""The routes of a model that does several tasks."""

import pytest

LONG = "Nothing happened here. " * 40 + "Ask 𝒜 or ADA. " + "Nor here. " * 40


@pytest.fixture
def reading(served):
    served.publish(2, "reader")
    served.wait_for("model_version", 2)
    return served


def test_a_long_text_is_summarised_and_questioned(reading):
    status, found = reading.ask("/summarize", {"text": LONG})
    assert (status, found["summary"], found["version"]) == (200, "ADA", 2)
    assert found["windows"] > 3
    status, found = reading.ask("/answer", {"question": "who?", "text": LONG})
    assert (status, found["answer"], LONG[found["start"] : found["end"]]) == (200, "ADA", "ADA")


def test_a_request_chooses_its_language_and_predict_stays_bare(reading):
    assert reading.ask("/translate", {"text": "AB", "target_lang": "fr"})[1]["translation"] == "AB"
    assert reading.predict("de: AB") == ["AB"]


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/translate", {"text": "a"}, 400, "several languages"),
        ("/translate", {"text": "a", "target_lang": "zh"}, 400, "de, fr"),
        ("/answer", {"text": "a"}, 400, '"question": Field required'),
        ("/answer", {"text": "a", "question": " "}, 400, "blank"),
        ("/summarize", {"text": "It goes on. " * 2000}, 413, "the limit is 128"),
    ],
)
def test_refusals(reading, path, body, status, message):
    found, answer = reading.ask(path, body)
    assert (found, message in answer["error"]) == (status, True), answer


def test_a_translator_names_the_models_that_can(served):
    status, answer = served.ask("/summarize", {"text": "a"})
    assert (status, "hf:facebook/bart-large-cnn" in answer["error"]) == (400, True)


def test_translate_keeps_spans_and_warns_while_predict_does_neither(served):
    _, found = served.ask("/translate", {"text": "Open %s. 👍", "n_best": 2, "attention": True})
    assert (found["translation"], found["warnings"]) == ("OPEN %s. 👍", [])
    [sentence] = found["sentences"]
    assert [each["translation"] for each in sentence["alternatives"]] == ["OPEN %s.", "OPEN %s.?"]
    assert sentence["attention"]["source_tokens"][:2] == ["Open", "X1."]
    assert "piece by piece" in served.ask("/translate", {"text": "%s a " * 40})[1]["warnings"][0]
    assert served.predict("Open %s") == ["OPEN %S"]
