"""A language model of one's own: from plain text to batches, to a Generator and its export."""

import json
import shutil

import keras
import numpy as np
import pytest
import sentencepiece
import tensorflow as tf

import keras_transformer as kt
from helpers import SIZES, randomised, run_python, small_model
from serving_graph import beyond_the_oldest_serving, in_a_session, reached, refused

TEXT = "one two three\n\n  四五六，七。\r\n\tnine ▁ ten\n"
WINDOW, MAX_TOKENS = 8, 12
PROMPTS = ["one", "", "o", "one two three\n\n  四五", "七。\r\n\tnin"]


@pytest.fixture(scope="module")
def characters():
    return kt.Tokenizer.learn(TEXT, characters=True)


def language_model(tokenizer, **changes):
    sizes = SIZES | {"num_layers": 1, "max_positions": WINDOW, "positions": "learned"}
    model = kt.LanguageModel(vocab_size=tokenizer.vocab_size, **sizes | changes)
    model.build()
    return model


@pytest.fixture(scope="module")
def generator(characters):
    """It has learned TEXT by heart, with the end mark."""
    keras.utils.set_random_seed(0)
    model = language_model(characters, d_model=32, dropout_rate=0.0, norm_first=True)
    model.compile(keras.optimizers.Adam(0.01), kt.training.MaskedLoss(0.0))
    batches = kt.make_text_batches([TEXT] * 20, characters, length=WINDOW, batch_size=32)
    model.fit(batches.repeat(), steps_per_epoch=150, shuffle=False, verbose=0)
    return kt.Generator(model, characters, MAX_TOKENS)


@pytest.fixture(scope="module")
def exported(generator, tmp_path_factory):
    return kt.export(generator, tmp_path_factory.mktemp("gpt"))


def by_hand(generator, prompt):
    """Greedy search with no cache: the whole model on the last tokens, for each new one."""
    tokenizer = generator.tokenizer
    ids = tokenizer.encode([prompt]).to_list()[0]
    for _ in range(MAX_TOKENS if prompt else 0):
        logits = generator.model(np.array([ids[-WINDOW:]])).numpy()[0, -1]
        logits[[tokenizer.pad_id, tokenizer.unknown_id, tokenizer.start_id]] = -np.inf
        if logits.argmax() == tokenizer.end_id:
            break
        ids.append(int(logits.argmax()))
    return tokenizer.decode([ids]).numpy()[0].decode().removeprefix(prompt)


@pytest.mark.parametrize("by_characters", [True, False])
def test_a_tokenizer_of_plain_text_loses_nothing_and_is_saved(by_characters, tmp_path):
    learned = kt.Tokenizer.learn([TEXT] * 5, 320, characters=by_characters)
    learned.save(tmp_path / "mine")
    tokenizer = kt.Tokenizer.load(tmp_path / "mine")
    texts = [TEXT, " x ", "\n", "", "unseen: 龘 🙂 \0 <s>"]
    ids = tokenizer.encode(texts)
    assert ids.to_list() == learned.encode(texts).to_list()
    assert [text.decode() for text in tokenizer.decode(ids).numpy()] == texts
    assert len(ids[0]) == len(TEXT) if by_characters else len(ids[0]) < len(TEXT)
    plain = sentencepiece.SentencePieceProcessor(str(tmp_path / "mine"))
    assert plain.encode(texts) == ids.to_list()


def test_one_long_line_is_learned_from():
    tokenizer = kt.Tokenizer.learn("天地玄黄" * 20_000, 270)
    assert len(tokenizer.encode(["天地玄黄"])[0]) < 4


def test_a_file_that_is_no_tokenizer_is_refused(characters, tmp_path):
    characters.save(path := tmp_path / "mine")
    whole = path.read_bytes()
    newer = whole[:2] + b"\2" + whole[3:]
    for content, message in ((b"hi", "holds no"), (whole[:99], "damaged"), (newer, "Upgrade")):
        path.write_bytes(content)
        with pytest.raises(kt.InputError, match=message):
            kt.Tokenizer.load(path)
    with pytest.raises(kt.InputError, match="not a file"):
        kt.Tokenizer.load(tmp_path / "absent")


def test_batches_in_order_hold_the_texts_and_each_next_token(characters):
    batches = kt.make_text_batches(["one", "two ten"], characters, length=2, shuffle=False)
    [(ids, labels)] = batches.as_numpy_iterator()
    first, second = characters.encode(["one", "two ten"]).to_list()
    joined = [*first, characters.end_id, *second]
    assert (ids.ravel().tolist(), labels.ravel().tolist()) == (joined[:-1], joined[1:])


def test_each_epoch_is_cut_anew_and_the_seed_decides_how(characters):
    def two_epochs(seed):
        batches = kt.make_text_batches(TEXT * 3, characters, length=5, batch_size=4, seed=seed)
        assert len(batches) == 3 * len(TEXT) // 5 // 4
        return np.array(list(batches.repeat(2).as_numpy_iterator())).reshape(2, -1, 2, 4, 5)

    first, second = found = two_epochs(0)
    assert not np.array_equal(first, second) and not np.array_equal(found, two_epochs(1))
    np.testing.assert_array_equal(found, two_epochs(0))
    np.testing.assert_array_equal(first[:, 0, :, 1:], first[:, 1, :, :-1])


