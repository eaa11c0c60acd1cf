"""Every route, field and metric of 58370e0's docs/serving.md. These tests stay for good."""

import pytest

MODEL = "/v1/models/translator"
ROW = {"translation", "score", "truncated"}
ANSWERS = [
    ("/health", None, {"status", "name", "version", "source_lang", "target_lang"}),
    ("/openapi.json", None, {"paths"}),
    ("/translate", {"text": "a"}, {"translation", "truncated", "version", "sentences"}),
    *(
        (MODEL + version + route, body, fields)
        for version in ("", "/versions/1")
        for route, body, fields in [
            ("", None, {"model_version_status"}),
            ("/metadata", None, {"model_spec", "metadata"}),
            (":predict", {"instances": [{"text": {"b64": "b25l"}}]}, {"predictions"}),
            (":predict", {"inputs": {"text": ["a"]}, "signature_name": "compiled"}, {"outputs"}),
        ]
    ),
]


def test_each_route_answers_with_its_fields(served):
    for path, body, fields in ANSWERS:
        status, answer = served.ask(path, body)
        assert (status, fields <= answer.keys()) == (200, True), path
    assert {"/translate", "/health", "/metrics"} <= served.ask("/openapi.json")[1]["paths"].keys()
    for path in ("/", "/docs"):
        status, page = served.ask(path)
        assert (status, "<html" in page) == (200, True)


def test_the_fields_of_a_sentence_and_of_a_prediction(served):
    body = {"text": "a", "beam": 3, "n_best": 2, "attention": True}
    [sentence] = served.ask("/translate", body)[1]["sentences"]
    assert sentence["source"] == "a"
    assert [each.keys() >= ROW for each in sentence["alternatives"]] == [True, True]
    fields = {"source_tokens", "target_tokens", "encoder", "decoder", "cross"}
    assert fields <= sentence["attention"].keys()
    assert served.ask(served.PREDICT, {"instances": ["a"]})[1]["predictions"][0].keys() == ROW
    assert served.ask(served.PREDICT, {"inputs": ["a"]})[1]["outputs"].keys() == ROW


@pytest.mark.parametrize(
    "metric",
    [
        "requests_total counter",
        "request_seconds histogram",
        "batch_sentences histogram",
        "open_sentences gauge",
        "model_version gauge",
        "broken_versions gauge",
    ],
)
def test_each_metric(served, metric):
    assert f"# TYPE keras_transformer_{metric}\n" in served.ask("/metrics")[1]
