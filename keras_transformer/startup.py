"""Starting TensorFlow, quietly."""

import gc
import os
import sys

from keras_transformer.process import is_for_much_text, one_batch_on_each_core


def import_tensorflow() -> None:
    """Set TF_CPP_MIN_LOG_LEVEL=0 to see it all. Real errors are exceptions, and always show."""
    if "tensorflow" in sys.modules:
        return
    # The first lines come from C++ before it has read the log level, so only this hides them.
    stderr, collects = os.dup(2), gc.isenabled()
    try:
        gc.disable()  # Looking for garbage would take an eighth of the time, and find little.
        if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") != "0":
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), 2)
        import tensorflow

        tensorflow.config.list_physical_devices()  # Complains once on a machine with no GPU.
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        if collects:
            gc.enable()
    if is_for_much_text():
        one_batch_on_each_core()
