import csv
import gzip
import io
import math

import numpy as np
import pytest

import stumpwise
from stumpwise.app.exchange.model_file import pack
from stumpwise.core.model import LEAF, NUMERIC
from tests.app.exchange.bundles import by_column, opened, random_bundle, run_onnx, saved
from tests.app.servers import fresh_name, train
from tests.datasets import public_dataset

VARIANTS = {
    "classification": [
        {"algorithm": "samme", "calibrate": True},
        {"algorithm": "real"},
        {"algorithm": "gentle"},
        {"algorithm": "logit"},
        {"algorithm": "textbook", "aggregate": "majority"},
    ],
    "regression": [
        {"algorithm": "r2"},
        {"algorithm": "r2", "aggregate": "mean"},
        {"algorithm": "rt"},
        {"algorithm": "textbook"},
    ],
}
PUBLIC_SETS = """abalone adult auto_mpg bike_sharing breast_cancer california_housing digits
iranian_churn letter mammography penguins shuttle sonar telco_churn titanic vowel wine_quality"""


def records_of(text):
    return [{k: v or None for k, v in row.items()} for row in csv.DictReader(io.StringIO(text))]


@pytest.fixture(scope="module")
def rows(penguins):
    return records_of(penguins.read_text())


@pytest.fixture(scope="module")
def name(api, rows):
    options = {"algorithm": "real", "max_depth": 3, "n_estimators": 20, "calibrate": True}
    return train(api, rows=rows, target="species", **options)["name"]


def exported(api, name, **params):
    return api.get(f"/models/{name}/export", params=params).raise_for_status().content


def answer(api, name, rows, **options):
    body = {"model": name, "rows": rows, **options}
    return api.post("/predict", json=body).raise_for_status().json()


def test_a_model_moves_between_databases_bit_for_bit(api, any_api, name, rows):
    data, copy = exported(api, name), fresh_name()
    imported = any_api.post("/models/import", files={"file": data}, data={"name": copy})

    assert imported.status_code == 201, imported.text
    assert imported.headers["Location"] == f"/models/{copy}:1"
    assert imported.json()["metrics"] == api.get(f"/models/{name}").json()["metrics"]
    assert imported.json()["dataset"] is None
    original = answer(api, name, rows, explain=True)
    assert answer(any_api, copy, rows, explain=True) == original | {"model": copy}
    history = api.get(f"/models/{name}/rounds").json()
    assert any_api.get(f"/models/{copy}/rounds").json() == history


def test_a_file_predicts_without_a_server(api, name, rows):
    model, served = stumpwise.load(exported(api, name)), answer(api, name, rows, rounds=3)
    assert model.predict(rows, rounds=3).tolist() == served["predictions"]
    assert model.predict_proba(rows, rounds=3).tolist() == served["probabilities"]
    assert model.explain(rows[:5]) == answer(api, name, rows[:5], explain=True)["explanations"]


def test_a_file_does_not_grow_with_its_rows(api):
    def size(n_rows):
        X = [[i % 7, i % 3] for i in range(n_rows)]
        y = [i % 7 + i % 3 > 4 for i in range(n_rows)]
        card = train(api, X=X, y=y, algorithm="samme", max_depth=1, n_estimators=5)
        return len(exported(api, card["name"]))

    assert size(2100) - size(63) < 200  # the digits of its metrics


def test_an_import_is_the_next_version_of_the_name_in_the_file(api):
    name = fresh_name()
    first = api.post("/models/import", params={"name": name}, content=pack(random_bundle()))
    download = api.get(f"/models/{name}/export")
    second = api.post("/models/import", content=download.content)

    assert download.headers["Content-Disposition"] == f'attachment; filename="{name}-v1.stumpwise"'
    assert [each.json()["version"] for each in (first, second)] == [1, 2]
    assert stumpwise.load(exported(api, name)).card.version == 2


def test_what_is_not_a_sound_model_is_refused_and_not_stored(api):
    name, data = fresh_name(), pack(random_bundle())
    forged = opened(data)
    forged["feature"][0] = 10**6
    flipped = data[:9000] + bytes([data[9000] ^ 1]) + data[9001:]
    onnx = stumpwise.load(data).to_bytes("onnx")
    for body in (b"", b"{}", b"a,b\n1,2\n", data[:-30], flipped, saved(forged), onnx):
        refusal = api.post("/models/import", params={"name": name}, content=body)
        assert refusal.status_code == 422
        assert "model" in refusal.json()["detail"]
    assert api.get(f"/models/{name}").status_code == 404


