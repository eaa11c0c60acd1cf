import base64
import gzip
import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from keras_transformer.serving import limits

MODEL = "/v1/models/translator"
one_server = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def b64(data):
    return {"b64": base64.b64encode(data).decode()}


def test_status_and_metadata_have_servings_form(served):
    ok = {"error_code": "OK", "error_message": ""}
    status = {"model_version_status": [{"version": "1", "state": "AVAILABLE", "status": ok}]}
    metadata = {
        "model_spec": {"name": "translator", "signature_name": "", "version": "1"},
        "metadata": {
            "signature_def": {"signature_def": {"serving_default": {"method_name": "predict"}}}
        },
    }
    for path in (MODEL, f"{MODEL}/versions/1", f"{MODEL}/versions/001"):
        assert served.ask(path) == (200, status)
        assert served.ask(f"{path}/metadata") == (200, metadata)


def test_every_form_of_predict(served):
    texts = ["One. Two.", b64("zoë 你".encode())]
    wanted = ["ONE. TWO.", "ZOË 你"]
    rows = [{"translation": text, "score": -0.5, "truncated": False} for text in wanted]
    columns = {"translation": wanted, "score": [-0.5, -0.5], "truncated": [False, False]}
    for path in (f"{MODEL}:predict", f"{MODEL}/versions/1:predict"):
        for extra in ({}, *({"signature_name": n} for n in ("", "serving_default", "compiled"))):
            for instances in (texts, [{"text": text} for text in texts]):
                body = {"instances": instances, **extra}
                assert served.ask(path, body) == (200, {"predictions": rows})
            for inputs in (texts, {"text": texts}):
                assert served.ask(path, {"inputs": inputs, **extra}) == (200, {"outputs": columns})
    assert served.ask(path, {"inputs": []}) == (200, {"outputs": {key: [] for key in columns}})
    assert served.ask(path, b'\xef\xbb\xbf{"inputs": ["a"]}')[1]["outputs"]["translation"] == ["A"]


@one_server
@given(texts=st.lists(st.text(), min_size=1))
def test_predict_passes_each_string_as_it_is(served, texts):
    assert served.predict(*texts) == [text.upper() for text in texts]


def test_wrong_addresses_get_servings_codes(served):
    body = {"instances": ["a"]}
    for path, sent, code, words in [
        ("/v1/models/other", None, 404, "version 1 of 'translator'"),
        ("/v1/models/other:predict", body, 404, "Servable not found"),
        (f"{MODEL}/versions/2:predict", body, 404, "Servable not found"),
        (f"{MODEL}/versions/{'9' * 5000}/metadata", None, 404, "Servable not found"),
        (f"{MODEL}/versions/new", None, 400, "is a number"),
        (f"{MODEL}:predict", None, 400, "Malformed request"),
        (f"{MODEL}:classify", body, 400, "Malformed request"),
        ("/v1/models", None, 400, "Malformed request"),
        ("/translate", None, 405, "/docs"),
        ("/nothing", None, 404, "/docs"),
    ]:
        status, answer = served.ask(path, sent)
        assert (status, words in answer["error"]) == (code, True), (path, answer)


def test_bad_bodies_get_400_and_the_cause(served):
    either = [
        (b"", "not valid JSON"),
        (b'{"text": "a"', "not valid JSON"),
        (b'{"text": "caf\xe9"}', "Byte 13"),
        (b'{"text": "\\ud800"}', "not valid JSON"),
        ('{"text": "a"}'.encode("utf-16"), "UTF-16"),
        (b'{"text":' + b"[" * 100_000, "recursion limit"),
        (["a"], "JSON object"),
    ]
    predict = [
        ({}, "exactly one"),
        ({"instances": ["a"], "inputs": ["a"]}, "exactly one"),
        ({"instances": []}, "empty"),
        ({"instances": "a"}, "must be a list"),
        ({"inputs": {"source": ["a"]}}, '{"text": [...]}'),
        ({"instances": ["a", 5]}, "Item 1"),
        ({"instances": [["a"]]}, "Item 0"),
        ({"instances": ["a", {"text": "b"}]}, "every instance"),
        ({"instances": [b64(b"\xff")]}, "UTF-8"),
        ({"instances": [{"b64": "*"}]}, "Base64"),
        ({"instances": [{"b64": 5}]}, "Base64"),
        ({"instances": ["a"], "signature_name": "other"}, "serving_default"),
    ]
    translate = [
        ({}, '"text": Field required'),
        ({"text": 5}, "valid string"),
        ({"text": "a", "beam": 33}, "32"),
        ({"text": "a", "beam": 0}, '"beam"'),
        ({"text": "a", "beam": True}, "integer"),
        ({"text": "a", "n_best": 33}, "32"),
        ({"text": "a", "beam": 2, "n_best": 3}, "widen the beam"),
        ({"text": "a", "nbest": 3}, "n_best"),
    ]
    for path, cases in ((served.PREDICT, either + predict), ("/translate", either + translate)):
        for body, words in cases:
            status, answer = served.ask(path, body)
            assert (status, words in answer["error"]) == (400, True), (path, answer)
    assert served.calls == []


