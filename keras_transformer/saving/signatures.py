"""A model's signatures, as TensorFlow Serving's metadata route describes them."""

from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2


def describe_signatures(folder: Path) -> dict[str, Any]:
    """By name, each as JSON."""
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
    return {name: MessageToDict(each, **options) for name, each in signatures.items()}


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
