"""What the real TensorFlow Serving needs of an export, checked without it."""

import tensorflow as tf
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from tensorflow.core.framework import tensor_pb2

from serving_graph import TEXT_OPS, beyond_tensorflow, reached, refused


def test_serving_default_uses_only_what_serving_links(trained):
    ops = reached(trained.export, "serving_default", "__saved_model_init_op")
    assert {"SentencepieceTokenizeOp", "LogSoftmax"} <= ops
    assert refused(ops) == set()
    assert beyond_tensorflow(ops) == TEXT_OPS


def test_the_walk_finds_xla_and_callbacks_only_where_they_are_reached(tmp_path):
    def signature(inner):
        outer = tf.function(lambda x: {"y": inner(x)}, autograph=False)
        return outer.get_concrete_function(tf.TensorSpec([1]))

    signatures = {
        "plain": signature(tf.exp),
        "compiled": signature(tf.function(lambda x: x + 1, jit_compile=True, autograph=False)),
        "callback": signature(lambda x: tf.py_function(abs, [x], tf.float32)),
    }
    tf.saved_model.save(tf.Module(), str(tmp_path), signatures)
    found = {name: refused(reached(tmp_path, name)) for name in signatures}
    assert found == {"plain": set(), "compiled": {"XlaMark"}, "callback": {"EagerPyFunc"}}


def prediction_log_class():
    """The fields of Serving's PredictionLog that a warm-up request uses."""
    schema = {
        "PredictionLog": [("predict_log", 6, "PredictLog")],
        "PredictLog": [("request", 1, "PredictRequest")],
        "PredictRequest": [("model_spec", 1, "ModelSpec"), ("inputs", 2, "Entry")],
        "ModelSpec": [("signature_name", 3, None)],
        "Entry": [("key", 1, None), ("value", 2, None)],
    }
    file = descriptor_pb2.FileDescriptorProto(name="log.proto", syntax="proto3")
    for name, fields in schema.items():
        message = file.message_type.add(name=name)
        for field, number, inner in fields:
            kind = "TYPE_MESSAGE" if inner else "TYPE_BYTES"
            message.field.add(name=field, number=number, type=kind, type_name=inner)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("PredictionLog"))


def test_the_warm_up_file_replays(trained, loaded):
    path = trained.export / "assets.extra/tf_serving_warmup_requests"
    [record] = tf.data.TFRecordDataset(str(path)).as_numpy_iterator()
    request = prediction_log_class().FromString(record).predict_log.request
    assert request.model_spec.signature_name == b"serving_default"
    text = tf.make_ndarray(tensor_pb2.TensorProto.FromString(request.inputs.value))
    signature = loaded.saved_model.signatures["serving_default"]
    found = signature(**{request.inputs.key.decode(): tf.constant(text)})
    assert [len(each) > 0 for each in found["translation"].numpy()] == [True, True]
