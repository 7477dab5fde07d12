"""The Open Inference Protocol, through an unmodified tritonclient and by hand."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tritonclient import http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from stumpwise.app.payloads.inference import InferenceResponse
from tests.app.prediction.conftest import SMALL
from tests.app.prediction.test_predict import predict
from tests.app.servers import train

X = np.array([[0, 0], [9, 9], [4, 6]])
BOTH_WAYS = pytest.mark.parametrize("binary", [True, False], ids=["binary", "json"])


@pytest.fixture(scope="module")
def client(server):
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as client:
        yield client


def tensor(name, values, binary=True):
    sent = triton.InferInput(name, list(values.shape), np_to_triton_dtype(values.dtype))
    return sent.set_data_from_numpy(values, binary_data=binary)


def outputs(binary, names=("predict", "predict_proba")):
    return None if binary else [triton.InferRequestedOutput(name, False) for name in names]


def labels(result):
    values = result.as_numpy("predict").tolist()
    return [value.decode() if isinstance(value, bytes) else value for value in values]


def test_health_and_metadata(client, ab):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.is_model_ready(ab)
    assert client.is_model_ready(ab, "1")
    assert not client.is_model_ready(ab, "2")
    assert client.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    metadata = client.get_model_metadata(ab)
    assert metadata == client.get_model_metadata(ab, "1")
    assert metadata["inputs"] == [
        {"name": name, "datatype": "FP64", "shape": [-1]} for name in "ab"
    ]
    assert [each["shape"] for each in metadata["outputs"]] == [[-1], [-1, 2]]
    assert json.loads(metadata["parameters"]["classes"]) == ["no", "sí"]


@BOTH_WAYS
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i8", "u2"])
def test_one_tensor_gets_the_answers_of_predict(client, api, ab, binary, dtype):
    sent = [tensor("anything", X.astype(dtype), binary)]
    result = client.infer(ab, sent, "1", outputs(binary), request_id="r-1")
    expected = predict(api, ab, X.tolist())
    assert labels(result) == expected["predictions"]
    assert set(labels(result)) == {"no", "sí"}
    assert result.as_numpy("predict_proba").tolist() == expected["probabilities"]
    assert result.get_response()["id"] == "r-1"
    assert ("data" in result.get_output("predict")) != binary


@BOTH_WAYS
@pytest.mark.parametrize("n_rows", [5, 344])
def test_one_input_for_each_feature(client, api, birds, penguins, binary, n_rows):
    frame = pl.read_csv(penguins).drop("species").head(n_rows)
    if not binary:
        frame = frame.drop_nulls()  # JSON has no NaN
    sent = [
        tensor(column.name, column.fill_null("").to_numpy().astype(object), binary)
        if column.dtype == pl.String
        else tensor(column.name, column.cast(pl.Float64).to_numpy()[:, None], binary)
        for column in reversed(frame.get_columns())
    ]
    result = client.infer(birds, sent, outputs=outputs(binary))
    expected = predict(api, birds, frame.to_dicts())
    assert labels(result) == expected["predictions"]
    assert result.as_numpy("predict_proba").tolist() == expected["probabilities"]


@BOTH_WAYS
@pytest.mark.parametrize("classes", [[False, True], [-3, 2**40], [0.5, 1.5]])
def test_labels_keep_their_type(client, api, classes, binary):
    y = [classes[0]] * 2 + [classes[1]] * 2
    name = train(api, X=[[0], [1], [2], [3]], y=y, task="classification", **SMALL)["name"]
    result = client.infer(name, [tensor("x", np.array([[0.0], [3.0]]))], outputs=outputs(binary))
    assert json.dumps(labels(result)) == json.dumps(classes)


@pytest.mark.parametrize("compression", [None, "gzip", "deflate"])
def test_a_quantity_with_gaps_rounds_and_compression(client, api, quantity, compression):
    sent = [tensor("x", np.array([[1, np.nan], [8, 7]] * 40_000))]
    result = client.infer(
        quantity, sent, parameters={"rounds": 2}, request_compression_algorithm=compression
    )
    expected = predict(api, quantity, [[1, None], [8, 7]], rounds=2)["predictions"]
    assert labels(result) == expected * 40_000
    assert result.as_numpy("predict_proba") is None


def test_errors_reach_the_client_in_words(client, ab, quantity):
    with pytest.raises(InferenceServerException, match="no model 'absent'"):
        client.infer("absent", [tensor("x", X)])
    with pytest.raises(InferenceServerException, match="3 values, but the model takes 2"):
        client.infer(ab, [tensor("x", X.T.copy())])
    with pytest.raises(InferenceServerException, match="only output is 'predict'"):
        client.infer(quantity, [tensor("x", X)], outputs=outputs(False))


@pytest.mark.parametrize(
    ("shape", "data"), [([1, 2], [1, 9]), ([1, 2], [[1, 9]]), ([2], [1, 9]), ([1, 2], ["1", "9"])]
)
def test_data_may_be_flat_or_nested(api, ab, shape, data):
    body = {"inputs": [{"name": "x", "shape": shape, "datatype": "FP32", "data": data}]}
    answer = InferenceResponse(**api.post(f"/v2/models/{ab}/infer", json=body).json())
    assert [answer.outputs[1].data] == predict(api, ab, [[1, 9]])["probabilities"]


@pytest.mark.parametrize(
    ("changes", "tail", "word"),
    [
        ({"data": [1, 2, 3]}, b"", "3 values"),
        ({"data": [[1], [2, 3, 4]]}, b"", "Row 1"),
        ({"shape": [0, 2], "data": []}, b"", "one or more rows"),
        ({"datatype": "FP128"}, b"", "inputs.0.datatype"),
        ({"parameters": {"binary_data_size": 16}}, b"\0" * 15, "add up to 16"),
        ({"parameters": {"binary_data_size": 15}}, b"\0" * 15, "whole FP32"),
        ({"parameters": {"binary_data_size": 16}}, np.full(4, np.inf, "<f4").tobytes(), "Row 1"),
        ({"datatype": "BYTES", "parameters": {"binary_data_size": 5}}, b"\x09\0\0\0a", "BYTES"),
    ],
)
def test_a_bad_tensor_is_explained(api, ab, changes, tail, word):
    sent = {"name": "x", "shape": [2, 2], "datatype": "FP32"} | changes
    answer = infer_by_hand(api, ab, [sent], tail)
    assert answer.status_code == 422
    assert word in answer.json()["error"]


@st.composite
def binary_inputs(draw):
    inputs, tail = [], b""
    for name in draw(st.lists(st.sampled_from("abx"), min_size=1, max_size=2)):
        shape = draw(st.lists(st.integers(0, 2), min_size=1, max_size=2))
        datatype, size = draw(
            st.sampled_from([("BOOL", 1), ("FP16", 2), ("UINT64", 8), ("BYTES", 4)])
        )
        size = draw(st.sampled_from([size * int(np.prod(shape)), 3]))
        tail += draw(st.binary(min_size=size, max_size=size))
        parameters = {"binary_data_size": size}
        inputs.append(
            {"name": name, "shape": shape, "datatype": datatype, "parameters": parameters}
        )
    return inputs, tail


@settings(derandomize=True, deadline=None, max_examples=200)
@given(binary_inputs())
def test_any_bytes_are_answered_or_refused(api, ab, sent):
    assert infer_by_hand(api, ab, *sent).status_code in (200, 422)


def infer_by_hand(api, model, inputs, tail):
    head = json.dumps({"inputs": inputs}).encode()
    headers = {"Inference-Header-Content-Length": str(len(head))}
    return api.post(f"/v2/models/{model}/infer", content=head + tail, headers=headers)
