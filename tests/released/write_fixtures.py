"""Has a release write one of everything that users store, and what each gives, into an archive.

Run it once for each release, with that release first on the path. An archive is never rewritten.

    PYTHONPATH=RELEASE_CHECKOUT python tests/released/write_fixtures.py tests/released/COMMIT

It uses the latest release's private names. For an earlier archive, see this file's history.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import keras_transformer as kt
from keras_transformer.cli import app
from keras_transformer.corpus.numbers import in_chinese, in_english

PAIRS = [(in_english(n), in_chinese(n)) for n in range(1000)]
KNOWN = [PAIRS[n] for n in (47, 105, 912)]
SIZES = {"num_layers": 2, "d_model": 8, "num_heads": 2, "dff": 12}
IDS = [[[4, 5, 6, 3], [7, 3, 0, 0]], [[2, 8, 9], [2, 0, 0]], [[8, 9, 3], [3, 0, 0]]]
TRAIN = "train pairs.en pairs.zh --num-layers 1 --d-model 32 --num-heads 4 --dff 64"
TRAIN += " --batch-tokens 512 --dropout-rate 0.05"


def outputs(translator):
    best = [found[0] for found in translator.alternatives(source for source, _ in KNOWN)]
    return {
        "texts": [each.text for each in best],
        "scores": [each.score for each in best],
        "log_probs": [each.log_prob for each in translator.log_probs(KNOWN)],
    }


def write_runs_and_exports():
    from keras_transformer.storage.checkpoints import Checkpoints

    for name, side in zip(("pairs.en", "pairs.zh"), zip(*PAIRS, strict=True), strict=True):
        Path(name).write_text("".join(f"{text}\n" for text in side), encoding="utf-8")
    app(f"{TRAIN} --steps 800 --fold --out whole".split(), standalone_mode=False)
    shutil.copytree("whole/export", "savedmodel")
    kt.export(kt.load("whole"), "ctranslate2", "ctranslate2")
    shutil.rmtree("whole")

    command = f"{TRAIN} --steps 40 --checkpoint-every 20 --out run".split()
    app(command, standalone_mode=False)
    known = {"command": command, "finished": outputs(kt.load("run"))}
    known["history"] = Path("run/history.csv").read_text()
    shutil.rmtree("run")
    write = Checkpoints.write

    def write_and_stop(self, checkpoint):
        write(self, checkpoint)
        raise SystemExit

    with mock.patch.object(Checkpoints, "write", write_and_stop):
        try:
            app(command, standalone_mode=False)
        except SystemExit:
            known["run"] = outputs(kt.load("run"))
    return known | {"savedmodel": outputs(kt.load("savedmodel"))}


def randomised(model):
    random = np.random.default_rng(0)
    for weight in model.weights:
        weight.assign(random.normal(weight.name == "gamma", 0.3, weight.shape))
    return model


def write_marian_export():
    from keras_transformer.text.listed_tokenizer import ListedTokenizer, Vocabulary

    own = kt.load("savedmodel").tokenizer
    pieces = [piece.decode() for piece in own.pieces(np.arange(261, own.vocab_size)).numpy()]
    tokens = ["</s>", "<unk>", ">>zho<<", *reversed(pieces), "<pad>"]
    size = len(tokens)
    source, target = (
        ListedTokenizer(own.proto, Vocabulary(tokens, size - 1, size - 1, 0, prefix))
        for prefix in (">>zho<<", "")
    )
    settings = SIZES | {"num_layers": 1, "norm_first": False, "logits_bias": True}
    model = randomised(kt.Transformer.from_preset("tiny", size, **settings, pad_id=size - 1))
    return {"marian": outputs(kt.load(kt.export(kt.Translator(model, source, target), "marian")))}


def write_keras_files():
    import keras

    from keras_transformer.pretrained.bert import Bert, BertConfig
    from keras_transformer.pretrained.gpt2 import Gpt2, Gpt2Config

    source, target, labels = map(np.array, IDS)
    sizes = SIZES | {"input_vocab_size": 20, "target_vocab_size": 20, "dropout_rate": 0.0}
    known = {}
    for name, preset, changes in (
        ("tied", "tiny", {"norm_first": True, "tie_embeddings": True, "logits_bias": True}),
        ("untied", "base", {"positions": "learned", "max_positions": 9, "activation": "gelu"}),
    ):
        model = kt.Transformer(**sizes, **changes)
        model.build()
        recipe = kt.recipe(preset, steps=10, learning_rate=0.05 if preset == "tiny" else 20)
        recipe["metrics"].append(keras.metrics.sparse_categorical_accuracy)
        recipe["optimizer"].epsilon = 1e-3  # A key's bias has no gradient but rounding errors.
        randomised(model).compile(**recipe | {"jit_compile": False}, accumulate=2)
        model.fit((source, target), labels, epochs=3, verbose=0)
        model.save(f"{name}.keras")
        model.save_weights(f"{name}.weights.h5")
        known[name] = {"arguments": sizes | changes, "logits": model((source, target))}
        model.train_on_batch((source, target), labels)
        known[name]["after_a_step"] = model((source, target))

    ids = [keras.Input((None,), dtype="int32") for _ in range(2)]
    block = {"d_model": 8, "num_heads": 2, "dff": 12}
    context = kt.EncoderLayer(**block)(kt.Encoder(**SIZES, vocab_size=20)(ids[0]))
    x = kt.Decoder(**SIZES, vocab_size=20, norm_first=True)(ids[1], context)
    positions = kt.layers.SinusoidalPositions(8)
    x = kt.DecoderLayer(**block)(x, kt.PositionalEmbedding(20, 8, positions=positions)(ids[0]))
    x = kt.layers.AddAndNorm(0.1)(x, kt.FeedForward(8, 12)(kt.MultiHeadAttention(8, 2)(x)))
    randomised(keras.Model(ids, x)).save("layers.keras")
    known["layers"] = keras.saving.load_model("layers.keras")([source, target])

    bert = {"vocab_size": 20, "hidden_size": 8, "num_hidden_layers": 2, "intermediate_size": 12}
    bert |= {"num_attention_heads": 2, "max_position_embeddings": 9, "pad_token_id": 0}
    bert |= {"layer_norm_eps": 1e-12}
    gpt2 = {"vocab_size": 20, "n_embd": 8, "n_layer": 2, "n_head": 2, "n_positions": 9}
    gpt2 |= {"layer_norm_epsilon": 1e-5}
    for name, config, model in (
        ("bert", bert, Bert(BertConfig(**bert), masked_words=True)),
        ("gpt2", gpt2, Gpt2.from_checkpoint_config(Gpt2Config(**gpt2))),
    ):
        model.build()
        randomised(model).save_weights(f"{name}.weights.h5")
        known[name] = {"config": config, "logits": model(source)}
    return known


if __name__ == "__main__":
    archive = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        known = write_runs_and_exports() | write_marian_export() | write_keras_files()
        text = json.dumps(
            known | {"pairs": KNOWN, "ids": IDS}, default=lambda x: x.numpy().tolist()
        )
        Path("known.json").write_text(text)
        shutil.make_archive(str(archive), "xztar")
