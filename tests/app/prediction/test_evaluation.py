import numpy as np
import pytest

from tests.app.prediction.test_predict import predict, refusal

X, Y = [[0, 0], [9, 9], [0, 1], [9, 8]], ["no", "sí", "no", "no"]
RECORDS = [{"a": a, "b": b, "y": y} for (a, b), y in zip(X, Y, strict=True)]


@pytest.mark.parametrize(
    "body",
    [
        {"rows": RECORDS},
        {"X": X, "y": Y},
        {"rows": [[*x, y] for x, y in zip(X, Y, strict=True)], "columns": ["a", "b", "y"]},
        {"rows": [{"a": r["a"], "b": r["b"], "truth": r["y"]} for r in RECORDS], "target": "truth"},
    ],
)
def test_new_rows_are_measured_in_any_form(api, ab, body):
    metrics = api.post(f"/models/{ab}/evaluate", json=body).json()["metrics"]
    assert metrics["accuracy"] == 0.75
    assert metrics["confusion_matrix"] == [[2, 1], [0, 1]]


def test_weights_count(api, ab):
    weights = [1, 1, 1, 7]
    weighted = [record | {"w": w} for record, w in zip(RECORDS, weights, strict=True)]
    for body in ({"X": X, "y": Y, "sample_weight": weights}, {"rows": weighted, "weight": "w"}):
        metrics = api.post(f"/models/{ab}/evaluate", json=body).json()["metrics"]
        assert metrics["accuracy"] == pytest.approx(0.3)


def test_a_quantity_is_measured_by_its_errors(api, quantity):
    errors = np.subtract(predict(api, quantity, X)["predictions"], [1, 2, 3, 4])
    answer = api.post(f"/models/{quantity}/evaluate", json={"X": X, "y": [1, 2, 3, 4]})
    assert answer.json()["metrics"]["mae"] == pytest.approx(np.abs(errors).mean())


def test_the_result_is_stored_for_a_file_or_a_dataset(api, birds, penguins):
    files = {"file": ("new.csv", penguins.read_bytes())}
    of_file = api.post(f"/models/{birds}/evaluate", files=files).json()
    dataset = api.post("/datasets", files=files).json()["id"]
    of_dataset = api.post(f"/models/{birds}/evaluate", data={"dataset": dataset}).json()
    stored = api.get(f"/models/{birds}/metrics").json()
    assert stored["evaluations"][:2] == [of_dataset, of_file]
    assert (of_file["source"], of_dataset["source"]) == ("new.csv", dataset)
    assert of_file["metrics"] == of_dataset["metrics"]
    assert of_file["metrics"]["accuracy"] == stored["train"]["accuracy"]


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ({"rows": [{"a": 1, "b": 2}]}, "target"),
        ({"rows": [{"a": 1, "b": 2, "y": "maybe"}]}, "maybe"),
        ({"rows": [[1, 2, "no"]]}, "columns"),
        ({"rows": RECORDS, "dataset": "d"}, "not both"),
        ({}, "no rows"),
    ],
)
def test_a_refusal_stores_nothing(api, ab, body, word):
    before = api.get(f"/models/{ab}/metrics").json()
    assert word in refusal(api.post(f"/models/{ab}/evaluate", json=body))
    assert api.get(f"/models/{ab}/metrics").json() == before
