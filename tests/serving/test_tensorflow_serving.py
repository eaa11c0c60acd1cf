"""What the real TensorFlow Serving needs of an export, checked without it."""

import tensorflow as tf
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from tensorflow.core.framework import tensor_pb2
from tensorflow.core.protobuf import saved_model_pb2

from helpers import run_python

# Serving links TensorFlow's own operations and tensorflow-text's `ops_lib`, which has these.
TEXT_OPS = {
    "NormalizeUTF8",
    "SentencepieceOp",
    "SentencepieceTokenizeOp",
    "SentencepieceDetokenizeOp",
}


def reached(export, *signatures):
    """The operations that signatures run, through every function that they call."""
    saved = saved_model_pb2.SavedModel.FromString((export / "saved_model.pb").read_bytes())
    meta = saved.meta_graphs[0]
    nodes = {node.name: node for node in meta.graph_def.node}
    functions = {each.signature.name: each for each in meta.graph_def.library.function}
    outputs = [out.name for name in signatures for out in meta.signature_def[name].outputs.values()]
    ends = [name.partition(":")[0] for name in outputs]
    todo = [
        nodes[n.name] for n in tf.compat.v1.graph_util.extract_sub_graph(meta.graph_def, ends).node
    ]
    ops = set()
    while todo:
        node = todo.pop()
        ops |= {node.op, *xla_mark(node)}
        called = [f.name for value in node.attr.values() for f in (value.func, *value.list.func)]
        for name in (node.op, *called):
            if function := functions.pop(name, None):
                ops = (ops - {name}) | xla_mark(function)
                todo += function.node_def
    return ops


def xla_mark(part):
    marks = ("_XlaMustCompile", "_XlaCompile")
    return {"XlaMark"} if any(key in part.attr and part.attr[key].b for key in marks) else set()


def refused(ops):
    return {op for op in ops if op.startswith("Xla") or "PyFunc" in op}


def test_serving_default_uses_only_what_serving_links(trained):
    ops = reached(trained.export, "serving_default", "__saved_model_init_op")
    assert {"SentencepieceTokenizeOp", "LogSoftmax"} <= ops
    assert refused(ops) == set()
    code = (
        "import sys; from tensorflow.python.framework import op_def_registry as known;"
        "print(*[op for op in sys.argv[1:] if known.get(op) is None])"
    )
    assert set(run_python(code, *ops).split()) == TEXT_OPS  # All that bare TensorFlow lacks.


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
