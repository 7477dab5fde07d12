import gzip
import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

from stumpwise.app.payloads.predictions import Predictions
from tests.app.prediction.conftest import ROWS, SMALL
from tests.app.servers import train

FORM = "application/x-www-form-urlencoded"


def predict(api, model, rows, **options):
    answer = api.post("/predict", json={"model": model, "rows": rows} | options)
    assert answer.status_code == 200, answer.text
    return answer.json()


def refusal(answer, status=422):
    assert answer.status_code == status, answer.text
    assert answer.headers["content-type"] == "application/problem+json"
    assert len(answer.content) < 3000
    return json.loads(answer.text, parse_constant=pytest.fail)["detail"]


def test_the_answer_has_classes_and_probabilities(api, ab):
    answer = predict(api, ab, [[0, 0], [9, 9]])
    assert Predictions.model_validate(answer).model_dump(exclude_unset=True) == answer
    assert list(answer) == ["model", "version", "predictions", "classes", "probabilities"]
    assert (answer["model"], answer["version"]) == (ab, 1)
    assert answer["predictions"] == answer["classes"] == ["no", "sí"]
    assert np.argmax(answer["probabilities"], axis=1).tolist() == [0, 1]
    assert np.sum(answer["probabilities"], axis=1) == pytest.approx(1)


def test_a_quantity_has_neither(api, quantity):
    answer = predict(api, quantity, [[1, 0], [8, 7]])
    assert list(answer) == ["model", "version", "predictions"]
    assert answer["predictions"] == pytest.approx([1, 9], abs=1)


@pytest.mark.parametrize("labels", [[False, True], [3, 7], [0.5, 1.5], ["1", "2"]])
def test_classes_come_back_in_their_own_type(api, labels):
    y = [labels[0]] * 2 + [labels[1]] * 2
    model = train(api, X=[[0], [1], [2], [3]], y=y, task="classification", **SMALL)
    answer = predict(api, model["name"], [[0], [3]])
    assert json.dumps(answer["predictions"]) == json.dumps(labels)


@pytest.mark.parametrize(
    "body",
    [
        {"rows": [{"a": 1, "b": 9}]},
        {"rows": [{"b": 9, "a": 1}]},
        {"rows": [{"b": 9, "a": 1, "note": "extra"}]},
        {"rows": [[9, 1]], "columns": ["b", "a"]},
        {"rows": [[1, 9]], "na_values": [-1]},
        {"rows": [["1,0", "9"]], "decimal": ","},
        {"X": [[1.0, 9.0]]},
    ],
)
@pytest.mark.parametrize("content_type", ["application/json", FORM, "text/plain", None])
def test_every_form_of_json_gives_one_answer(api, ab, body, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    answer = api.post("/predict", content=json.dumps({"model": ab} | body), headers=headers)
    assert answer.json() == predict(api, ab, [[1, 9]])


@pytest.mark.parametrize(
    "file",
    [
        b"a,b\n1,9\n",
        b"a,b\n1,9",
        b"b;a\r\n9;1\r\n",
        gzip.compress(b"a,b\n1,9\n", mtime=0),
        b'[{"a": 1, "b": 9}]',
        b'{"a": 1, "b": 9}\n',
        b'{"a": {"0": 1}, "b": {"0": 9}}',
    ],
)
def test_every_form_of_file_gives_that_answer_too(api, ab, file):
    expected = predict(api, ab, [[1, 9]])
    for headers in ({}, {"Content-Type": FORM}):
        whole = api.post("/predict", params={"model": ab}, content=file, headers=headers)
        assert whole.json() == expected
    assert api.post("/predict", data={"model": ab}, files={"file": file}).json() == expected


def test_json_lines_are_a_file_under_any_content_type(api, ab):
    lines = b'{"a": 1, "b": 9}\n{"a": 0, "b": 0}\n'
    answer = api.post("/predict", params={"model": ab}, content=lines)
    assert answer.json() == predict(api, ab, [[1, 9], [0, 0]])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("[[1,2],[3]]", ["Row 2", "1 value", "2"]),
        ('[[1,"x"]]', ["Row 1", "'b'"]),
        ("[[1,true]]", ["Row 1", "'b'"]),
        ("[[1,2,3]]", ["Row 1", "3 values", "2"]),
        ("[[NaN,1]]", ["row 1, column 1", "null"]),
        ('[{"a":1,"b":2},{"a":1,"b":-Infinity}]', ["row 2, column 'b'", "null"]),
        ("[[1,2],[1e999,1]]", ["row 2, column 1"]),
        ('[{"a":1}]', ["'b'"]),
        ("[]", ["no rows"]),
        ("null", ["no rows"]),
        ("7", ["rows must be a list"]),
        ("[7]", ["Row 1"]),
    ],
)
def test_bad_rows_are_named(api, ab, rows, words):
    detail = refusal(api.post("/predict", content=f'{{"model": "{ab}", "rows": {rows}}}'))
    assert all(word in detail.replace('"', "'") for word in words), detail


