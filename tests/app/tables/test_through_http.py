import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.app.servers import fresh_name
from tests.app.tables.samples import SAVINGS, odd_files, sales, saved
from tests.datasets import public_file

QUICK = {"max_depth": 2, "n_estimators": 5, "test_fraction": 0, "wait": 120}


def upload(api, content, **options):
    fields = QUICK | {"name": fresh_name()} | options
    return api.post("/train", files={"file": content}, data=fields)


def trained(api, content, **options):
    answer = upload(api, content, **options)
    assert answer.status_code == 201, answer.text
    return answer.json()["model"]


def predicted(api, model, content, **headers):
    fields = {"model": model["name"]}
    answer = api.post("/predict", data=fields, files={"file": content}, headers=headers)
    assert answer.status_code == 200, answer.text
    return answer


def test_public_files_train_and_score_themselves(api):
    for entry in json.loads(public_file("raw/raw.json").read_text()):
        content = public_file(f"raw/{entry['file']}").read_bytes()
        options = {"target": entry["target"], "task": entry["task"]}
        if not entry["has_header"]:
            options["columns"] = entry["column_names"]
        model = trained(api, content, **options)
        numeric = {each["name"] for each in model["features"] if each["type"] == "numeric"}
        assert model["n_rows"] == entry["rows"]
        assert numeric >= set(entry["numeric_columns"]) - {entry["target"]}
        scored = predicted(api, model, content, accept="text/csv").text
        assert len(list(csv.DictReader(io.StringIO(scored)))) == entry["rows"]
        metric = "accuracy" if entry["task"] == "classification" else "rmse"
        evaluation = api.post(f"/models/{model['name']}/evaluate", content=content).json()
        assert evaluation["metrics"][metric] == pytest.approx(model["metrics"]["train"][metric])


@pytest.fixture(scope="module")
def reference(api):
    content = saved("csv", sales())
    model = trained(api, content, target="y", algorithm="samme")
    return model, predicted(api, model, content).json()["probabilities"]


@pytest.mark.parametrize("way", SAVINGS)
def test_every_way_of_saving_gives_the_same_model(api, reference, way):
    content = saved(way, sales())
    model = trained(api, content, target="y", algorithm="samme")
    for key in ("features", "classes", "n_rows", "metrics"):
        assert model[key] == reference[0][key]
    assert predicted(api, model, content).json()["probabilities"] == reference[1]
    assert predicted(api, model, saved("json", sales())).json()["probabilities"] == reference[1]


@pytest.mark.parametrize(
    ("cells", "option"),
    [(["01/02/2024", "03/04/2024"], {"day_first": "true"}), (["1,234", "5"], {"decimal": "."})],
)
def test_an_ambiguous_dataset_is_stored_and_settled_at_training(api, cells, option):
    content = f"x\ty\n{cells[0]}\ta\n{cells[1]}\tb\n".encode()
    [name] = option
    dataset = api.post("/datasets", content=content).json()
    assert f"{name}=" in dataset["warnings"][0]
    request = QUICK | {"dataset": dataset["id"], "target": "y", "algorithm": "samme"}
    refusal = api.post("/train", data=request)
    assert refusal.status_code == 422
    assert f"{name}=" in refusal.json()["detail"]
    model = api.post("/train", data=request | option).json()["model"]
    assert predicted(api, model, content).json()["predictions"] == ["a", "b"]


def _not_json(constant):
    raise AssertionError(f"{constant} is not strict JSON")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(content=odd_files() | st.binary(max_size=60))
def test_no_table_or_bytes_give_a_500(api, reference, content):
    training = upload(api, content, target="label", algorithm="textbook")
    model = training.json().get("model") or reference[0]
    for answer in (
        training,
        api.post("/datasets", files={"file": content}),
        api.post("/predict", params={"model": model["name"]}, content=content),
        api.post(f"/models/{model['name']}/evaluate", content=content),
    ):
        assert answer.status_code < 500, answer.text
        assert json.loads(answer.text, parse_constant=_not_json).get("status") != "failed"