def test_the_name_in_a_file_is_not_trusted(api):
    arrays = opened(pack(random_bundle()))
    arrays["metadata"]["card"]["name"] = "../x:1\n"
    refusal = api.post("/models/import", content=saved(arrays))
    assert refusal.status_code == 422
    assert "Give a name" in refusal.json()["detail"]


def nested(depth):
    return [nested(depth - 1)] if depth else 1


ODD_CARDS = {
    "NaN": {"params": {"max_depth": math.nan}},
    "deep": {"params": {"draws": nested(190)}},
    "huge": {"n_rows": 10**30, "version": -(10**30), "params": {"random_state": 10**300}},
    "wide": {"n_rows": 2**64 - 1, "params": {"random_state": 2**64 - 1}},
    "NUL": {"warnings": ["\0"], "stop_reason": "\0"},
    "surrogate": {"warnings": ["\ud800"]},
    "no params": {"params": {}},
    "wrong params": {"params": {"algorithm": [7], "aggregate": {}, "learning_rate": "x"}},
    "registry": {"dataset": "d", "job": "j", "aliases": ["live"], "size_bytes": 1},
}


@pytest.mark.parametrize("card", ODD_CARDS)
def test_an_odd_card_is_refused_or_breaks_no_route(any_api, card):
    name, arrays = fresh_name(), opened(pack(random_bundle()))
    arrays["metadata"]["card"] |= ODD_CARDS[card]
    imported = any_api.post("/models/import", params={"name": name}, content=saved(arrays))
    assert imported.status_code in (201, 422)
    if imported.status_code == 201:
        assert (imported.json()["dataset"], imported.json()["aliases"]) == (None, [])
        views = (
            "metrics rounds rounds/1 rounds/1/tree importances effects export export?format=onnx"
        )
        for path in ["", f"/{name}", *(f"/{name}/{view}" for view in views.split())]:
            assert any_api.get(f"/models{path}").status_code == 200, path
        assert answer(any_api, name, [[1, 2, "red", "t1"]], explain=True)["explanations"]
        any_api.delete(f"/models/{name}:1").raise_for_status()


def test_export_names_what_it_cannot_find(api, name):
    assert api.get("/models/absent/export").status_code == 404
    assert "onnx" in api.get(f"/models/{name}/export?format=pickle").json()["detail"]


def on_thresholds(model, rows):
    """Training rows, each moved onto a split's threshold, and to the next number above it."""
    forest, features = model.bundle.model.forest, model.bundle.schema.features
    numeric = (forest.feature != LEAF) & (forest.category_set == NUMERIC)
    nodes = np.flatnonzero(numeric & np.isfinite(forest.threshold))[: len(rows)]
    return [
        row | {features[forest.feature[node]].name: value}
        for row, node in zip(rows, nodes, strict=False)
        for value in (
            float(forest.threshold[node]),
            math.nextafter(forest.threshold[node], math.inf),
        )
    ]


def check_onnx(api, rows, **described):
    dataset = api.post("/datasets", json={"rows": rows}).raise_for_status().json()["id"]
    fixed = {"max_depth": 8, "n_estimators": 6, "min_samples_leaf": 3, "test_fraction": 0}
    for variant in VARIANTS[described["task"]]:
        card = train(api, dataset=dataset, **described, **fixed, **variant)
        name = card["name"]
        assert card["calibrated"] == variant.get("calibrate", False)
        asked = rows[:300] + on_thresholds(stumpwise.load(exported(api, name)), rows[:100])
        served = answer(api, name, asked)
        outputs = run_onnx(exported(api, name, format="onnx"), by_column(asked))
        if "classes" in served:
            assert outputs[0].tolist() == served["predictions"], variant
            np.testing.assert_allclose(outputs[1], served["probabilities"], 1e-10, 1e-300)
        else:
            np.testing.assert_allclose(outputs[0], served["predictions"], 1e-13)


def test_onnx_gives_the_answers_of_the_service_for_a_quantity(api, rows):
    check_onnx(api, rows, target="body_mass_g", task="regression")


def test_onnx_gives_the_answers_of_the_service_for_classes(api, rows):
    check_onnx(api, rows, target="island", task="classification", categorical=["year"])


@pytest.mark.parametrize("dataset", PUBLIC_SETS.split())
def test_onnx_gives_the_answers_of_the_service_on_public_data(api, dataset):
    path, described = public_dataset(dataset)
    rows = records_of(gzip.decompress(path.read_bytes()).decode())
    sample = rows[:: math.ceil(len(rows) / 1000)]
    check_onnx(api, sample, target=described["target"], task=described["task"])
