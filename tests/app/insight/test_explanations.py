from datetime import date, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.app.insight.conftest import FIXED, get, noisy_rows, post, train_noisy, train_penguins
from tests.app.insight.test_trees import leaf_for
from tests.app.servers import train


@pytest.mark.parametrize("rounds", [None, 2])
def test_contributions_add_up_to_the_prediction(api, variant, rounds):
    rows = noisy_rows(20, 0, seed=1)
    answer = post(api, "/predict", model=variant["name"], rows=rows, explain=True, rounds=rounds)
    scores = np.array([each["score"] for each in answer["explanations"]])
    for each in answer["explanations"]:
        assert list(each["contributions"]) == ["a", "b", "noise"]
        assert each["base"] + sum(each["contributions"].values()) == pytest.approx(each["score"])
    if variant["classes"] is None:
        assert scores.tolist() == answer["predictions"]
    elif len(variant["classes"]) == 2:
        assert_allclose(1 / (1 + np.exp(-scores)), np.max(answer["probabilities"], axis=1))


def test_the_parts_of_a_date_count_for_its_column(api):
    days = [date(2024, 1, 1) + timedelta(n) for n in range(400)]
    rows = [
        {"day": day.isoformat(), "n": n % 5, "busy": day.weekday() > 4 or day.month == 3}
        for n, day in enumerate(days)
    ]
    model = train(api, rows=rows, target="busy", **FIXED)
    saturday = post(api, "/predict", model=model["name"], rows=[rows[5]], explain=True)
    (explanation,) = saturday["explanations"]
    assert list(explanation["contributions"]) == ["day", "n"]
    total = explanation["base"] + sum(explanation["contributions"].values())
    assert total == pytest.approx(explanation["score"])
    assert [each["feature"] for each in get(api, model, "importances")["features"]] == ["day", "n"]
    parts = {
        each["feature"]: each for each in get(api, model, "effects", feature="day")["features"]
    }
    assert len(parts["day (weekday)"]["categories"]) == 7


def test_too_many_rows_to_explain_are_refused_with_the_limit(api):
    wide = np.random.default_rng(0).integers(2, size=(20, 1000))
    model = train(api, X=wide.tolist(), y=wide[:, 0].tolist(), **FIXED)
    file = "\n".join([",".join(f"x{i}" for i in range(1000)), *[",".join("0" * 1000)] * 5001])
    answer = api.post("/predict", params={"model": model["name"], "explain": True}, content=file)
    assert answer.status_code == 413
    assert "up to 5,000 rows" in answer.json()["detail"]


def test_the_stages_of_a_row_are_the_predictions_of_the_first_rounds(api, variant):
    row = noisy_rows(1, 0, seed=2)[0]
    paths = post(api, f"/models/{variant['name']}/paths", row=row)
    assert paths["stages"]["predictions"] == [item["prediction"] for item in paths["items"]]
    for item in paths["items"]:
        answer = post(api, "/predict", model=variant["name"], rows=[row], rounds=item["round"])
        assert [item["prediction"]] == pytest.approx(answer["predictions"])
        if variant["classes"]:
            assert_allclose([item["probabilities"]], answer["probabilities"])
    assert [paths["prediction"]] == answer["predictions"]


@pytest.mark.parametrize("position", [0, 3, 200])
def test_paths_end_in_the_leaves_that_the_trees_show(api, penguin_model, penguin_rows, position):
    route, row = f"/models/{penguin_model['name']}/paths", penguin_rows[position]
    page = post(api, f"{route}?limit=8", row=row)
    last = post(api, f"{route}?cursor={page['next']}", row=row)
    assert [item["round"] for item in page["items"] + last["items"]] == list(range(1, 13))
    assert last["next"] is None
    for item in page["items"]:
        tree, (path,) = get(api, penguin_model, f"rounds/{item['round']}/tree"), item["trees"]
        leaf, step = leaf_for(row, tree["root"]), path["steps"][-1]
        assert (path["leaf"], path["vote"], item["alpha"]) == (
            leaf["id"],
            leaf["vote"],
            tree["alpha"],
        )
        missing = f"{step['feature']} is missing"
        assert step["condition"] == (leaf["condition"] if row[step["feature"]] else missing)


def test_a_bad_row_for_paths_names_its_column(api, penguin_model, penguin_rows):
    row = penguin_rows[0] | {"body_mass_g": "heavy"}
    answer = api.post(f"/models/{penguin_model['name']}/paths", json={"row": row})
    assert answer.status_code == 422
    assert "body_mass_g" in answer.json()["detail"]


def test_importance_puts_the_strongest_column_first(api, variant):
    features = get(api, variant, "importances")["features"]
    assert features[0]["feature"] == "a"
    assert sum(each["importance"] for each in features) == pytest.approx(1)


def test_a_model_without_splits_has_zero_importance_and_flat_effects(api):
    rows = [{"x": x, "y": 0.1} for x in range(10)]
    model = train(api, rows=rows, target="y", task="regression")
    assert get(api, model, "importances")["features"] == [
        {"feature": "x", "importance": 0, "n_splits": 0}
    ]
    (effect,) = get(api, model, "effects")["features"]
    assert (effect["thresholds"], effect["curves"][0]["values"]) == ([], [0])
    assert "always: 0.1" in get(api, model, "rounds/1/tree", format="text")
    assert "0.1" in get(api, model, "rounds/1/tree", format="svg")
    assert get(api, model, "diagnostics")["residuals"]["mean"] == pytest.approx(0)


def test_the_effects_of_stumps_are_their_contributions(api, penguin_rows):
    model = train_penguins(api, algorithm="gentle", max_depth=1, n_estimators=40)
    rows = penguin_rows[3::20]
    answer = post(api, "/predict", model=model["name"], rows=rows, explain=True)
    for effect in get(api, model, "effects")["features"]:
        assert effect["exact"]
        curves = {curve["label"]: curve for curve in effect["curves"]}
        for row, label, each in zip(
            rows, answer["predictions"], answer["explanations"], strict=True
        ):
            value, curve = row[effect["feature"]], curves[label]
            if value is None:
                expected = curve["missing"]
            elif effect["categories"]:
                expected = curve["values"][effect["categories"].index(value)]
            else:
                expected = curve["values"][np.searchsorted(effect["thresholds"], float(value))]
            assert each["contributions"][effect["feature"]] == pytest.approx(expected, abs=1e-9)


def test_the_effect_in_deep_trees_is_thinned_and_follows_the_truth(api):
    model = train_noisy(api, 1500, 0, max_depth=8)
    answer = get(api, model, "effects", feature="A")
    (effect,), unit = answer["features"], answer["unit"]
    assert (effect["exact"], len(effect["thresholds"]), unit) == (False, 100, "y")
    slope = np.polyfit(effect["thresholds"], effect["curves"][0]["values"][1:], 1)[0]
    assert slope == pytest.approx(2, abs=0.25)
    unknown = api.get(f"/models/{model['name']}/effects?feature=noice")
    assert unknown.status_code == 422
    assert '"noise"' in unknown.json()["detail"]
