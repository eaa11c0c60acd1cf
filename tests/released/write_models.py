"""Has a release store every kind of model but the plain Transformer, which write_fixtures.py has.

    PYTHONPATH=RELEASE_CHECKOUT python tests/released/write_models.py tests/released/models/COMMIT

It uses the private names of 42864b9. An archive is never rewritten.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import keras_transformer as kt

SIZES = {"num_layers": 2, "d_model": 8, "num_heads": 2, "dff": 12, "dropout_rate": 0.0}
PAIRED = SIZES | {"input_vocab_size": 20, "target_vocab_size": 20}
ALONE = SIZES | {"vocab_size": 20}
LATER = {"positions": "rotary", "norm": "rms", "feed_forward": "gated", "head_dim": 6}
SOURCE, TARGET, LABELS = map(
    np.array, ([[4, 5, 6, 3], [7, 3, 0, 0]], [[2, 8, 9], [2, 0, 0]], [[8, 9, 3], [3, 0, 0]])
)


def randomised(model):
    if not model.built:
        model.build()
    random = np.random.default_rng(0)
    for weight in model.weights:
        weight.assign(random.normal(weight.name == "gamma", 0.3, weight.shape))
    return model


def write_models_of_ids():
    """Each is saved in the middle of training, so that the optimiser's state is stored too."""
    assert kt.Transformer
    import keras

    from keras_transformer.pretrained.bart import Bart
    from keras_transformer.pretrained.gpt2 import Gpt2, Gpt2Config
    from keras_transformer.pretrained.llama import Llama
    from keras_transformer.pretrained.t5 import T5
    from keras_transformer.saving.model_state import describe, weight_names
    from keras_transformer.variants import ConformerLayer, RelativeBias

    gpt2 = Gpt2Config(vocab_size=20, n_embd=8, n_layer=2, n_head=2, n_positions=9)
    models = {
        "later_parts": kt.Transformer(**PAIRED, **LATER, num_decoder_layers=1, norm_first=True),
        "own_positions": kt.Transformer(**PAIRED, positions=RelativeBias(2, 8, 16)),
        "t5": T5(**PAIRED, tie_embeddings=True, num_buckets=8, max_distance=16),
        "flan_t5": T5(**PAIRED, feed_forward="gated", activation="tanh_gelu", head_dim=6),
        "bart": Bart(**PAIRED, tie_embeddings=True, max_positions=9, embedding_scale=2.0),
        "language_model": kt.LanguageModel(**ALONE),
        "later_language_model": kt.LanguageModel(**ALONE, **LATER, norm_first=True, pad_id=3),
        "conformer": kt.LanguageModel(**ALONE, layer_class=ConformerLayer),
        "gpt2": Gpt2.from_config(Gpt2.from_checkpoint_config(gpt2).get_config() | SIZES),
        "llama": Llama(**ALONE, num_groups=1, frequencies=[1.0, 0.3]),
        "untied_llama": Llama(**ALONE, num_groups=2, tie_embeddings=False),
    }
    known = {}
    for name, model in models.items():
        inputs = TARGET if isinstance(model, kt.LanguageModel) else (SOURCE, TARGET)
        optimizer = keras.optimizers.SGD(0.1, momentum=0.9)
        randomised(model).compile(optimizer, kt.training.MaskedLoss(), run_eagerly=True)
        model.train_on_batch(inputs, LABELS)
        model.save(f"{name}.keras")
        model.save_weights(f"{name}.weights.h5")
        known[name] = {"logits": model(inputs), "pad_id": model.pad_id}
        if isinstance(model, kt.Transformer) and name != "own_positions":  # As an export has it.
            known[name] |= {"model": describe(model), "weights": weight_names(model)}
        model.train_on_batch(inputs, LABELS)
        known[name]["after_a_step"] = model(inputs)

    ids = keras.Input((None,), dtype="int32")
    x = kt.Encoder(**ALONE, **LATER, layer_class=ConformerLayer)(ids)
    x = kt.EncoderLayer(d_model=8, num_heads=2, dff=12, norm="rms", feed_forward="gated")(x)
    layers = randomised(keras.Model(ids, kt.layers.AddAndNorm(0.1, norm="rms")(x, x)))
    layers.save("later_layers.keras")
    return known | {"later_layers": {"logits": layers(SOURCE)}}


def write_models_of_the_lessons():
    from keras_transformer import study
    from keras_transformer.pretrained.vit import Colours, Vit, VitConfig

    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    vit = VitConfig(**sizes, intermediate_size=12, image_size=4, patch_size=2)
    task, small = study.numbers(), {"d_model": 8, "dff": 12}

    def waves(*shape):
        return np.sin(np.arange(np.prod(shape), dtype="float32")).reshape(shape)

    known = {}
    for name, model, inputs in (
        ("vit", Vit(vit, Colours()), 99 * waves(1, 4, 4, 3)),
        ("listener", study.Listener(**small), waves(1, 8, study.sounds.BANDS)),
        ("informer", study.Informer(**small, num_layers=3), (waves(1, 32, 7), waves(1, 36, 4))),
        (
            "toy_language_model",
            study.toy_language_model(task, attention=study.SharedKeysAttention, **small),
            (SOURCE, TARGET),
        ),
    ):
        randomised(model).save_weights(f"{name}.weights.h5")
        known[name] = {"logits": model(inputs)}
    return known


if __name__ == "__main__":
    archive = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        known = write_models_of_ids() | write_models_of_the_lessons()
        known["ids"] = [ids.tolist() for ids in (SOURCE, TARGET, LABELS)]
        Path("known.json").write_text(json.dumps(known, default=lambda x: x.numpy().tolist()))
        shutil.make_archive(str(archive), "xztar")
