"""Settings of the whole process: threads, the allocator and the garbage collector.

Only the commands change them, in `train`, `serve` and those that read much text.
"""

import ctypes
import gc
import os
import platform
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from keras_transformer.shipped import is_published

LARGE = 5 * 10**7  # Parameters.
_M_MMAP_THRESHOLD = -3  # From glibc's malloc.h.
_THRESHOLDS = gc.get_threshold()
_for_much_text = False
_callers = 1


def one_batch_on_each_core() -> None:
    """For much text: cores that share each small operation mostly wait for one another.

    This is a setting of the whole process, and only takes before an engine's first operation.
    """
    global _for_much_text
    _for_much_text = True
    if tensorflow := sys.modules.get("tensorflow"):
        with suppress(RuntimeError):
            tensorflow.config.threading.set_intra_op_parallelism_threads(1)


def is_for_much_text() -> bool:
    return _for_much_text


def expect_callers(count: int) -> None:
    """For a server: so many threads may call a model at once, and none is to wait for another.

    This too is a setting of the whole process, and must come before a model is loaded.
    """
    global _callers
    _callers = count
    # Outside decoding/graph_engine.py, a graph may keep one of these threads to its end.
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(max(os.cpu_count() or 1, 2 * count)))


def callers() -> int:
    return _callers


def is_large(export: Path) -> bool:
    return any(path.stat().st_size > 4 * LARGE for path in export.rglob("*") if path.is_file())


def spare_memory_for(model: Path | str) -> None:
    """If it is large. Call it before TensorFlow starts.

    Keeping freed memory spares a small model's step many page faults. A large model's step is too
    long to feel them, and its arrays are so large that the holes between them add up to gigabytes.
    """
    if is_published(model) or is_large(Path(model)):
        os.environ["TF_CPU_ALLOCATOR_USE_BFC"] = "false"
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**20)


def give_back_memory() -> None:
    """Models hold cycles. And compiling frees hundreds of megabytes, in pieces that glibc keeps."""
    gc.collect()
    _trim()


@contextmanager
def giving_back_memory() -> Iterator[Callable[[], None]]:
    """Each second, until the function that it gives is called. It is for the first training step.

    One call compiles that step and runs it, so what the compiler freed would count in the peak.
    """
    done = threading.Event()

    def keep_trimming() -> None:
        while not done.wait(1):
            _trim()

    threading.Thread(target=keep_trimming, name="trim", daemon=True).start()
    try:
        yield done.set
    finally:
        done.set()


def _trim() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def without_full_collections() -> Iterator[None]:
    """A collection of all garbage stops every thread, for up to a second with a large file open.

    Where several of these overlap, the first to end allows them again, so garbage never piles up.
    """
    gc.set_threshold(*_THRESHOLDS[:2], 2**30)
    try:
        yield
    finally:
        gc.set_threshold(*_THRESHOLDS)
