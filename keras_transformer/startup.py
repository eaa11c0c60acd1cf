"""Starting TensorFlow, quietly."""

import importlib
import os
import sys
from contextlib import suppress


def import_tensorflow() -> None:
    """Set TF_CPP_MIN_LOG_LEVEL=0 to see it all. Real errors are exceptions, and always show."""
    if "tensorflow" in sys.modules or os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "0":
        return
    # The first lines come from C++ before it has read the log level, so only this hides them.
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        tensorflow = importlib.import_module("tensorflow")
        tensorflow.config.list_physical_devices()  # Complains once on a machine with no GPU.
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def one_batch_on_each_core() -> None:
    """For much text: cores that share each small operation mostly wait for one another.

    This is a setting of the whole process, and only takes before TensorFlow's first operation.
    """
    import_tensorflow()
    with suppress(RuntimeError):
        sys.modules["tensorflow"].config.threading.set_intra_op_parallelism_threads(1)
