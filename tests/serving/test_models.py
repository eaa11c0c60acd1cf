"""Several models at one address."""

import pytest

from keras_transformer.errors import InputError
from keras_transformer.serving.models import Served
from keras_transformer.serving.options import named
from keras_transformer.serving.watcher import VersionWatcher
from keras_transformer.translation.glossary import Glossary
from keras_transformer.translation.resources import Resources
from keras_transformer.translation.settings import Settings
from scripted import Reader, Shouter


def test_a_request_picks_by_name_or_by_languages(team):
    for choice, name in [
        ({}, "en-zh"),
        ({"model": "zh-en"}, "zh-en"),
        ({"target_lang": "en-GB"}, "zh-en"),
        ({"source_lang": "zh_TW"}, "zh-en"),
        ({"source_lang": "English", "target_lang": "zh-CN"}, "en-zh"),
    ]:
        answer = team.ask("/translate", {"text": "a", **choice})[1]
        wanted = {"en-zh": "A中", "zh-en": "A in English"}[name]
        assert (answer["model"], answer["translation"]) == (name, wanted), choice
    outputs = team.ask("/v1/models/zh-en:predict", {"inputs": ["a"]})[1]["outputs"]
    assert outputs["translation"] == ["A in English"]


def test_an_unknown_pair_or_name_gets_the_choices(team):
    for choice, status, words in [
        ({"target_lang": "fr"}, 400, "en to zh, zh-Hant; zh to en"),
        ({"source_lang": "zh", "target_lang": "zh-TW"}, 400, "into 'zh-TW'"),
        ({"model": "en-zh", "target_lang": "en"}, 400, "Choose from: en to zh, zh-Hant."),
        ({"model": "other"}, 404, "en-zh, zh-en"),
    ]:
        found, answer = team.ask("/translate", {"text": "a", **choice})
        assert (found, words in answer["error"]) == (status, True), answer


def test_chinese_goes_into_english_and_traditional_is_on_offer(serve, both_ways):
    both_ways["en_zh"].mark = "里面"
    client = serve(**both_ways)
    assert client.ask("/translate", {"text": "猫"})[1]["model"] == "zh-en"
    for target, wanted in [("zh", "里面"), ("zh-TW", "裡面"), ("zh-HK", "裏面"), (None, "里面")]:
        answer = client.ask("/translate", {"text": "a", "target_lang": target})[1]
        assert answer["translation"] == f"A{wanted}"
    body = {"q": "a", "source": "en", "target": "zt"}
    assert client.ask("/translate", body)[1]["translatedText"] == "A裡面"


def test_two_models_reach_a_pair_through_english(serve, both_ways):
    client = serve(**both_ways, en_de=Shouter("!"))
    pair = {"source_lang": "zh", "target_lang": "de"}
    assert client.ask("/health")[1]["through_english"] == [pair | {"model": "zh-en+en-de"}]
    targets = {each["code"]: each["targets"] for each in client.ask("/languages")[1]}
    assert targets["zh-Hans"] == ["en", "de"]
    for name in ({}, {"model": "zh-en+en-de"}):
        answer = client.ask("/translate", {"text": "猫 {x}", "attention": True} | pair | name)[1]
        assert (answer["model"], answer["translation"]) == ("zh-en+en-de", "猫 {x} IN ENGLISH!")
        assert "English" in answer["sentences"][0]["attention"]["source_tokens"]
    assert client.ask("/translate", {"text": "猫", "model": "en-de"} | pair)[0] == 400
    assert client.ask("/translate", {"text": "a", "target_lang": "de"})[1]["model"] == "en-de"
    body = {"q": "<b>猫</b>", "source": "auto", "target": "de", "format": "html"}
    assert "IN ENGLISH!" in client.ask("/translate", body)[1]["translatedText"]
    answer = client.upload("a.po", 'msgid "猫"\nmsgstr ""\n'.encode(), source="zh", target="de")[1]
    assert 'msgstr "猫 IN ENGLISH!"' in (po := client.download(answer).decode())
    assert "Language: de" in po

    direct = Shouter("?")
    direct.settings = Settings("zh", "de")
    client = serve(**both_ways, en_de=Shouter("!"), direct=direct)
    assert client.ask("/translate", {"text": "猫"} | pair)[1]["model"] == "direct"


def test_a_models_glossary_holds_in_its_own_step(serve):
    def served(source, target, terms):
        model = Shouter()
        model.settings = Settings(source, target)
        resources = Resources(Glossary(terms.items()))
        return Served(source, VersionWatcher(None, lambda _: (model, {})), resources)

    client = serve(
        served("fr", "en", {"clé": "key", "Acme": ""}), served("en", "de", {"key": "Taste"})
    )
    body = {"text": "la clé Acme", "source_lang": "fr", "target_lang": "de"}
    assert client.ask("/translate", body)[1]["translation"] == "LA Taste Acme"


def test_health_lists_the_models_and_a_task_finds_the_one_that_can(serve):
    client = serve(plain=Shouter(), reader=Reader())
    health = client.ask("/health")[1]
    assert (health["name"], health["key_required"]) == ("plain", False)
    assert [each["tasks"] for each in health["models"]] == [
        ["translate"],
        ["translate", "summarize", "answer"],
    ]
    assert [each["target_lang"] for each in health["models"][1]["languages"]] == ["de", "fr"]
    assert client.ask("/summarize", {"text": "Ask ADA."})[1]["model"] == "reader"
    assert client.ask("/summarize", {"text": "Ask ADA.", "model": "plain"})[0] == 400


def test_a_model_that_knows_no_languages_is_trusted_only_when_alone(serve):
    nameless = Shouter("?")
    nameless.settings = Settings()
    body = {"q": "a", "source": "fi", "target": "sv"}
    assert serve(only=nameless).ask("/translate", body)[1]["translatedText"] == "A?"
    assert serve(one=nameless, two=Shouter()).ask("/translate", body)[0] == 400


def test_each_model_switches_its_own_versions(serve, tmp_path):
    def watched(name):
        (tmp_path / name / "1").mkdir(parents=True)
        return Served(name, VersionWatcher(tmp_path / name, lambda x: (Shouter(x.name), {}), name))

    client = serve(watched("a"), watched("b"))
    (tmp_path / "b/2").mkdir()
    client.wait_for('served_version{model="b"}', 2)
    answers = [client.ask("/translate", {"text": "x", "model": name})[1] for name in "ab"]
    assert [(each["translation"], each["version"]) for each in answers] == [("X1", 1), ("X2", 2)]


@pytest.mark.parametrize(
    ("models", "first", "wanted"),
    [
        (["en-zh"], "translator", {"translator": "en-zh"}),
        (["en-zh"], "mine", {"mine": "en-zh"}),
        (["a=en-zh"], "translator", {"a": "en-zh"}),
        (["en-zh", "zh-en"], "translator", {"en-zh": "en-zh", "zh-en": "zh-en"}),
        (["runs/lr=0.1", "hf:a/t5"], "translator", {"lr-0.1": "runs/lr=0.1", "t5": "hf:a/t5"}),
    ],
)
def test_names(models, first, wanted):
    assert named(models, first) == wanted


@pytest.mark.parametrize(
    ("models", "words"),
    [(["a/run", "b/run"], "Two models are called 'run'"), (["a="], "no model"), (["=b"], "URL")],
)
def test_bad_names(models, words):
    with pytest.raises(InputError, match=words):
        named(models, "translator")
