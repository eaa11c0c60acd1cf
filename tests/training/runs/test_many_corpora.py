"""Training from several files: what is held out, and what a resumed run says has changed."""

import json
import shutil
import sys
from collections import Counter

import pytest

import keras_transformer as kt
from helpers import small_model
from keras_transformer.errors import InputError
from keras_transformer.training.runs.data import has_old_preparation, prepare
from keras_transformer.training.runs.options import Options
from keras_transformer.training.runs.request import differences, make_request


@pytest.fixture
def memory(tmp_path, number_pairs, monkeypatch):
    """Three files that overlap, one of them in another case."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "memory").mkdir()
    shouted = [(source.upper(), target) for source, target in number_pairs[:300]]
    for name, pairs in {"a": number_pairs[:600], "b": number_pairs[500:], "c": shouted}.items():
        (tmp_path / f"memory/{name}.tsv").write_text("".join(f"{s}\t{t}\n" for s, t in pairs))
    return tmp_path / "memory"


@pytest.mark.parametrize("valid", [None, "memory/c.tsv"])
def test_no_weight_and_no_other_file_leaks_a_validation_pair(memory, number_pairs, valid):
    corpus = kt.read_corpus("memory", weights={"memory/b.tsv": 3})
    data = prepare(corpus, valid and kt.read_corpus(valid), simplify=False)
    assert len(data.valid) >= 50
    assert not {target for _, target in data.valid} & {target for _, target in data.train}
    counts = Counter(data.train)
    assert {counts[pair] for pair in number_pairs[500:]} - {0} == {3}
    assert {counts[pair] for pair in number_pairs[:500]} - {0} == {1}


def test_only_one_file_may_be_validated_on_itself(memory, capsys):
    one, whole = kt.read_corpus("memory/a.tsv"), kt.read_corpus("memory")
    assert len(prepare(one, one, simplify=False).train) == 600
    assert "scores will be too high" in capsys.readouterr().err
    with pytest.raises(InputError, match="Give --valid other pairs"):
        prepare(whole, whole, simplify=False)


def test_a_resumed_run_names_what_changed(memory):
    def request(*names, **options):
        data = prepare(kt.read_corpus(*names, **options), None, simplify=False)
        return json.loads(json.dumps(make_request(Options(), data.corpus, data.train, data.valid)))

    first = request("memory")

    def changes(*names, **options):
        return differences(first, request(*names, **options), "then", "now")

    assert not changes(shutil.copytree(memory, "moved"))
    assert changes("memory", weights={"memory/a.tsv": 2}).endswith("a.tsv (1 then, 2 now)")
    assert changes("memory/b.tsv", "memory/a.tsv", "memory/c.tsv").endswith("order of the files")
    (memory / "a.tsv").write_text("one\t壹\n")
    (memory / "c.tsv").unlink()
    (memory / "d.tsv").write_text("two\t贰\n")
    assert changes("memory").split("; ")[-3:] == [
        "memory/c.tsv is read only then",
        "memory/d.tsv is read only now",
        "memory/a.tsv has changed",
    ]


def test_a_run_of_an_older_format_keeps_its_pairs(trained, tmp_path):
    settings = json.loads((trained.run / "run.json").read_bytes())
    del settings["request"]["files"]
    (tmp_path / "run.json").write_text(json.dumps(settings | {"format_version": 2}))
    assert has_old_preparation(tmp_path) and not has_old_preparation(trained.run)
    paragraph = ("This is one of many sentences. " * 8, "Das ist einer von vielen Sätzen. " * 8)
    (tmp_path / "a.tsv").write_text("\t".join(paragraph))
    corpus = kt.read_corpus(tmp_path / "a.tsv")
    assert prepare(corpus, None, False, old=True).train == corpus.pairs
    assert prepare(corpus, None, False).train != corpus.pairs


def test_fine_tuning_a_model_that_folds_case_says_so(cli, memory, monkeypatch):
    from keras_transformer.training.runs.run import Run

    monkeypatch.setattr(Run, "train", lambda *_: None)
    for fold in (True, False):
        folding = kt.Tokenizer.learn(kt.read_corpus(memory), 380, fold=fold)
        parent = kt.Translator(small_model(380), folding)
        command = sys.modules["keras_transformer.cli.train"]
        monkeypatch.setattr(command, "opened", lambda *_, parent=parent, **__: parent)
        for flags in ([], ["--fold"]):
            said = cli("train", memory, "--init", "en-zh", *flags, "--out", "run").err
            assert ("--fold has no effect" in said) == (bool(flags) and not fold)
            assert ("cannot learn to copy %S or iPhone" in said) == fold
