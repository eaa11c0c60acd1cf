"""en.json beside zh.json."""

import json
import shutil

import pytest

from keras_transformer.corpus import read_corpus
from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import Message

OPEN = {"en": "Open", "zh": "打开", "de": "Öffnen", "zh-TW": "開啟", "en-GB": "Open up"}
PLURAL = "{n, plural, one {# file} other {# files}}", "{n, plural, other {#个文件}}"


@pytest.fixture
def save(write):
    return lambda name, value, indent=1: write(name, json.dumps(value, indent=indent))


def languages(corpus):
    return corpus.source_lang, corpus.target_lang


@pytest.mark.parametrize("indent", [None, 1])
def test_messages_are_paired_by_key(save, indent):
    en = {"menu": {"open": " Open\n", "new": "New"}, "是": "Yes", "no": "No", "size": 3}
    zh = {"是": "是", "old": "旧", "no": "", "menu": {"open": "打开\n"}}
    corpus = read_corpus(save("en.json", en, indent), save("zh.json", zh, indent))
    assert corpus.pairs == [("Open", "打开"), ("Yes", "是")]
    assert (languages(corpus), corpus.blank) == (("en", "zh"), 3)
    assert list(corpus.places) == ([3, 6] if indent else [1, 1])
    assert list(corpus.messages) == [
        Message('["menu", "open"]', " Open\n", "打开\n"),
        Message('["是"]', "Yes", "是"),
    ]


@pytest.mark.parametrize(
    ("name", "shape", "context"),
    [
        ("app_{}.arb", lambda x: {"a": x, "@a": {"description": f"On {x}"}}, '["a"]'),
        (
            "_locales/{}/messages.json",
            lambda x: {"a": {"message": x, "description": f"On {x}"}},
            '["a", "message"]',
        ),
        (
            "lang/shop.{}.json",
            lambda x: {"a": {"defaultMessage": x, "description": "A verb"} if x == "Open" else x},
            '["a", "defaultMessage"]',
        ),
        ("{}/pages/common.json", lambda x: {"translation": {"a": [x]}}, '["translation", "a", 0]'),
    ],
    ids=["arb", "chrome", "formatjs", "i18next"],
)
def test_each_library_named_in_a_folder_and_in_a_zip(save, tmp_path, name, shape, context):
    de, en = (save(f"app/{name.format(code)}", shape(OPEN[code])) for code in ("de", "en"))
    packed = shutil.make_archive(tmp_path / "app", "zip", tmp_path / "app")
    for names in ([en, de], [tmp_path / "app"], [packed]):
        corpus = read_corpus(*names)
        assert (corpus.pairs, languages(corpus)) == ([("Open", "Öffnen")], ("en", "de"))
        assert list(corpus.messages) == [Message(context, "Open", "Öffnen")]
    assert read_corpus(de, en).pairs == [("Öffnen", "Open")]
    assert read_corpus(de, en, target_lang="de").messages[0].key == context


def test_plurals_and_copies_are_entries_but_no_pairs(save):
    messages = [("Open", "打开"), PLURAL, ("Sync now", "Sync now"), ("car | cars", "车")]
    en, zh = ({f"key{n}": each[side] for n, each in enumerate(messages)} for side in (0, 1))
    corpus = read_corpus(save("en.json", en), save("zh.json", zh))
    assert (corpus.pairs, corpus.blank) == ([("Open", "打开")], 3)
    assert [each[1:] for each in corpus.messages] == messages


def test_lists_of_different_lengths_are_not_paired(save):
    en = {"a": "Open", "days": ["Monday", "Tuesday"], "tips": ["Save", "Quit"]}
    zh = {"a": "打开", "days": ["周一", "周二"], "tips": ["退出"]}
    corpus = read_corpus(save("en.json", en), save("zh.json", zh))
    assert corpus.pairs == [("Open", "打开"), ("Monday", "周一"), ("Tuesday", "周二")]


def test_flags_choose_among_many_languages(save, tmp_path):
    for code, text in OPEN.items():
        save({"en": "en-US", "zh": "zh_CN"}.get(code, code) + ".json", {"open": text})
    corpus = read_corpus(tmp_path, target_lang="zh")
    assert (corpus.pairs, corpus.passed_over) == ([("Open", "打开")], ["3 in other languages"])
    assert read_corpus(tmp_path, source_lang="zh-Hant", target_lang="de")[0] == ("開啟", "Öffnen")
    named = read_corpus(*tmp_path.iterdir(), source_lang="de", target_lang="en-GB")
    assert named.pairs == [("Öffnen", "Open up")]
    with pytest.raises(InputError, match=r"choose two with --source-lang.*'de', 'en-GB'"):
        read_corpus(tmp_path)
    with pytest.raises(InputError, match="no language for --target-lang fr"):
        read_corpus(tmp_path, target_lang="fr")


