"""LibreTranslate's API for texts. Its clients default to a public host: always give them ours."""

import logging
from urllib.error import HTTPError
from urllib.parse import urlencode

import pytest
from deep_translator import LibreTranslator
from deep_translator.exceptions import AuthorizationException
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from libretranslatepy import LibreTranslateAPI
from urllib3 import encode_multipart_formdata

from keras_transformer.serving import limits
from keras_transformer.serving.libre_languages import detect

PAIR = {"source": "en", "target": "zh"}


def test_libretranslatepy(locked):
    client = LibreTranslateAPI(locked.url, "ada-key")
    assert client.translate("a + b & é", "en", "zh") == "A + B & É中"
    assert client.translate("你好", "auto", "en") == "你好 in English"
    assert client.detect("你好") == [{"confidence": 100, "language": "zh-Hans"}]
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["zh-Hans", "zh-Hant"]},
        {"code": "zh-Hans", "name": "Chinese (Simplified)", "targets": ["en"]},
        {"code": "zh-Hant", "name": "Chinese (Traditional)", "targets": ["en"]},
    ]
    with pytest.raises(HTTPError, match="403"):
        LibreTranslateAPI(locked.url, "wrong").translate("a", "en", "zh")


def test_deep_translator(locked):
    def client(key):
        return LibreTranslator("zh", "en", api_key=key, custom_url=locked.url + "/")

    assert client("bob-key").translate_batch(["好", "a"]) == ["好 in English", "A in English"]
    long = "好" * 4999  # The most that it sends, all in the address.
    assert client("bob-key").translate(long).endswith(" in English")
    with pytest.raises(AuthorizationException):
        client("wrong").translate("好")


def test_a_list_as_weblate_sends_it(team):
    """In place of each placeholder it puts "[X", the offset and "X]", and looks for that again."""
    texts = ["Open [X5X]", "", "[X0X]b[X4X](c) of [X15X][X17X]"]
    body = {"api_key": "", "q": texts, "source": "en", "target": "zh-Hans"}
    answer = team.ask("/translate", body, Content_Type="application/json")[1]
    found = [x.replace(" ", "") for x in answer["translatedText"]]
    assert found == ["OPEN[X5X]中", "", "[X0X]B[X4X](C)OF[X15X][X17X]中"]
    assert answer.keys() == {"translatedText", "warnings"}


def test_forms_of_both_kinds(team):
    fields = [("q", "a\r\nb"), ("q", "second"), ("source", "EN"), ("target", "zh"), ("format", "")]
    body, kind = encode_multipart_formdata(fields)
    for sent in (
        team.send("/translate", urlencode(fields).encode()),
        team.send("/translate", body, Content_Type=kind),
    ):
        assert team.receive(sent)[1]["translatedText"] == "A中\nB中"


def test_alternatives_and_the_detected_language_take_the_shape_of_q(team):
    body = {"source": "auto", "target": "zh", "alternatives": 2}
    english = {"confidence": 100, "language": "en"}
    one, many = (team.ask("/translate", body | {"q": q})[1] for q in ("a", ["a", "b"]))
    assert (one["alternatives"], one["detectedLanguage"]) == (["A中?", "A中??"], english)
    assert (many["alternatives"][1], many["detectedLanguage"]) == (["B中?", "B中??"], [english] * 2)
    assert team.ask("/translate", body | {"q": "你好"})[1]["translatedText"] == "你好"


def test_html_keeps_its_markup(served):
    page = '<p class="x">Tom &amp; <b>Jo</b> run.</p><code>a &lt; b</code><script>go()</script>'
    body = {"q": [page, "plain"], "source": "auto", "target": "de", "format": "html"}
    wanted = page.replace("Tom", "TOM").replace("Jo", "JO").replace("run", "RUN")
    assert served.ask("/translate", body)[1]["translatedText"] == [wanted, "PLAIN"]


def test_the_settings_and_suggestions(locked):
    found = locked.ask("/frontend/settings")[1]
    assert (found["keyRequired"], found["language"]["target"]["code"]) == (True, "zh-Hans")
    assert {".docx", ".po"} <= set(found["supportedFilesFormat"])
    assert locked.ask("/suggest", {})[0] == 403


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The train leaves in the morning.", "en"),
        ("Der Zug fährt am Morgen ab.", "de"),
        ("请先安装 Python 再运行。", "zh-Hans"),
        ("これはペンです。", "ja"),
        ("12 👍", "de"),
    ],
)
def test_detection(text, language):
    best = detect(text, ["de", "en", "zh-Hans", "ja"])[0]
    assert (best.language, best.confidence > 50) == (language, text != "12 👍")


def test_bad_requests_get_400_and_are_not_logged(team, caplog):
    caplog.set_level(logging.DEBUG)
    secret = {"q": "secret"}
    for body, words in [
        (PAIR, '"q": Field required'),
        (PAIR | {"q": ""}, '"q"'),
        (PAIR | {"q": []}, '"q"'),
        (PAIR | {"q": ["a", 5]}, '"q"'),
        (PAIR | {"q": ["a"] * (limits.SENTENCES + 1)}, "limit is 1,024"),
        (secret | {"source": "en"}, '"target": Field required'),
        (secret | {"source": "en", "target": "ja"}, "en to zh, zh-Hant; zh to en"),
        (secret | {"source": "auto", "target": "fr"}, "into 'fr'"),
        (secret | PAIR | {"format": "pdf"}, "'text' or 'html'"),
        (secret | PAIR | {"alternatives": "many"}, "integer"),
        (PAIR | {"q": '<a href="secret', "format": "html"}, "never ends"),
        (b"q=%ff&source=en&target=zh", "not UTF-8"),
        (b"text=secret", 'Send "text" as JSON'),
        (b"q=secret" + b"&a=1" * limits.FIELDS, "fields"),
    ]:
        status, answer = team.ask("/translate", body)
        assert (status, words in answer["error"]) == (400, True), answer
    assert "secret" not in caplog.text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    q=st.text() | st.text('<>/&;#ab "=!-') | st.lists(st.text(), max_size=2),
    source=st.sampled_from(["auto", "en", "x-a", "und", "en@x"]) | st.text(),
    target=st.sampled_from(["zh", "en", "zh-Hans-CN"]) | st.text(),
    kind=st.sampled_from(["text", "html"]),
)
def test_no_fields_make_the_server_fail(team, q, source, target, kind):
    for path in ("/translate", "/detect"):
        status, answer = team.ask(
            path, {"q": q, "source": source, "target": target, "format": kind}
        )
        assert (status, "error" in answer) in ((200, False), (400, True))
