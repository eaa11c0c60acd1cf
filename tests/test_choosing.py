"""Languages choose the models, on a mock hub."""

import json
import shutil
import sys

import pytest

import keras_transformer as kt
from helpers import run_command, run_python
from keras_transformer import choosing
from mock_hub import opus_mt

OPUS = "Helsinki-NLP/opus-mt-"
CAT = "猫坐在垫子上。"
WORDS = {"en-de": "Katze", "en-fr": "chat", "de-en": "cat", "de-fr": "direct", "en-zh": "软件"}


@pytest.fixture(autouse=True)
def published(hub, tmp_path, monkeypatch):
    for pair, word in WORDS.items():
        tokens = [">>cmn_Hans<<", ">>cmn_Hant<<", ">>yue<<"] * (pair == "en-zh")
        hub.publish(OPUS + pair, opus_mt(*pair.split("-"), word, tokens))
    hub.publish(f"{OPUS}ROMANCE-en", opus_mt("ROMANCE", "en", "cat"))
    monkeypatch.setattr(
        sys.modules["keras_transformer.cli.translate"], "one_batch_on_each_core", list
    )
    monkeypatch.chdir(tmp_path)


def names(source, target):
    return [step.name.removeprefix(f"hf:{OPUS}") for step in choosing.route(source, target).steps]


@pytest.mark.parametrize(
    ("source", "target", "wanted"),
    [
        (None, None, ["en-zh"]),
        (None, "en", ["zh-en"]),
        ("zh_TW", None, ["zh-en"]),
        ("German", None, ["de-en"]),
        (None, "de-AT", ["en-de"]),  # Not the shipped model for captions.
        ("de", "fr", ["de-fr"]),
        ("zh", "fr", ["zh-en", "en-fr"]),
        ("de", "zh-TW", ["de-en", "en-zh"]),
        ("pt-BR", "de", ["ROMANCE-en", "en-de"]),
    ],
)
def test_the_choice_downloads_nothing(hub, source, target, wanted):
    assert names(source, target) == wanted
    assert all(path.endswith("/main/config.json") for path in hub.asked)
    assert list(choosing.downloaded()) == []


def test_english_and_chinese_need_no_hub_and_each_line_finds_its_way(cli, hub):
    texts = ["The committee postponed the merger.", CAT, "42", "Hello."]
    done = cli("translate", *texts, "--json")
    found = [json.loads(line) for line in done.out.splitlines()]
    assert [x["translation"] for x in found[:3]] == [
        "委员会推迟了合并。",
        "The cat sat on the mat.",
        "42",
    ]
    assert [x["source"] for x in found] == texts
    assert [line.split()[1] for line in done.err.splitlines() if "Using" in line] == [
        "en-zh",
        "zh-en",
    ]
    assert ("Warning" in done.err, hub.asked) == (False, [])
    for choice in ([], ["--model", "en-zh"]):
        done = cli("translate", texts[0], "--target-lang", "zh-TW", *choice)
        assert done.out == "委員會推遲了合併。\n"


def test_two_steps_are_downloaded_and_then_need_no_hub(cli, hub):
    args = ["translate", CAT, "--source-lang", "zh", "--target-lang", "de"]
    first = cli(*args)
    assert first.out == "Katze\n"
    assert first.err.startswith(
        f"Using zh-en and then hf:{OPUS}en-de for zh to de, through English."
    )
    assert f"of hf:{OPUS}en-de, 0 MB, licence cc-by-4.0...\n  100% of" in first.err
    hub.asked.clear()
    assert (cli(*args).out, hub.asked) == ("Katze\n", [])
    hub.unplug()
    assert run_command(*args).stdout == b"Katze\n"
    (choosing.shipped.cache_folder() / "not-on-the-hub/zh-de").unlink()
    assert cli("translate", CAT, "--target-lang", "de").out == "Katze\n"
    both = kt.load(source_lang="zh", target_lang="de", engine="ctranslate2")
    assert (both.translate(CAT), both.alternatives([CAT])[0][0].text) == ("Katze", "Katze")
    for use in (lambda: both.attention(CAT), lambda: kt.export(both, "out")):
        with pytest.raises(kt.InputError, match="Two models translate zh to de"):
            use()


