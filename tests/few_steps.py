"""Three steps of the default recipe under a strategy. Run as a program, it saves the weights."""

import sys

import numpy as np

import keras_transformer as kt
from helpers import padded, small_model


def few_steps(strategy, accumulate=1, jit_compile=True):
    import tensorflow as tf

    from keras_transformer.corpus.batches import untuned

    # The first rows hold far more tokens than the last, and one holds none.
    source = padded([[4, 5, 6, 7, 8, 3], [9, 8, 7, 3], [5, 6, 3], [7, 3], [], [4, 3]])
    labels = padded([[8, 9, 10, 11, 12, 13, 3], [9, 4, 5, 6, 3], [4, 3], [3], [], [3]])
    target = np.pad(labels, [(0, 0), (1, 0)], constant_values=2)[:, :-1] * (labels > 0)
    with strategy.scope():
        model = small_model(num_layers=1, dropout_rate=0.0, norm_first=True)
        recipe = kt.recipe("tiny", steps=4)
        # Adam would blow up the rounding errors of a key's bias, whose true gradient is zero.
        recipe["optimizer"].epsilon = 1e-3
        model.compile(**recipe | {"jit_compile": jit_compile}, accumulate=accumulate)
    data = tf.data.Dataset.from_tensors(((source, target), labels)).with_options(untuned())
    history = model.fit(data.repeat(3), validation_data=data, shuffle=False, verbose=0).history
    logs = [history[name][0] for name in ("loss", "accuracy", "val_loss")]
    return np.concatenate([logs, *(weight.ravel() for weight in model.get_weights())])


if __name__ == "__main__":
    kt.Transformer  # noqa: B018
    import tensorflow as tf

    from keras_transformer.layers.kernels.dropout import Dropout

    if sys.argv[1] == "devices":
        cpu, two = (
            tf.config.list_physical_devices("CPU")[0],
            [tf.config.LogicalDeviceConfiguration()] * 2,
        )
        tf.config.set_logical_device_configuration(cpu, two)
        strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
        with strategy.scope():
            dropout = Dropout(0.5)
        masks = tf.function(lambda: strategy.run(lambda: dropout(tf.ones(99), training=True)))()
        assert not np.array_equal(*masks.values)
    else:
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
    np.save(sys.argv[2], few_steps(strategy, accumulate=int(sys.argv[3])))