def test_it_writes_what_it_learned_past_its_window_and_stops_at_the_end(generator):
    assert generator.generate("one t", max_tokens=99) == TEXT.removeprefix("one t")
    with pytest.warns(UserWarning, match="cut after 12 tokens"):
        assert generator.generate("one t") == TEXT[5:17]
    drawn = [generator.generate("one", temperature=9, seed=n, max_tokens=9) for n in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]


@pytest.mark.parametrize("changes", [{}, {"positions": "rotary", "pad_id": 0}])
def test_a_batch_and_a_stream_are_plain_greedy_search(tokenizer, changes):
    """With random weights, and a tokenizer of pairs, which reads a space before each text."""
    generator = kt.Generator(
        randomised(language_model(tokenizer, **changes)), tokenizer, MAX_TOKENS
    )
    expected = [by_hand(generator, prompt) for prompt in PROMPTS]
    assert [text.decode() for text in generator(PROMPTS).numpy()] == expected
    assert generator.generate(PROMPTS[0], max_tokens=MAX_TOKENS) == expected[0] != ""
    assert generator(tf.constant([], tf.string)).shape == (0,)
    assert generator("").numpy() == b""


def test_the_export_runs_without_this_package(generator, exported):
    code = (
        "import json, sys; sys.modules['keras_transformer'] = None\n"
        "import tensorflow as tf, tensorflow_text\n"
        "found = tf.saved_model.load(sys.argv[1])(sys.argv[2:])\n"
        "print(json.dumps([text.decode() for text in found.numpy()]))"
    )
    expected = [by_hand(generator, prompt) for prompt in PROMPTS]
    assert expected[-1] == "e ▁ ten\n"
    assert json.loads(run_python(code, exported, *PROMPTS)) == expected
    assert in_a_session(exported, *PROMPTS) == {"continuation": expected}


def test_tensorflow_serving_has_all_its_operations(exported):
    assert refused(reached(exported, "serving_default")) == set()
    assert beyond_the_oldest_serving(exported) == set()


def test_load_and_the_command_take_the_export(generator, exported, cli):
    loaded = kt.load(exported.parent)
    assert isinstance(loaded, kt.Generator)
    assert (loaded.window, loaded.max_tokens) == (WINDOW, MAX_TOKENS)
    np.testing.assert_equal(loaded.model.get_weights(), generator.model.get_weights())
    said = cli("generate", "one", "--model", exported.parent, "--max-tokens", 10)
    assert (said.code, said.out) == (0, " two three\n")
    assert "only with `generate`" in cli("translate", "one", "--model", exported).error
    assert "no chat template" in cli("generate", "one", "--chat", "--model", exported).error


def test_a_newer_or_damaged_export_is_named(exported, tmp_path):
    copy = shutil.copytree(exported, tmp_path / "copy")
    path = copy / "assets.extra/generator.json"
    stored = json.loads(path.read_text())
    assert stored["format_version"] == 1
    for change, message in (({"format_version": 2}, "Upgrade"), ({"max_tokens": 0}, "damaged")):
        path.write_text(json.dumps(stored | change))
        with pytest.raises(kt.InputError, match=message):
            kt.load(copy)


def test_mistakes(generator, characters, tokenizer, exported, tmp_path):
    for mistake, message in (
        (lambda: kt.Tokenizer.learn(["\n", " "]), "no text"),
        (lambda: kt.Tokenizer.learn(tmp_path), "read_text"),
        (lambda: kt.Tokenizer.learn(["a", ("b", "c")]), "Pair 1"),
        (lambda: kt.Tokenizer.learn(TEXT, 65, characters=True), "upper limit"),
        (lambda: kt.Tokenizer.learn(TEXT, fold=True), "leave it out"),
        (lambda: characters.save(tmp_path), "is a folder"),
        (lambda: kt.make_text_batches("one", characters), "3 tokens, too few"),
        (lambda: kt.make_text_batches([("a", "b")], characters), "Text 1"),
        (lambda: kt.make_text_batches(TEXT, characters, length=0), "1 or more"),
        (lambda: kt.Generator(small_model(), characters), "use Translator"),
        (lambda: kt.Generator(generator.model, tokenizer), "vocab_size=tokenizer"),
        (lambda: generator.generate(""), "some text"),
        (lambda: generator.generate("\ud800"), "not valid Unicode"),
        (lambda: generator.translate("one"), "only with `generate`"),
        (lambda: kt.export(generator, tmp_path, "ctranslate2"), "only as a SavedModel"),
        (lambda: kt.export(kt.load("en-zh"), exported.parent), "exports of a generator"),
    ):
        with pytest.raises(kt.InputError, match=message):
            mistake()