def test_a_download_becomes_the_default(cli, hub, tmp_path):
    assert "en-zh (the default for en to zh)" in cli("models").out
    listed = cli("models", "--download", "en-zh").out
    assert "en-zh (only with --model)" in listed and "zh-en (the default for zh to en)" in listed
    assert f"hf:{OPUS}en-zh (the default for en to zh)" in listed
    shutil.rmtree(tmp_path / "hub")  # Its conversion is still there.
    assert "hf:" not in cli("models").out
    assert cli("models", "--download", "en-zh").out == listed
    hub.unplug()
    assert cli("translate", "Software").out == "软件\n"
    assert cli("translate", "Software", "--target-lang", "zh-TW").out == "軟件\n"


def test_a_download_that_is_cut_short_changes_nothing(cli, hub, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    hub.cut = "model.safetensors"
    assert f"model.safetensors of hf:{OPUS}en-zh" in cli("models", "--download", "en-zh").error
    assert "hf:" not in cli("models").out and names("en", "zh") == ["en-zh"]
    assert choosing.route("en", "zh").steps[0].name == "en-zh"
    assert not [*tmp_path.rglob("*.incomplete"), *tmp_path.rglob("model.safetensors")]
    hub.cut = None
    assert cli("models", "--download", "en-zh").code == 0


def test_a_model_for_a_group_reads_the_language_that_was_asked_for():
    model = kt.load(source_lang="pt", engine="ctranslate2")
    assert (model.settings.languages, model.translate("gato")) == (("pt", "en"), "cat")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--target-lang", "jp"], "There is no language 'jp'"),
        (["--source-lang", "../x"], "There is no language '../x'"),
        (["--source-lang", "en-GB", "--target-lang", "en"], "both English"),
        (["--target-lang", "sw"], f"English to Swahili: the hub has no hf:{OPUS}en-sw. Name"),
        (["--source-lang", "de", "--target-lang", "sw"], f"de-sw and no hf:{OPUS}en-sw"),
        (["--target-lang", "en"], "Give --source-lang"),
        (["--source-lang", "de", "--model", "en-zh"], "The model reads en, not 'de'"),
        (["--prefix", "a"], "Give --model too"),
    ],
)
def test_each_mistake_has_its_message(cli, args, message):
    assert message in cli("translate", "Bonjour", *args).error


def test_no_network_and_a_refusal_are_not_a_missing_model(cli, hub):
    assert "no pair of languages" in cli("models", "--download", "german").error
    assert "Give --source-lang" in cli("translate", "これは猫です。", "--target-lang", "de").error
    hub.refusal = 403
    assert "does not serve" in cli("translate", "a", "--target-lang", "de").error
    hub.unplug()
    error = cli("translate", "a", "--target-lang", "de").error
    assert "English to German needs a download. Could not reach" in error and "en-de" in error


PO = 'msgid ""\nmsgstr ""\n"Language: {}\\n"\n\nmsgid "I have a cat."\nmsgstr ""\n'
XLIFF = (
    '<xliff version="1.2"><file source-language="de" target-language="fr-FR"><body>'
    '<trans-unit id="1"><source>Katze</source></trans-unit></body></file></xliff>'
)


