"""Making a model ready to serve: loaded, warmed, and with its signatures described."""

from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

from keras_transformer.errors import InputError
from keras_transformer.saving import load
from keras_transformer.saving.warmup import SENTENCES
from keras_transformer.translation.front import Front

Signatures = dict[str, Any]  # By name, each as TensorFlow Serving writes it in JSON.


def load_warm(folder: Path) -> tuple[Front, Signatures]:
    """TensorFlow prepares each function on its first call, which no request should pay for."""
    translator = load(folder)
    if not all(translator.alternatives(SENTENCES)):
        raise InputError("Its scores are not numbers. Use a model whose training did not diverge.")
    translator.attention(SENTENCES[0], SENTENCES[0])
    graph = folder / "saved_model.pb"
    if graph.is_file():
        saved = saved_model_pb2.SavedModel.FromString(graph.read_bytes())
        signatures = dict(saved.meta_graphs[0].signature_def)
    else:
        signatures = {"serving_default": _checkpoint_signature()}
    options: dict[str, Any] = {
        "preserving_proto_field_name": True,
        "always_print_fields_with_no_presence": True,
    }
    return translator, {name: MessageToDict(each, **options) for name, each in signatures.items()}


def _checkpoint_signature() -> Any:
    """A checkpoint has no saved graph, but it answers as its export will."""

    def vectors(**dtypes: str) -> dict[str, Any]:
        shape = {"dim": [{"size": -1}]}
        return {
            name: {"name": f"{name}:0", "dtype": dtype, "tensor_shape": shape}
            for name, dtype in dtypes.items()
        }

    return meta_graph_pb2.SignatureDef(
        inputs=vectors(text="DT_STRING"),
        outputs=vectors(translation="DT_STRING", score="DT_FLOAT", truncated="DT_BOOL"),
        method_name="tensorflow/serving/predict",
    )
