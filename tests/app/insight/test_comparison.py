import numpy as np
import pytest
from scipy.stats import binomtest

from stumpwise.app.insight.comparison import sign_test
from tests.app.insight.conftest import FIXED, get, noisy_rows, post, train_noisy
from tests.app.servers import PENGUINS, train


@pytest.mark.parametrize("n_classes", [3, 0])
def test_two_versions_side_by_side(api, n_classes):
    weak = train_noisy(api, 300, n_classes, n_estimators=1, max_depth=1)
    name = train_noisy(api, 300, n_classes, name=weak["name"], max_depth=4)["name"]
    rows = noisy_rows(400, n_classes, seed=1)
    found = post(api, f"/models/{name}:1/compare", other=f"{name}:2", rows=rows)

    y, refs = np.array([row["y"] for row in rows]), [f"{name}:1", f"{name}:2"]
    a, b = (np.array(post(api, "/predict", model=ref, rows=rows)["predictions"]) for ref in refs)
    miss_a, miss_b = ((p != y) if n_classes else np.abs(p - y) for p in (a, b))
    assert [side["wins"] for side in found["models"]] == [
        sum(miss_a < miss_b),
        sum(miss_b < miss_a),
    ]
    assert (found["n_different"], len(found["disagreements"])) == (sum(a != b), 50)
    assert found["p_value"] < 0.001
    for each in found["disagreements"]:
        i = each["row"] - 1
        assert (each["target"], each["predictions"]) == (y[i], [a[i], b[i]])
    for side, ref in zip(found["models"], refs, strict=True):
        assert side["metrics"] == post(api, f"/models/{ref}/evaluate", rows=rows)["metrics"]


def test_versions_with_different_classes_are_compared_by_label(api):
    rows = [{"x": x, "y": "abc"[x // 10]} for x in range(30)]
    every, fewer = (train(api, rows=some, target="y", **FIXED) for some in (rows, rows[10:]))
    found = post(api, f"/models/{every['name']}/compare", other=fewer["name"], rows=rows[10:])
    assert (found["n_different"], found["p_value"]) == (0, 1)


def test_a_file_or_a_stored_dataset_will_do_and_training_rows_bring_a_warning(api, penguin_model):
    route, other = f"/models/{penguin_model['name']}/compare", {"other": penguin_model["name"]}
    uploaded = api.post(route, data=other, files={"file": PENGUINS.read_bytes()}).json()
    stored = post(api, route, dataset=penguin_model["dataset"], **other)
    assert uploaded["models"] == stored["models"]
    assert "was fitted on this dataset" in stored["warnings"][0]
    assert api.post(route, json=other).status_code == 422


def test_models_of_different_targets_cannot_be_compared(api, penguin_model):
    body = {"other": train_noisy(api, 30, 0)["name"], "dataset": penguin_model["dataset"]}
    answer = api.post(f"/models/{penguin_model['name']}/compare", json=body)
    assert answer.status_code == 422
    assert "same task and target" in answer.json()["detail"]


@pytest.mark.parametrize(("wins", "losses"), [(0, 5), (7, 7), (30, 12), (1000, 1100)])
def test_the_sign_test_is_the_binomial_one(wins, losses):
    assert sign_test(wins, losses) == pytest.approx(binomtest(wins, wins + losses).pvalue, 0.01)


@pytest.mark.parametrize(("n_classes", "metric"), [(3, "accuracy"), (0, "r2")])
def test_baselines_are_measured_on_the_models_test_rows(api, n_classes, metric):
    model = train_noisy(api, 500, n_classes, baselines=True)
    table = {item["name"]: item["metrics"] for item in get(api, model, "baselines")["items"]}
    assert list(table) == ["constant", "tree", "random_forest", "boosted"]
    assert table["boosted"] == model["metrics"]["test"]
    assert {metrics["n_rows"] for metrics in table.values()} == {100}
    assert table["constant"][metric] < 0.4 < table["tree"][metric] < 0.99
    assert table["random_forest"][metric] > 0.6


def test_baselines_need_asking_for_and_test_rows(api, penguin_model):
    answer = api.get(f"/models/{penguin_model['name']}/baselines")
    assert answer.status_code == 404
    assert "baselines=true" in answer.json()["detail"]
    body = {"rows": noisy_rows(30, 2), "target": "y", "baselines": True} | FIXED
    refused = api.post("/train", json=body)
    assert refused.status_code == 422
    assert "test_fraction" in refused.json()["detail"]
