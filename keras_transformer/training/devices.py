"""Choosing how to use the hardware at hand."""

import signal

import tensorflow as tf

from keras_transformer.training.cluster import Cluster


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


def default_precision() -> str:
    """bfloat16 on GPUs that multiply in it (Ampere and later). Under XLA on a CPU it is slower."""
    details = map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
    oldest = min((each.get("compute_capability", (0, 0)) for each in details), default=(0, 0))
    return "mixed_bfloat16" if oldest >= (8, 0) else "float32"


def default_accumulation(batch_tokens: int, replicas: int) -> int:
    """Enough pieces that each fits a small device at the `base` size."""
    most = 4096 if tf.config.get_visible_devices("GPU") else 2048
    return -(-batch_tokens // (most * replicas))