@one_server
@given(data=st.data())
def test_no_json_makes_the_server_fail(served, data):
    keys = st.sampled_from(["instances", "inputs", "text", "b64", "signature_name", "beam"])
    leaves = st.none() | st.integers() | st.floats() | st.text()
    values = st.recursive(leaves, lambda v: st.lists(v) | st.dictionaries(keys, v), max_leaves=6)
    body = data.draw(st.dictionaries(keys, values, max_size=2))
    for path in (served.PREDICT, "/translate"):
        status, answer = served.ask(path, body)
        assert (status, "error" in answer) in ((200, False), (400, True))


def test_a_big_body_is_refused_before_it_ends(served):
    declared = served.connect()
    declared.request("POST", "/translate", headers={"Content-Length": limits.BODY_BYTES + 1})
    endless = served.connect()
    endless.request("POST", served.PREDICT, headers={"Transfer-Encoding": "chunked"})
    endless.send(b"100001\r\n" + b" " * 0x100001)
    for connection in (declared, endless):
        status, answer = served.receive(connection)
        assert (status, "1,048,576 bytes" in answer["error"]) == (413, True)
    assert served.ask("/translate", b'{"text": "a"}'.ljust(limits.BODY_BYTES))[0] == 200


def test_a_gzip_body_is_held_to_the_limit_once_unpacked(served):
    def ask(packed, encoding="gzip"):
        return served.ask(served.PREDICT, packed, Content_Encoding=encoding)

    body = b'{"inputs": ["a"]}'.ljust(limits.BODY_BYTES)
    assert ask(gzip.compress(body))[1]["outputs"]["translation"] == ["A"]
    assert ask(gzip.compress(body + b" "))[0] == 413
    assert [ask(each)[0] for each in (gzip.compress(body)[:-9], b"{}")] == [400, 400]
    assert ask(b"{}", "br")[0] == 415


def test_a_stalled_body_is_given_up(served, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.05)
    stalled = served.connect()
    stalled.request("POST", "/translate", b"{", {"Content-Length": 9})
    assert served.receive(stalled)[0] == 408


def test_limits_on_sentences_and_attention(served, monkeypatch):
    assert served.predict(*["a"] * 1024) == ["A"] * 1024
    for path, body in (
        (served.PREDICT, {"inputs": ["a"] * 1025}),
        ("/translate", {"text": "Go.\n" * 1025}),
    ):
        status, answer = served.ask(path, body)
        assert (status, "1,025 sentences" in answer["error"]) == (413, True)
    monkeypatch.setattr(limits, "ATTENTION_WEIGHTS", 24)  # Three kinds x two heads x 2 x 2.
    assert served.ask("/translate", {"text": "a", "attention": True})[0] == 200
    assert served.ask("/translate", {"text": "a\nb", "attention": True})[0] == 413


def test_translate_splits_joins_and_explains(served):
    body = {"text": "Mr. Li runs. Go!\n\nYes", "n_best": 2, "beam": 3, "attention": True}
    status, answer = served.ask("/translate", body)
    assert (status, answer["translation"]) == (200, "MR. LI RUNS. GO!\n\nYES")
    assert [each["source"] for each in answer["sentences"]] == ["Mr. Li runs.", "Go!", "Yes"]
    halves = [[[[0.5, 0.5]] * 2] * 2]
    assert answer["sentences"][1] == {
        "source": "Go!",
        "alternatives": [
            {"translation": "GO!", "score": -0.5, "truncated": False},
            {"translation": "GO!?", "score": -1.5, "truncated": False},
        ],
        "confidence": 1.0,
        "warnings": [],
        "attention": {"source_tokens": ["Go!", "</s>"], "target_tokens": ["GO!", "</s>"]}
        | dict.fromkeys(["encoder", "decoder", "cross"], halves),
    }
    assert [call.beam for call in served.calls] == [3]
    blank = {
        "translation": " \n",
        "truncated": False,
        "model": "translator",
        "version": 1,
        "sentences": [],
        "warnings": [],
    }
    assert served.ask("/translate", {"text": " \n", "attention": True}) == (200, blank)
    assert served.ask("/translate", {"text": "a" * 3000})[1]["truncated"]


def test_any_alternative_has_attention_with_the_placeholders_that_the_model_saw(served):
    [sentence] = served.ask("/translate", {"text": "Open %s", "n_best": 2})[1]["sentences"]
    text, translation = sentence["alternatives"][1]["seen"]
    found = served.ask("/attention", {"text": text, "translation": translation})[1]
    assert (found["source_tokens"][1], found["target_tokens"][1]) == ("X1", "X1?")
    assert served.ask("/attention", {"text": " ", "translation": "a"})[0] == 400


def test_openapi_describes_translate(served):
    route = served.ask("/openapi.json")[1]["paths"]["/translate"]["post"]
    fields = route["requestBody"]["content"]["application/json"]["schema"]["properties"]
    assert " ".join(fields) == "text source_lang target_lang model beam n_best attention unwrap"
    assert "Answer" in json.dumps(route["responses"]["200"])


def test_metrics_count_by_pattern_and_hold_no_text(served):
    served.predict("a", "b")
    served.ask("/v1/models/secret")
    served.ask("/secret")
    assert served.metric('requests_total{route="/v1/models/{name}:predict",status="200"}') == 1
    assert served.metric('requests_total{route="/v1/models/{name}",status="404"}') == 1
    assert served.metric("batch_sentences_sum") == 2
    assert "secret" not in served.ask("/metrics")[1]
