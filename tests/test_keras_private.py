"""Keras's private names are used in one file, and still mean what that file takes them to."""

import ast
import re
from pathlib import Path

import keras
import numpy as np

import keras_transformer as kt
from keras_transformer import keras_private
from keras_transformer.models.sequence_model import SequenceModel

PACKAGE = Path(kt.__file__).parent


def words_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        for field in ("attr", "name", "module", "value"):
            if isinstance(word := getattr(node, field, None), str):
                yield word


def test_no_other_file_uses_one():
    attention = keras.layers.MultiHeadAttention(1, 1)
    attention.build((1, 1, 1), (1, 1, 1))
    objects = [keras.Model(), attention, keras.optimizers.SGD(), keras.metrics.Mean()]
    objects += [keras.losses.Loss(), keras.callbacks.Callback(), keras.Variable(1.0)]
    names = {name for each in objects for name in dir(each) if name[0] == "_" != name[1]}
    names |= {"_keras_mask", "seed_generator_state"}
    users = {
        (path.name, word)
        for path in PACKAGE.rglob("*.py")
        if re.search(r"(?m)^(import keras$|from keras |.*keras_private)", path.read_text("utf-8"))
        for word in words_of(path)
        if word in names or word.startswith("keras.src")
    }
    assert {file for file, _ in users} == {"keras_private.py"}, users
    assert len(users) == 8


def test_what_is_overridden_is_still_there():
    for ours in (SequenceModel, keras_private.JointOptimizer):
        private = [
            name for name, _ in vars(ours).items() if name[0] == "_" != name[1] and callable(_)
        ]
        assert sum(hasattr(ours.__base__, name) for name in private) == 1


def test_masks_layers_and_seeds_are_found():
    embedding = keras.layers.Embedding(5, 2, mask_zero=True)
    assert keras_private.keras_mask(embedding(np.array([[3, 0]]))).numpy().tolist() == [[[1, 0]]]
    model = keras.Sequential([inner := keras.Sequential([dropout := keras.layers.Dropout(0.5)])])
    assert keras_private.all_layers(model) == [model, inner, dropout]
    assert len(keras_private.seed_states(model)) == 1
