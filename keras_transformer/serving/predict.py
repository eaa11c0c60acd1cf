"""TensorFlow Serving's REST API: a model's status, its metadata, and `:predict`."""

import base64
from typing import Any

from fastapi import FastAPI, Request, Response

from keras_transformer.serving.exchange import json_response, read_object, while_connected
from keras_transformer.serving.limits import Refusal, check_sentence_count
from keras_transformer.serving.request_queue import RequestQueue
from keras_transformer.serving.tasks import Search
from keras_transformer.serving.watcher import Version, VersionWatcher

# `compiled` gives the same answers under XLA, which takes seconds over each new shape. No request
# may wait for that, so both names run the plain graph.
_SIGNATURES = ("serving_default", "compiled")
_OUTPUTS = ("translation", "score", "truncated")  # In the order of a Translation's fields.
_EXAMPLE = '{"instances": ["A dog runs."]}'


def add_predict_routes(
    app: FastAPI, name: str, versions: VersionWatcher, queue: RequestQueue
) -> None:
    def wanted(request: Request) -> Version:
        version, number = versions.current, request.path_params.get("number")
        if number is not None and not (number.isascii() and number.isdecimal()):
            raise Refusal(400, f"A version is a number, such as {version.number}.")
        right_number = number is None or number.lstrip("0") == str(version.number).lstrip("0")
        if request.path_params["name"] != name or not right_number:
            raise Refusal(
                404, f"Servable not found. This server has version {version.number} of '{name}'."
            )
        return version

    async def status(request: Request) -> Response:
        state = {"state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
        number = str(wanted(request).number)
        return json_response({"model_version_status": [{"version": number, **state}]})

    async def metadata(request: Request) -> Response:
        version = wanted(request)
        spec = {"name": name, "signature_name": "", "version": str(version.number)}
        signatures = {"signature_def": {"signature_def": version.signatures}}
        return json_response({"model_spec": spec, "metadata": signatures})

    async def predict(request: Request) -> Response:
        version = wanted(request)
        body = await read_object(request, _EXAMPLE)
        search = Search(version, version.bare, version.bare.settings.beam, n_best=1)
        found = await while_connected(request, queue.run(search, _sentences(body)))
        rows = [dict(zip(_OUTPUTS, best, strict=True)) for best, *_ in found]
        if "instances" in body:
            return json_response({"predictions": rows})
        return json_response({"outputs": {key: [row[key] for row in rows] for key in _OUTPUTS}})

    async def malformed(request: Request) -> Response:
        model = f"/v1/models/{name}"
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
    if body.get("signature_name", "") not in ("", *_SIGNATURES):
        raise Refusal(400, f"No such signature_name. Use {' or '.join(_SIGNATURES)}.")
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
