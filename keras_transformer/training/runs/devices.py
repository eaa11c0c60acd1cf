"""Choosing how to use the hardware at hand."""

import signal
from pathlib import Path

import tensorflow as tf

from keras_transformer.training.runs.cluster import Cluster

_CPU_INFO = Path("/proc/cpuinfo")
_BASE = 4 * 10**7  # Parameters. The `base` preset has more, whatever its vocabulary.


def choose_strategy(cluster: Cluster) -> tf.distribute.Strategy:
    """Every GPU of every worker. Call it before TensorFlow runs its first operation."""
    if not cluster.alone:
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
        # TensorFlow now swallows SIGTERM, and Python cannot hear Ctrl-C while it waits for others.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        return strategy
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if len(devices) > 1:
        return tf.distribute.MirroredStrategy([device.name for device in devices])
    return tf.distribute.get_strategy()


def default_precision(d_model: int) -> str:
    """bfloat16 where the hardware multiplies in it, and on a CPU not for toy widths."""
    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        pays = all(each.get("compute_capability", (0, 0)) >= (8, 0) for each in details)
    else:
        pays = d_model >= 128 and _CPU_INFO.exists() and "avx512_bf16" in _CPU_INFO.read_text()
    return "mixed_bfloat16" if pays else "float32"


def default_accumulation(
    batch_tokens: int, replicas: int, parameters: int = 0, lora: bool = False
) -> int:
    """Enough micro-batches that each fits a small device. A large model loses no speed by them."""
    most = 4096 if tf.config.get_visible_devices("GPU") else 2048
    if most == 2048 and parameters > _BASE:
        most = 256 if lora else 512
    return -(-batch_tokens // (most * replicas))
