"""TensorFlow Serving's gRPC API: Predict, a model's status and its metadata."""

import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import grpc
from google.protobuf.json_format import ParseDict
from google.protobuf.message import DecodeError

from keras_transformer.serving import limits
from keras_transformer.serving.grpc_messages import ENUMS, message_class
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.options import address_of
from keras_transformer.serving.predict import OUTPUTS, check_signature, predictions
from keras_transformer.serving.routes import as_refusal
from keras_transformer.serving.service import Service
from keras_transformer.serving.watcher import Version

Method = Callable[[Service, Any, Any], Awaitable[None]]  # It fills in a response.

_CODES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    404: "NOT_FOUND",
    413: "RESOURCE_EXHAUSTED",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}
_COLUMNS = [("DT_STRING", "string_val"), ("DT_FLOAT", "float_val"), ("DT_BOOL", "bool_val")]


@asynccontextmanager
async def serving_grpc(service: Service, reserved: socket.socket) -> AsyncIterator[None]:
    """gRPC cannot take over a socket, so it takes the address of one that held the port."""
    services: dict[str, dict[str, Method]] = {
        "PredictionService": {"Predict": _predict, "GetModelMetadata": _metadata},
        "ModelService": {"GetModelStatus": _status},
    }
    options = {"grpc.so_reuseport": 0, "grpc.max_receive_message_length": limits.BODY_BYTES}
    server = grpc.aio.server(options=list(options.items()))
    for name, methods in services.items():
        handlers = {each: _handler(service, each, method) for each, method in methods.items()}
        group = grpc.method_handlers_generic_handler(f"tensorflow.serving.{name}", handlers)
        server.add_generic_rpc_handlers([group])
    address = address_of(reserved)
    reserved.close()
    server.add_insecure_port(address)
    await server.start()
    try:
        yield
    finally:
        await server.stop(limits.SHUTDOWN_SECONDS)


def _handler(service: Service, name: str, method: Method) -> Any:
    request_class, response_class = (message_class(name + x) for x in ("Request", "Response"))

    async def handle(data: bytes, context: Any) -> bytes:
        began, status = time.perf_counter(), 499  # Unless it ends before the client hangs up.
        try:
            authorization = dict(context.invocation_metadata()).get("authorization", "")
            # A peer is like "ipv4:127.0.0.1:5000", or "ipv6:%5B::1%5D:5000".
            host = context.peer().partition(":")[2].rpartition(":")[0]
            await service.access.admit(authorization, host.removeprefix("%5B").removesuffix("%5D"))
            try:
                request = request_class.FromString(data)
            except DecodeError:
                raise Refusal(400, f"The message is damaged. Send a {name}Request.") from None
            await method(service, request, response := response_class())
            status = 200
            return response.SerializeToString()
        except Exception as error:
            status = (refusal := as_refusal(error)).status
            notes = tuple((key.lower(), value) for key, value in refusal.headers.items())
            code = grpc.StatusCode[_CODES.get(status, "INTERNAL")]
            return await context.abort(code, str(refusal), notes)
        finally:
            service.metrics.count(f"grpc:{name}", status, began)

    return grpc.unary_unary_rpc_method_handler(handle)


def _version(service: Service, spec: Any) -> Version:
    if not spec.name:
        name = service.models.default.name
        raise Refusal(400, f"Missing ModelSpec. Set model_spec.name, such as to '{name}'.")
    if spec.version_label:
        raise Refusal(400, "This server has no version labels. Give a number, or no version.")
    number = str(spec.version.value) if spec.HasField("version") else None
    return service.models.at(spec.name, number)


async def _predict(service: Service, request: Any, response: Any) -> None:
    version = _version(service, request.model_spec)
    check_signature(request.model_spec.signature_name)
    wanted = list(request.output_filter) or OUTPUTS
    if not set(wanted) <= set(OUTPUTS) or len(set(wanted)) < len(wanted):
        raise Refusal(400, f"output_filter may name each of these once: {', '.join(OUTPUTS)}.")
    found = await predictions(service, version, _sentences(request.inputs))
    columns = zip(OUTPUTS, _COLUMNS, strict=True)
    for index, (name, (dtype, field)) in enumerate(columns):
        if name in wanted:
            tensor, values = response.outputs[name], [each[index] for each in found]
            tensor.dtype = dtype
            tensor.tensor_shape.dim.add(size=len(found))
            getattr(tensor, field).extend(x.encode() if isinstance(x, str) else x for x in values)
    response.model_spec.name = request.model_spec.name
    response.model_spec.version.value = version.number
    response.model_spec.signature_name = request.model_spec.signature_name or "serving_default"


def _sentences(inputs: Any) -> list[str]:
    example = 'such as tf.make_tensor_proto(["A dog runs."])'
    if list(inputs) != ["text"]:
        raise Refusal(400, f'Give one input, named "text", {example}.')
    tensor = inputs["text"]
    shape = [each.size for each in tensor.tensor_shape.dim]
    if tensor.dtype != ENUMS["DataType"]["DT_STRING"] or shape != [len(tensor.string_val)]:
        raise Refusal(400, f'"text" must be a vector of strings in string_val, {example}.')
    limits.check_sentence_count(shape[0])
    try:
        return [each.decode() for each in tensor.string_val]
    except UnicodeDecodeError:
        raise Refusal(400, 'A string of "text" is not UTF-8. Check its encoding.') from None


async def _status(service: Service, request: Any, response: Any) -> None:
    number = _version(service, request.model_spec).number
    response.model_version_status.add(version=number, state="AVAILABLE").status.SetInParent()


async def _metadata(service: Service, request: Any, response: Any) -> None:
    version = _version(service, request.model_spec)
    if set(request.metadata_field) != {"signature_def"}:
        raise Refusal(400, 'Set metadata_field to ["signature_def"], the only one that there is.')
    response.model_spec.name = request.model_spec.name
    response.model_spec.version.value = version.number
    signatures = message_class("SignatureDefMap")()
    ParseDict({"signature_def": version.signatures}, signatures, ignore_unknown_fields=True)
    packed = response.metadata["signature_def"]
    packed.type_url = f"type.googleapis.com/{signatures.DESCRIPTOR.full_name}"
    packed.value = signatures.SerializeToString()
