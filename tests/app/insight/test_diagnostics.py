import numpy as np
import pytest

from tests.app.insight.conftest import FIXED, get, noisy_rows, post, train_noisy
from tests.app.servers import fresh_name, train


def test_the_hardest_rows_are_the_mislabelled_ones_by_their_number_in_the_file(any_api):
    rows = [{"x": x, "y": "low" if x < 100 else "high"} for x in range(200)]
    rows[0]["y"], rows[30]["y"], rows[170]["y"] = None, "high", "low"
    model = train(any_api, rows=rows, target="y", **FIXED | {"max_depth": 1})
    page = get(any_api, model, "hardest", limit=2)
    found = sorted((each["row"], each["values"], each["target"]) for each in page["items"])
    assert found == [(31, [30], "high"), (171, [170], "low")]
    assert all(each["probability"] < 0.5 for each in page["items"])
    rest = get(any_api, model, "hardest", cursor=page["next"], limit=1000)
    assert (len(rest["items"]), rest["next"]) == (197, None)
    assert get(any_api, model, "hardest", cursor=500)["items"] == []


def test_diagnostics_agree_with_the_test_metrics(api, variant):
    found, metrics = get(api, variant, "diagnostics"), variant["metrics"]["test"]
    assert (found["rows"]["kind"], found["rows"]["n_rows"]) == ("test", metrics["n_rows"])
    if variant["classes"] is None:
        residuals, rows = found["residuals"], noisy_rows(120, 0)
        assert residuals["actual"] == [rows[number - 1]["y"] for number in residuals["rows"]]
        errors = np.subtract(residuals["actual"], residuals["predicted"])
        assert np.abs(errors).mean() == pytest.approx(metrics["mae"])
        assert sum(residuals["histogram"]["shares"]) == pytest.approx(1)
        return
    areas = [curves["roc"]["auc"] for curves in found["curves"]]
    assert np.mean(areas) == pytest.approx(metrics["roc_auc"])
    calibration = found["calibration"]
    accuracy = np.average(calibration["observed"], weights=calibration["n_rows"])
    assert accuracy == pytest.approx(metrics["accuracy"])
    assert found["margins"]["share_negative"] == pytest.approx(1 - accuracy)
    on_training_rows = 1 - variant["metrics"]["train"]["accuracy"]
    assert found["training_margins"]["share_negative"] == pytest.approx(on_training_rows)


def test_without_test_rows_the_answer_says_that_it_used_training_rows(api):
    model = train_noisy(api, 3000, 0, test_fraction=0)
    found = get(api, model, "diagnostics")
    assert (found["rows"]["kind"], found["rows"]["n_rows"]) == ("train", 3000)
    assert "has seen them" in found["rows"]["description"]
    residuals = found["residuals"]
    assert len(residuals["rows"]) == 1000
    errors = np.subtract(residuals["actual"], residuals["predicted"])
    # The plotted rows are a fair sample of all.
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(model["metrics"]["train"]["rmse"], rel=0.08)


def test_test_rows_of_one_class_have_margins_but_no_curves(api):
    test = post(api, "/datasets", rows=[row for row in noisy_rows(40, 2, seed=1) if row["y"]])
    found = get(api, train_noisy(api, 60, 2, test_dataset=test["id"]), "diagnostics")
    assert (found["rows"]["n_rows"], found["curves"]) == (test["n_rows"], [])
    assert sum(found["margins"]["shares"]) == pytest.approx(1)


def assert_holds_no_rows(api, model, reason):
    for route in ("hardest", "diagnostics"):
        answer = api.get(f"/models/{model['name']}/{route}")
        assert answer.status_code == 404
        assert reason in answer.json()["detail"]
    detail = get(api, model, "rounds/1")
    assert detail["trace"] is None
    assert reason in detail["no_trace_reason"]
    assert detail["tree"]["root"]["split"]["feature"] == "a"
    assert get(api, model, "effects")["features"][0]["feature"] == "a"


def test_rows_go_with_their_dataset_and_the_rest_stays(any_api):
    model = train_noisy(any_api, 60, 2, baselines=True)
    assert get(any_api, model, "rounds/1")["trace"]
    assert any_api.delete(f"/datasets/{model['dataset']}").is_success
    assert_holds_no_rows(any_api, model, "deleted")
    assert len(get(any_api, model, "baselines")["items"]) == 4


def test_test_rows_go_with_the_test_dataset(api):
    rows = noisy_rows(40, 0, seed=1)
    test = post(api, "/datasets", rows=rows)
    model = train_noisy(api, 60, 0, test_dataset=test["id"], baselines=True)
    assert get(api, model, "diagnostics")["residuals"]["actual"] == [row["y"] for row in rows]
    assert {item["metrics"]["n_rows"] for item in get(api, model, "baselines")["items"]} == {40}
    assert api.delete(f"/datasets/{test['id']}").is_success
    assert_holds_no_rows(api, model, "deleted")


def test_an_imported_model_has_no_rows(api):
    file = api.get(f"/models/{train_noisy(api, 60, 2)['name']}/export").content
    imported = api.post("/models/import", params={"name": fresh_name()}, content=file).json()
    assert_holds_no_rows(api, imported, "imported")