def test_a_folder_for_each_language(save, tmp_path):
    for code, hire, boot in (("en", "Hire", "Boot"), ("zh", "招聘", "启动")):
        save(f"{code}/hr.json", {"a": hire}), save(f"{code}/it.json", {"a": boot})
    for names in ([tmp_path], [tmp_path / "zh", tmp_path / "en"]):
        assert read_corpus(*names).pairs == [("Hire", "招聘"), ("Boot", "启动")]
    weighted = read_corpus(tmp_path, weights={tmp_path: 3, tmp_path / "zh": 2})
    assert [part.weight for part in weighted.parts] == [2, 2]


def test_two_named_files_may_have_any_names(save):
    base = save("strings.json", {"a": "Open"})
    corpus = read_corpus(base, save("strings.zh-cn.json", {"a": "打开"}))
    assert (corpus.pairs, languages(corpus)) == ([("Open", "打开")], (None, "zh-cn"))
    corpus = read_corpus(base, save("new.arb", {"@@locale": "de", "a": "Öffnen"}), source_lang="en")
    assert (corpus.pairs, languages(corpus)) == ([("Open", "Öffnen")], ("en", "de"))


def test_other_corpora_leave_the_messages_their_keys(save, write):
    table = write("a.tsv", "zh\ten\n是\tYes\n")
    files = save("en.json", {"a": "Open"}), table, save("zh.json", {"a": "打开"})
    assert read_corpus(*files).pairs == [("Open", "打开"), ("Yes", "是")]
    assert list(read_corpus(*files).messages) == [Message('["a"]', "Open", "打开")]
    assert read_corpus(*files, reverse=True).messages[0] == Message('["a"]', "打开", "Open")
    assert not read_corpus(table, table).messages


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: [x], lambda x: {"data": [x]}])
def test_json_that_holds_pairs_is_no_message_file(save, tmp_path, wrap):
    files = [save(f"{x}.json", wrap({"source": "Open", "target": OPEN[x]})) for x in ("de", "zh")]
    assert read_corpus(tmp_path, target_lang="zh").pairs == [("Open", "打开")]
    assert read_corpus(*files, target_lang="de").pairs == [("Open", "Öffnen")]


def test_examples_of_another_task_are_no_message_files(save):
    files = [save(f"{x}.json", {"article": f"{x} at length", "summary": x}) for x in ("de", "en")]
    assert [target for _, target in read_corpus(*files, task="summarize")] == ["de", "en"]


def test_a_folders_other_json_gives_no_pairs(save, write, tmp_path):
    write("a.tsv", "Yes\tJa\n")
    save("ui/en.json", {"a": "Color"}), save("ui/en-GB.json", {"a": "Colour"})
    save("db/en.json", {"a": "One"}), save("db/de.json", {"b": "Zwei"})
    save("dev.json", {"mode": "slow"}), save("live.json", {"mode": "fast"})
    assert read_corpus(tmp_path).pairs == [("Yes", "Ja")]


def test_bad_message_files(save):
    en = save("en.json", {"a": "Open", "b": "Smile"})
    with pytest.raises(InputError, match="give the other language's file too"):
        read_corpus(en)
    with pytest.raises(InputError, match="no key in common"):
        read_corpus(en, save("zh.json", {"c": "打开"}))
    zh = save("zh.json", {"a": "打开", "b": "\ud83d"})
    corpus = read_corpus(en, zh)
    assert (len(corpus), corpus.damaged) == (1, ["key b: it has half of a character"])
    with pytest.raises(InputError, match="no language for --target-lang de"):
        read_corpus(en, zh, target_lang="de")


@pytest.mark.parametrize("text", ['{\n"a": "打开",\n}', '// Chinese\n{"a": "打开"}', '{"a": "打'])
def test_the_file_that_does_not_parse_is_the_one_named(save, write, tmp_path, text):
    for names in ([save("en.json", {"a": "Open"}), write("zh.json", text)], [tmp_path]):
        with pytest.raises(InputError, match=r"zh\.json, line \d, column \d+: the JSON cannot"):
            read_corpus(*names)
