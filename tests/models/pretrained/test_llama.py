"""Language models against transformers, and `generate` as a method and as a command."""

import functools
import json

import keras
import numpy as np
import pytest

import keras_transformer as kt
from keras_transformer.cli.generate import shown
from keras_transformer.decoding import reader
from keras_transformer.decoding.generator import whole_characters
from keras_transformer.layers.kernels import products

opened = functools.cache(kt.load)


@pytest.fixture
def llama(tiny):
    return opened(tiny / "grouped")


def check(generator, expected):
    logits = generator.model(expected["ids"])
    print("Largest difference:", np.abs(logits - expected["logits"]).max())
    np.testing.assert_allclose(logits, expected["logits"], atol=1e-3, rtol=0)
    for case in json.loads(str(expected["cases"])):
        assert generator.encode(case["prompt"], case["chat"]) == case["ids"]
        assert generator.generate(case["prompt"], case["chat"], max_tokens=24) == case["text"]


@pytest.mark.parametrize("name", ["grouped", "llama3", "gpt2"])
def test_small_random_checkpoints(tiny, name, monkeypatch):
    monkeypatch.setattr(products, "_LEAST", 100)  # So that these small matrices are cut up too,
    monkeypatch.setattr(reader, "_AT_ONCE", 16)  # and these short prompts.
    check(opened(tiny / name), np.load(tiny / f"{name}.npz"))


@pytest.mark.slow
def test_the_real_checkpoint(real):
    expected = real(name := "HuggingFaceTB/SmolLM2-135M-Instruct")
    check(kt.load(f"hf:{name}"), expected)


def test_the_older_way_to_write_the_rotary_settings(tiny, changed):
    rope = json.loads((tiny / "llama3/config.json").read_text())["rope_parameters"]
    old = {"rope_theta": rope.pop("rope_theta"), "rope_scaling": rope, "rope_parameters": None}
    found = kt.load(changed("llama3", **old)).model.rotary.frequencies
    assert found == opened(tiny / "llama3").model.rotary.frequencies


def test_the_model_is_saved_whole(tiny, tmp_path):
    model, ids = opened(tiny / "llama3").model, np.array([[0, 5, 9, 200]])
    model.save(tmp_path / "model.keras")
    np.testing.assert_array_equal(
        keras.saving.load_model(tmp_path / "model.keras")(ids), model(ids)
    )


def test_a_seed_repeats_a_sample(llama):
    def write(**how):
        return llama.generate("The", temperature=2, max_tokens=12, **how)

    assert write(seed=1) == write(seed=1) != write(seed=2)
    assert len({write(), write(), write()}) > 1
    assert write(top_p=1e-6) == llama.generate("The", max_tokens=12)


def test_text_comes_before_later_tokens_are_drawn_and_in_whole_characters(llama):
    ids = iter(llama.tokenizer.encode("a龘b", add_special_tokens=False).ids)
    pieces = whole_characters(llama.tokenizer, [], ids)
    assert [next(pieces), next(pieces)] == ["a", "龘"]
    assert llama.tokenizer.decode(list(ids)) == "b"


def test_it_stops_at_any_of_its_end_marks(llama, changed):
    ids = kt.generate(llama.model, llama.encode("The"), 8)
    folder = changed("grouped", "generation_config.json", eos_token_id=[1, ids[-1]])
    assert kt.load(folder).generate("The") == llama.tokenizer.decode(ids[: ids.index(ids[-1])])


def test_its_own_settings_for_generating_hold(llama, changed):
    def changed_to(**values):
        generator = kt.load(changed("grouped", "generation_config.json", **values))
        generator.model, generator._reader = llama.model, llama._reader
        return generator

    greedy = llama.generate("The", max_tokens=8)
    assert changed_to(top_k=1).generate("The", temperature=9, max_tokens=8) == greedy
    assert changed_to(repetition_penalty=0.1).generate("The", max_tokens=8) != greedy
    with pytest.warns(UserWarning, match="cut after 2 tokens. Ask for more"):
        changed_to(max_new_tokens=2).generate("The")
    with pytest.raises(kt.InputError, match=r"generation_config\.json, typical_p 0\.5 is not"):
        changed_to(typical_p=0.5).generate("The", temperature=1)


