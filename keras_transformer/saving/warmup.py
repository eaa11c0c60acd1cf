"""The requests that TensorFlow Serving replays before it lets a new version take traffic."""

from pathlib import Path

import tensorflow as tf
from google.protobuf.wrappers_pb2 import BytesValue

FILE_NAME = "tf_serving_warmup_requests"
SENTENCES = ("Hello.", "One, two, three.")  # Any language will do: it is the graph that warms.


def write_warmup(extras: Path) -> None:
    """Write one PredictionLog record for `serving_default` into an export's assets.extra.

    The message types belong to tensorflow-serving-api, which pins its own TensorFlow. Only a few
    nested fields are needed, so they go by their numbers in Serving's apis/*.proto.
    """
    text = tf.make_tensor_proto(SENTENCES, tf.string).SerializeToString()
    model_spec = _field(3, b"serving_default")  # ModelSpec.signature_name
    entry = _field(1, b"text") + _field(2, text)  # A map's key and value.
    request = _field(1, model_spec) + _field(2, entry)  # PredictRequest.model_spec and .inputs
    record = _field(6, _field(1, request))  # PredictionLog.predict_log, PredictLog.request
    with tf.io.TFRecordWriter(str(extras / FILE_NAME)) as writer:
        writer.write(record)


def _field(number: int, content: bytes) -> bytes:
    """A string or a message as a field: a byte for its number and kind, its length, and itself."""
    return bytes([number << 3 | 2]) + BytesValue(value=content).SerializeToString()[1:]
