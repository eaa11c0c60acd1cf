"""A copy of the history for TensorBoard."""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import tensorflow as tf

from keras_transformer.errors import InputError
from keras_transformer.training.validation import Row


def tensorboard_logger(folder: Path) -> Callable[[Row], None]:
    if find_spec("tensorboard") is None:
        raise InputError("--tensorboard needs TensorBoard. Install it: pip install tensorboard")
    # Opened with the first row, since the run's folder may not exist before.
    writer = cache(lambda: tf.summary.create_file_writer(str(folder)))

    def log(row: Row) -> None:
        with writer().as_default(step=row["step"]):
            for name in row.keys() - {"step"}:
                tf.summary.scalar(name, row[name])
        writer().flush()

    return log