def test_a_full_window_is_refused_or_warned_of(changed):
    generator = kt.load(changed("grouped", max_position_embeddings=8))
    with pytest.raises(kt.InputError, match=r"prompt's 9 tokens .* window of 8\. Shorten"):
        generator.generate("x" * 8)
    with pytest.raises(kt.InputError, match="at most 3 new tokens"):
        generator.generate("xxxx", max_tokens=4)
    assert "model" not in vars(generator)  # Neither had to wait for the weights.
    with pytest.warns(UserWarning, match="cut after 3 tokens. The model's window is full"):
        generator.generate("xxxx")


@pytest.mark.parametrize("prompt", ["", [], None, ["Hello"], [{"role": "user"}], "\udc80"])
def test_a_bad_prompt(llama, prompt):
    with pytest.raises(kt.InputError, match="The prompt"):
        llama.generate(prompt)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rope_parameters": {"rope_type": "yarn"}}, "rope_parameters 'yarn'"),
        ({"attention_bias": True}, "attention_bias True"),
        ({"num_key_value_heads": 4}, "equal groups"),
        ({"num_hidden_layers": 1}, "more layers"),
        ({"num_hidden_layers": 10**6}, "lacks the weight"),
        ({"vocab_size": 100}, "tokenizer of 270 tokens"),
    ],
)
def test_a_checkpoint_that_would_give_other_results_is_refused(changed, values, message):
    with pytest.raises(kt.InputError, match=message):
        kt.load(changed("grouped", **values)).generate("The")


def test_each_kind_of_model_says_what_it_cannot_do(tiny, llama, tmp_path):
    for ask in (
        lambda: llama.translate("Hello"),
        lambda: llama.summarize("Hello"),
        lambda: kt.evaluate(llama, [("a", "b")]),
        lambda: kt.export(llama, tmp_path / "one"),
        lambda: kt.load(tiny / "grouped", target_lang="de"),
    ):
        with pytest.raises(kt.InputError, match="is a language model"):
            ask()
    with pytest.raises(kt.InputError, match="cannot generate"):
        kt.Translator.generate(None, "Hello")


def test_the_command(cli, tiny, llama):
    flags = ["--chat", "--temperature", 1.5, "--top-p", 0.9, "--seed", 3, "--max-tokens", 9]
    done = cli("generate", "Hi", "--model", tiny / "grouped", *flags)
    text = llama.generate([{"role": "user", "content": "Hi"}], False, 1.5, 0.9, 3, 9)
    assert (done.code, done.out) == (0, f"{shown(text)}\n")
    assert shown("a\x1b[2J\n\tb") == "a\\u001b[2J\n\tb"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["generate", "Hi"], "Name a language model with --model"),
        (["generate", "", "--model", "grouped"], "PROMPT is empty"),
        (["generate", "Hi", "--model", "en-zh"], "en-zh cannot generate"),
        (["generate", "Hi", "--model", "vit"], "vit cannot generate"),
        (["generate", "x" * 400, "--model", "grouped"], "window of 400"),
        (["generate", "Hi", "--temperature", "nan"], "temperature must be 0 or more"),
        (["generate", "Hi", "--top-p", "0"], "above 0 and at most 1"),
        (["generate", "Hi", "--seed", "-1"], "seed must be"),
        (["generate", "Hi", "--max-tokens", "0"], "must be 1 or more"),
        (["translate", "Hi", "--model", "grouped"], "works only with `generate`"),
        (["summarize", "Hi", "--model", "gpt2", "--engine", "ctranslate2"], "can summarize: hf:"),
    ],
)
def test_mistakes_on_the_command_line(cli, tiny, monkeypatch, args, message):
    monkeypatch.chdir(tiny)
    done = cli(*args)
    assert (done.code, done.out) == (1, "")
    assert message in done.error