def test_a_misspelt_key_gets_a_short_answer_without_the_rows(api, ab):
    detail = refusal(api.post("/predict", json={"model": ab, "row": [[123456, 2]] * 1000}))
    assert detail == "Unknown option 'row'. Did you mean 'rows'?"
    assert "NaN" in refusal(api.post("/predict", content='{"row":[[NaN]]}'))


def test_an_unknown_model_is_a_404(api):
    assert "absent" in refusal(api.post("/predict", json={"model": "absent", "rows": [[1]]}), 404)


def test_the_first_rounds_answer_as_a_shorter_model(api, ab):
    options = SMALL | {"n_estimators": 3}
    shorter = train(api, columns=["a", "b", "y"], rows=ROWS, target="y", **options)["name"]
    rows = [row[:2] for row in ROWS]
    expected = predict(api, shorter, rows)["predictions"]
    assert predict(api, ab, rows, rounds=3)["predictions"] == expected
    assert predict(api, ab, rows)["predictions"] != expected
    assert "1 to 12" in refusal(
        api.post("/predict", json={"model": ab, "rows": rows, "rounds": 13})
    )


@pytest.mark.parametrize("rounds", [None, 2])
def test_explanations_add_up_to_the_prediction(api, quantity, rounds):
    answer = predict(api, quantity, [[1, 2], [8, None]], explain=True, rounds=rounds)
    for predicted, each in zip(answer["predictions"], answer["explanations"], strict=True):
        assert list(each["contributions"]) == ["a", "b"]
        assert each["base"] + sum(each["contributions"].values()) == pytest.approx(predicted)


@pytest.mark.parametrize(
    ("accept", "read"),
    [
        ("text/csv", pl.read_csv),
        ("application/json;q=0.5, application/x-ndjson", pl.read_ndjson),
        ("*/*, application/vnd.apache.parquet", pl.read_parquet),
    ],
)
def test_a_file_comes_back_in_order_with_its_ids(api, ab, accept, read):
    options = {"model": ab, "id_columns": "id", "explain": True}
    file = b"id,a,b\nk,9,9\nj,0,0\n"
    answer = api.post("/predict", params=options, content=file, headers={"Accept": accept})
    expected = api.post("/predict", params=options, content=file).json()
    scored = read(io.BytesIO(answer.content))
    assert answer.headers["stumpwise-model"] == f"{ab}:1"
    assert scored["id"].to_list() == expected["ids"]["id"] == ["k", "j"]
    assert scored["prediction"].to_list() == ["sí", "no"]
    assert scored["probability_no"].to_list() == [row[0] for row in expected["probabilities"]]
    contributions = [each["contributions"]["b"] for each in expected["explanations"]]
    assert scored["contribution_b"].to_list() == contributions


@pytest.mark.parametrize("accept", ["text/html,*/*;q=0.8", "text/csv;q=0", "text/csv;q=0.2,*/*"])
def test_json_is_the_answer_unless_a_file_is_preferred(api, ab, accept):
    answer = api.post("/predict", json={"model": ab, "rows": [[1, 2]]}, headers={"Accept": accept})
    assert answer.headers["content-type"] == "application/json"


def test_an_unseen_category_counts_as_missing_and_is_reported(api, birds):
    row = [None, 49.0, 19.5, 198, 3950, "male", 2008]
    unseen = ["Ísland\r\nX-Evil: 1", *row[1:]]
    answer = predict(api, birds, [unseen])
    assert answer["probabilities"] == predict(api, birds, [row])["probabilities"]
    assert "Ísland" in answer["warnings"][0]
    body = {"model": birds, "rows": [unseen]}
    as_csv = api.post("/predict", json=body, headers={"Accept": "text/csv"})
    assert json.loads(as_csv.headers["stumpwise-warnings"]) == answer["warnings"]


def test_a_large_batch_answers_as_its_rows_do_alone(api, ab):
    rows = [{"a": a + 0.25, "b": b} for a, b, _ in ROWS]
    small, large = predict(api, ab, rows), predict(api, ab, rows * 800)
    assert large["predictions"] == small["predictions"] * 800
    assert large["probabilities"] == small["probabilities"] * 800


def test_health_answers_during_training_and_streams_of_batches(server, api, ab):
    X = np.random.default_rng(0).random((20_000, 2))
    slow = {"algorithm": "samme", "n_estimators": 100_000, "max_depth": 4, "wait": 0}
    job = api.post("/train", json={"X": X.tolist(), "y": [0, 1] * 10_000} | slow).json()["id"]
    body, done = json.dumps({"model": ab, "rows": X.tolist() * 3}), threading.Event()

    def stream(client):
        while not done.is_set():
            client.post("/predict", content=body).raise_for_status()

    with ThreadPoolExecutor(4) as pool:
        streams = [pool.submit(stream, server.client()) for _ in range(4)]
        try:
            assert {api.get("/health").status_code for _ in range(30)} == {200}
            assert api.get("/ready").status_code == 200
        finally:
            done.set()
            api.post(f"/jobs/{job}/cancel")
    for each in streams:
        each.result()
