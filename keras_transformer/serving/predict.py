"""TensorFlow Serving's REST API: a model's status, its metadata, and `:predict`."""

import base64
from typing import Any

from fastapi import FastAPI, Request, Response

from keras_transformer.serving.bodies import json_response, read_object, while_connected
from keras_transformer.serving.limits import Refusal, check_sentence_count
from keras_transformer.serving.model_calls import Search
from keras_transformer.serving.service import Service
from keras_transformer.serving.watcher import Version
from keras_transformer.translation.engine import Translation

# `compiled` gives the same answers under XLA, which takes seconds over each new shape. No request
# may wait for that, so both names run alike, and the engine decides on XLA.
_SIGNATURES = ("serving_default", "compiled")
OUTPUTS = ("translation", "score", "truncated")  # In the order of a Translation's fields.
_EXAMPLE = '{"instances": ["A dog runs."]}'


def _vectors(**dtypes: str) -> dict[str, Any]:
    shape = {"dim": [{"size": "-1", "name": ""}], "unknown_rank": False}
    return {x: {"name": f"{x}:0", "dtype": dtypes[x], "tensor_shape": shape} for x in dtypes}


PLAIN_SIGNATURES = {  # Of a model that has no saved graph, but answers as if it had.
    "serving_default": {
        "inputs": _vectors(text="DT_STRING"),
        "outputs": _vectors(translation="DT_STRING", score="DT_FLOAT", truncated="DT_BOOL"),
        "method_name": "tensorflow/serving/predict",
        "defaults": {},
    }
}


async def predictions(service: Service, version: Version, texts: list[str]) -> list[Translation]:
    search = Search(version, version.bare, version.bare.settings.beam, n_best=1)
    return [Translation(*best[:3]) for best, *_ in await service.queue.run(search, texts)]


def check_signature(name: Any) -> None:
    if name not in ("", *_SIGNATURES):
        raise Refusal(400, f"No such signature_name. Use {' or '.join(_SIGNATURES)}.")


def add_predict_routes(app: FastAPI, service: Service) -> None:
    async def wanted(request: Request) -> Version:
        await service.access.admit_request(request)
        name, number = request.path_params["name"], request.path_params.get("number")
        if number is not None and not (number.isascii() and number.isdecimal()):
            raise Refusal(400, "A version is a number, such as 1.")
        return service.models.at(name, number and (number.lstrip("0") or "0"))

    async def status(request: Request) -> Response:
        state = {"state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
        number = str((await wanted(request)).number)
        return json_response({"model_version_status": [{"version": number, **state}]})

    async def metadata(request: Request) -> Response:
        version = await wanted(request)
        spec = {
            "name": request.path_params["name"],
            "signature_name": "",
            "version": str(version.number),
        }
        signatures = {"signature_def": {"signature_def": version.signatures}}
        return json_response({"model_spec": spec, "metadata": signatures})

    async def predict(request: Request) -> Response:
        version = await wanted(request)
        body = await read_object(request, _EXAMPLE)
        found = await while_connected(request, predictions(service, version, _sentences(body)))
        rows = [dict(zip(OUTPUTS, best, strict=True)) for best in found]
        if "instances" in body:
            return json_response({"predictions": rows})
        return json_response({"outputs": {key: [row[key] for row in rows] for key in OUTPUTS}})

    async def malformed(request: Request) -> Response:
        model = f"/v1/models/{service.models.default.name}"
        raise Refusal(
            400, f"Malformed request. Use GET {model}, GET {model}/metadata or POST {model}:predict"
        )

    def add(method: str, path: str, endpoint: Any) -> None:
        app.add_api_route(path, endpoint, methods=method.split(), include_in_schema=False)

    for model in ("/v1/models/{name}", "/v1/models/{name}/versions/{number}"):
        add("POST", f"{model}:predict", predict)
        add("GET", f"{model}:predict", malformed)
        add("GET", f"{model}/metadata", metadata)
        add("GET", model, status)
    add("GET POST PUT DELETE", "/v1/{rest:path}", malformed)


def _sentences(body: dict[str, Any]) -> list[str]:
    """The signature's one input, from the row form or the column form, named or bare."""
    check_signature(body.get("signature_name", ""))
    if ("instances" in body) == ("inputs" in body):
        raise Refusal(400, f'Give exactly one of "instances" and "inputs", like {_EXAMPLE}')
    key = "instances" if "instances" in body else "inputs"
    values = body[key]
    if key == "inputs" and isinstance(values, dict):
        values = values.get("text")
    if not isinstance(values, list):
        named = ', or {"text": [...]}' if key == "inputs" else ""
        raise Refusal(400, f'"{key}" must be a list of sentences, like ["A dog runs."]{named}.')
    check_sentence_count(len(values))
    if key == "instances":
        if not values:
            raise Refusal(400, '"instances" is empty. Give at least one sentence.')
        if all(_holds_only("text", value) for value in values):
            values = [value["text"] for value in values]
    return [_string(value, f'Item {index} of "{key}"') for index, value in enumerate(values)]


def _string(value: Any, place: str) -> str:
    if isinstance(value, str):
        return value
    if not _holds_only("b64", value):
        raise Refusal(
            400,
            f'{place} must be a string or {{"b64": ...}}. To name the input, write every '
            'instance as {"text": ...}, or the inputs as {"text": [...]}.',
        )
    try:
        encoded = "".join(
            str.split(value["b64"])
        )  # Encoders often wrap lines, or drop the padding.
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True).decode()
    except (TypeError, ValueError):
        raise Refusal(400, f"{place} is not Base64 of UTF-8 text. Check its encoding.") from None


def _holds_only(key: str, value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {key}