def test_a_files_own_languages_count(cli, tmp_path):
    def translated(name, text, out, *args):
        (tmp_path / name).write_text(text)
        assert (done := cli("translate", "--file", name, "--out", out, *args)).code == 0, done
        return (tmp_path / out).read_text()

    assert 'msgstr "Katze"' in translated("a.po", PO.format("de"), "de.po")
    assert ">direct</target>" in translated("a.xlf", XLIFF, "fr.xlf")
    assert "猫" in translated("en.po", PO.format("en"), "zh.po")
    traditional = translated("b.po", PO.format("zh_TW"), "tw.po")
    assert "貓" in traditional and "Language: zh_TW" in traditional
    (tmp_path / "old.po").write_text(PO.format("de"))
    assert 'msgstr "Katze"' in translated("a.pot", PO.format(""), "old.po")
    assert translated("a.md", CAT, "en.md") == "The cat sat on the mat."
    assert translated("a.md", CAT, "de.md", "--target-lang", "de") == "Katze"
    both = kt.load(source_lang="zh", target_lang="de", engine="ctranslate2")
    assert (
        vars(both.translate_file("a.md", "de.md")).items() >= {"translated": 0, "kept": 1}.items()
    )

    (tmp_path / "all").mkdir()
    for lang in ("de", "fr"):
        (tmp_path / f"all/{lang}.po").write_text(PO.format(lang))
    assert "name de, fr. Choose one" in cli("translate", "--file", "all", "--out", "new").error


def test_a_record_is_the_same_on_either_engine_and_however_the_model_was_chosen(cli, tmp_path):
    (tmp_path / "a.md").write_text("Hello.\n")
    assert "1 translated" in cli("translate", "--file", "a.md", "--out", "b.md").err
    for args in (["--engine", "tensorflow"], ["--model", "en-zh"], ["--target-lang", "zh"]):
        assert "is up to date" in cli("translate", "--file", "a.md", "--out", "b.md", *args).err
    assert kt.load("en-zh", engine="ctranslate2").translate_file("a.md", "b.md").kept == 1


WRITE_AND_RUN = """
import json, sys, torch, transformers
folder, sources = sys.argv[1], sys.argv[2:]
torch.manual_seed(0)
config = transformers.MarianConfig.from_pretrained(folder, init_std=0.05)
model = transformers.MarianMTModel(config).eval()
torch.save(model.state_dict(), f"{folder}/pytorch_model.bin", _use_new_zipfile_serialization=False)
tokenizer, found = transformers.MarianTokenizer.from_pretrained(folder), []
for source in sources:
    batch = tokenizer(source, text_target="The cat sat on the mat.", return_tensors="pt")
    log_prob = -model(**batch).loss.item() * batch.pop("labels").shape[1]
    limit = 3 * batch["input_ids"].shape[1] + 10
    options = {"num_beams": 1, "forced_eos_token_id": None, "suppress_tokens": [65000]}
    [ids] = model.generate(**batch, max_new_tokens=limit, **options)
    found.append([tokenizer.decode(ids, skip_special_tokens=True), log_prob])
print(json.dumps(found))
"""


@pytest.mark.slow
def test_at_full_size_with_the_real_tokenizer_it_is_transformers(hub, shared_data, tmp_path):
    """The weights are random."""
    (folder := tmp_path / "zh-de").mkdir()
    for path in (shared_data / "opus-mt/zh-en").iterdir():
        (folder / path.name).write_bytes(path.read_bytes().replace(b': "eng"', b': "deu"'))
    sources = [CAT, "委员会推迟了合并。", "我有两本书。"]
    texts, log_probs = zip(*json.loads(run_python(WRITE_AND_RUN, folder, *sources)), strict=True)
    hub.publish(f"{OPUS}zh-de", {path.name: path.read_bytes() for path in folder.iterdir()})
    args = ["translate", CAT, "--source-lang", "zh", "--target-lang", "de", "--beam", 1]
    first = run_command(*args)
    print(first.stderr.decode())
    assert first.returncode == 0 and b"100% of" in first.stderr and first.stdout.strip()
    hub.unplug()
    assert run_command(*args).stdout == first.stdout
    model = kt.load(source_lang="zh", target_lang="de", engine="ctranslate2")
    assert tuple(best.text for (best,) in model.alternatives(sources, beam=1)) == texts
    found = model.log_probs((source, "The cat sat on the mat.") for source in sources)
    assert [each.log_prob for each in found] == pytest.approx(log_probs, abs=0.01)
