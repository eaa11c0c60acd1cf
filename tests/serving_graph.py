"""An export as TensorFlow Serving meets it: its loader, and the operations that it links."""

import json

import tensorflow as tf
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


def beyond_tensorflow(ops):
    """Those that a process lacks until it imports tensorflow-text."""
    code = (
        "import sys; from tensorflow.python.framework import op_def_registry as known;"
        "print(*[op for op in sys.argv[1:] if known.get(op) is None])"
    )
    return set(run_python(code, *ops).split())


def in_a_session(export, *texts):
    """What serving_default gives when it is loaded as Serving does it, with none of our code."""
    code = (
        "import json, sys, tensorflow as tf, tensorflow_text\n"
        "with tf.Graph().as_default(), tf.compat.v1.Session() as session:\n"
        "    graph = tf.compat.v1.saved_model.load(session, ['serve'], sys.argv[1])\n"
        "    serving = graph.signature_def['serving_default']\n"
        "    names = {key: output.name for key, output in serving.outputs.items()}\n"
        "    found = session.run(names, {serving.inputs['text'].name: sys.argv[2:]})\n"
        "print(json.dumps({k: v.tolist() for k, v in found.items()}, default=bytes.decode))"
    )
    return json.loads(run_python(code, export, *texts))
