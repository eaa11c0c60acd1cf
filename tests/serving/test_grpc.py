"""TensorFlow Serving's gRPC API, through its own client."""

import grpc
import pytest
import tensorflow as tf
from tensorflow_serving.apis import get_model_metadata_pb2 as metadata
from tensorflow_serving.apis import get_model_status_pb2 as status
from tensorflow_serving.apis import predict_pb2 as predict
from tensorflow_serving.apis.model_service_pb2_grpc import ModelServiceStub
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from keras_transformer.serving import limits
from keras_transformer.serving.access import Access, Keys, RateLimit
from keras_transformer.serving.grpc_messages import FIELDS, message_class
from keras_transformer.serving.models import Served
from keras_transformer.serving.predict import PLAIN_SIGNATURES
from keras_transformer.serving.watcher import VersionWatcher
from scripted import Shouter


@pytest.fixture
def connect(serve):
    channels = []

    def start(access=None):
        versions = VersionWatcher(None, lambda _: (Shouter(), PLAIN_SIGNATURES))
        client = serve(Served("first", versions), grpc=True, access=access, second=Shouter("2"))
        channels.append(grpc.insecure_channel(client.grpc_address, [("grpc.enable_http_proxy", 0)]))
        return client, channels[-1]

    yield start
    for channel in channels:
        channel.close()


def request(texts, input_name="text", output_filter=(), **spec):
    inputs = {input_name: tf.make_tensor_proto(texts)}
    spec = {"name": "first"} | spec
    return predict.PredictRequest(model_spec=spec, inputs=inputs, output_filter=output_filter)


def failure(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as caught:
        call(*arguments, **options)
    return caught.value


def test_predict_status_and_metadata(connect):
    client, channel = connect()
    stub = PredictionServiceStub(channel)
    answer = stub.Predict(request(["a", "zoë 你"], name="second", version={"value": 1}))
    assert {name: tf.make_ndarray(each).tolist() for name, each in answer.outputs.items()} == {
        "translation": [b"A2", "ZOË 你2".encode()],
        "score": [-0.5, -0.5],
        "truncated": [False, False],
    }
    spec = answer.model_spec
    assert (spec.name, spec.version.value, spec.signature_name) == ("second", 1, "serving_default")
    assert list(stub.Predict(request(["a"], output_filter=["score"])).outputs) == ["score"]
    assert client.metric('requests_total{route="grpc:Predict",status="200"}') == 2

    first = {"model_spec": {"name": "first"}}
    found = ModelServiceStub(channel).GetModelStatus(status.GetModelStatusRequest(**first))
    wanted = status.ModelVersionStatus(version=1, state="AVAILABLE", status={})
    assert list(found.model_version_status) == [wanted]

    asked = metadata.GetModelMetadataRequest(**first, metadata_field=["signature_def"])
    signatures = metadata.SignatureDefMap()
    assert stub.GetModelMetadata(asked).metadata["signature_def"].Unpack(signatures)
    text = signatures.signature_def["serving_default"].inputs["text"]
    assert (text.dtype, tf.TensorShape(text.tensor_shape).as_list()) == (tf.string, [None])


def test_bad_requests_get_servings_codes(connect):
    _, channel = connect()
    stub = PredictionServiceStub(channel)
    for asked, code, words in [
        (request(["a"], name="third"), "NOT_FOUND", "version 1 of 'second'"),
        (request(["a"], version={"value": 0}), "NOT_FOUND", "Servable not found"),
        (request(["a"], name=""), "INVALID_ARGUMENT", "Missing ModelSpec"),
        (request(["a"], version_label="new"), "INVALID_ARGUMENT", "labels"),
        (request(["a"], signature_name="other"), "INVALID_ARGUMENT", "serving_default"),
        (request(["a"], output_filter=["other"]), "INVALID_ARGUMENT", "translation, score"),
        (request(["a"], "source"), "INVALID_ARGUMENT", '"text"'),
        (request([["a"]]), "INVALID_ARGUMENT", "vector of strings"),
        (request([1]), "INVALID_ARGUMENT", "vector of strings"),
        (request([b"\xff"]), "INVALID_ARGUMENT", "UTF-8"),
        (request(["a"] * 1025), "RESOURCE_EXHAUSTED", "1,025 sentences"),
        (request(["a" * limits.BODY_BYTES]), "RESOURCE_EXHAUSTED", "larger than max"),
    ]:
        error = failure(stub.Predict, asked)
        assert (error.code().name, words in error.details()) == (code, True), error.details()
    raw = channel.unary_unary("/tensorflow.serving.PredictionService/Predict")
    assert "damaged" in failure(raw, b"\xff").details()


def test_keys_and_the_rate_are_those_of_http(connect, key_file):
    client, channel = connect(Access(Keys(key_file), RateLimit(2)))
    call, key = PredictionServiceStub(channel).Predict, [("authorization", "Bearer ada-key")]
    for wrong in ([], [("authorization", "Bearer wrong")]):
        assert failure(call, request(["a"]), metadata=wrong).code().name == "UNAUTHENTICATED"
    assert client.ask("/translate", {"text": "a"})[0] == 429  # It comes from the same address.
    assert client.ask("/translate", {"text": "a"}, Authorization=key[0][1])[0] == 200
    assert call(request(["a"]), metadata=key).outputs["translation"].string_val == [b"A"]
    error = failure(call, request(["a"]), metadata=key)
    assert error.code().name == "RESOURCE_EXHAUSTED"
    assert 0 < int(dict(error.trailing_metadata())["retry-after"]) <= 60


def test_our_messages_are_servings():
    seen = set()

    def compare(ours, theirs):
        seen.add(ours.name)
        for field in ours.fields:
            other = theirs.fields_by_name[field.name]
            for about in ("number", "type", "is_repeated"):
                assert getattr(field, about) == getattr(other, about), field.full_name
            if field.message_type:
                compare(field.message_type, other.message_type)
            for value in field.enum_type.values if field.enum_type else ():
                assert other.enum_type.values_by_name[value.name].number == value.number

    for module in (predict, metadata, status):
        for name, theirs in module.DESCRIPTOR.message_types_by_name.items():
            if name in FIELDS:
                compare(message_class(name).DESCRIPTOR, theirs)
    assert seen >= FIELDS.keys()
