import math

import pytest

from tests.app.servers import fresh_name, train
from tests.app.trainings import STUMPS, TEN_ROWS, endless, every_item, noise

LISTS = [[x, label] for x, label in enumerate(TEN_ROWS["y"])]
CSV = "x0,y\n" + "".join(f"{x},{label}\n" for x, label in LISTS)
OPTIONS = {"target": "y", **STUMPS}
FORM = {"content-type": "application/x-www-form-urlencoded"}


def rounds_of(api, model):
    rounds = every_item(api, f"/models/{model['name']}:{model['version']}/rounds", limit=40)
    return [{name: value for name, value in r.items() if name != "seconds"} for r in rounds]


def stored(api, **body):
    return api.post("/datasets", json=body).raise_for_status().json()["id"]


@pytest.mark.parametrize(
    "request_on",
    [
        lambda api: {"json": OPTIONS | {"rows": [{"x0": x, "y": y} for x, y in LISTS]}},
        lambda api: {"json": OPTIONS | {"columns": ["x0", "y"], "rows": LISTS}},
        lambda api: {"json": TEN_ROWS},
        lambda api: {"data": OPTIONS, "files": {"file": ("ten.csv", CSV.encode())}},
        lambda api: {"params": OPTIONS, "content": CSV, "headers": FORM},
        lambda api: {"json": OPTIONS | {"dataset": stored(api, columns=["x0", "y"], rows=LISTS)}},
    ],
    ids=["records", "table", "arrays", "upload", "file", "stored"],
)
def test_every_form_of_request_gives_the_worked_example(any_api, request_on):
    answer = any_api.post("/train", **request_on(any_api))
    assert answer.status_code == 201, answer.text
    model = answer.json()["model"]
    rounds = rounds_of(any_api, model)

    assert (model["task"], model["classes"], model["n_rows"]) == ("classification", [0, 1], 10)
    assert model["features"] == [{"name": "x0", "type": "numeric"}]
    assert (model["stop_reason"], model["search"]) == ("n_estimators", None)
    assert (model["metrics"]["train"]["accuracy"], model["metrics"]["test"]) == (1, None)
    assert model["params"].items() >= (STUMPS | {"learning_rate": 1, "random_state": 0}).items()
    assert [r["split"]["threshold"] for r in rounds] == [2.5, 8.5, 5.5]
    assert [r["error"] for r in rounds] == pytest.approx([0.3, 0.214286, 0.181818], abs=1e-6)
    assert [r["alpha"] for r in rounds] == pytest.approx([0.847298, 1.299283, 1.504077], abs=1e-6)
    assert [r["train_score"] for r in rounds] == pytest.approx([0.7, 0.7, 1])
    assert [(r["n_leaves"], r["test_score"]) for r in rounds] == [(2, None)] * 3


def test_with_only_a_target_the_card_says_what_was_chosen_and_why(api, penguins):
    answer = api.post("/train", data={"target": "Species"}, files={"file": penguins.read_bytes()})
    model = answer.raise_for_status().json()["model"]
    metrics, search = model["metrics"], model["search"]

    assert model["name"].startswith("species-")
    assert (model["classes"], model["n_rows"]) == (["Adelie", "Chinstrap", "Gentoo"], 344)
    assert (model["calibrated"], model["params"]["test_fraction"]) == (True, 0.2)
    assert len(search["trials"]) > 1
    assert search["reason"]
    assert search["trials"][0]["params"]["algorithm"] == model["params"]["algorithm"]
    assert metrics["test"]["accuracy"] > 0.9
    assert [c["support"] for c in metrics["train"]["per_class"]] == [152, 68, 124]
    assert sum(map(sum, metrics["test"]["confusion_matrix"])) == metrics["test"]["n_rows"]
    assert api.get(f"/models/{model['name']}/metrics").json().items() >= metrics.items()
    assert rounds_of(api, model)[0]["test_score"] > 0.3


def test_a_cards_params_train_the_same_model_again(api):
    data = noise(300) | {"class_weight": {"yes": 3}}
    first = train(api, **data, max_features=0.5)
    again = train(api, **data | first["params"])
    assert first["params"]["class_weight"] == {"yes": 3}
    assert [r["split"] for r in rounds_of(api, again)] == [
        r["split"] for r in rounds_of(api, first)
    ]


def test_a_quantity_gets_its_own_metrics(api):
    rows = [
        {"x": x, "kind": "abc"[x % 3], "y": math.sqrt(x) + 20 * (x % 3 == 1)} for x in range(99)
    ]
    model = train(api, rows=rows, target="y", algorithm="r2", max_depth=3, n_estimators=10)
    split = rounds_of(api, model)[0]["split"]
    assert (model["task"], model["classes"]) == ("regression", None)
    assert set(model["metrics"]["test"]) == {"n_rows", "rmse", "mae", "r2"}
    assert model["metrics"]["test"]["r2"] > 0.9
    assert (split["feature"], split["threshold"]) == ("kind", None)
    assert split["categories"] in (["b"], ["a", "c"])


def test_column_choices_and_weights_reach_the_model(api):
    rows = [[x, x % 2, 9 - x, 3 if x == 9 else 1, y] for x, y in LISTS]
    choices = {"ignore": ["down"], "categorical": ["odd"], "weight": "w"}
    model = train(api, columns=["x", "odd", "down", "w", "y"], rows=rows, **OPTIONS, **choices)
    arrays = train(api, **TEN_ROWS, sample_weight=[row[3] for row in rows])

    assert [tuple(f.values()) for f in model["features"]] == [
        ("x", "numeric"),
        ("odd", "categorical"),
    ]
    assert [column["name"] for column in model["ignored"]] == ["down"]
    assert rounds_of(api, model)[0]["error"] == pytest.approx(3 / 12)
    assert rounds_of(api, arrays)[0]["error"] == pytest.approx(3 / 12)
    assert len(arrays["features"]) == 1


def test_reading_options_apply_to_a_stored_dataset(api):
    rows = [[-200, "gap"], [-200, "gap"], [1, "value"], [2, "value"]]
    dataset = stored(api, columns=["x", "y"], rows=rows)
    model = train(api, dataset=dataset, na_values=[-200], **OPTIONS)
    assert rounds_of(api, model)[0]["split"]["threshold"] is None


def test_a_test_dataset_takes_the_place_of_held_out_rows(any_api):
    flipped = stored(any_api, columns=["x0", "y"], rows=[[x, 1 - y] for x, y in LISTS[:4]])
    model = train(any_api, **TEN_ROWS, test_dataset=flipped)
    assert (model["metrics"]["test"]["n_rows"], model["metrics"]["test"]["accuracy"]) == (4, 0)
    assert model["test_dataset"] == flipped

    unlabelled = stored(any_api, rows=[{"x0": 1}])
    refusal = any_api.post("/train", json=TEN_ROWS | {"test_dataset": unlabelled})
    assert (refusal.status_code, "In test_dataset" in refusal.text) == (422, True)


def test_max_seconds_ends_a_job_with_the_model_so_far(api):
    model = train(api, **endless(max_seconds=0.3))
    assert model["stop_reason"] == "max_seconds"
    assert len(every_item(api, f"/models/{model['name']}/rounds", limit=1000)) == model["n_rounds"]


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"n_estimator": 5}, 422, "Did you mean 'n_estimators'?"),
        ({"n_estimators": True}, 422, "n_estimators"),
        ({"learning_rate": 5}, 422, "at most 2"),
        ({"max_seconds": 0}, 422, "max_seconds"),
        ({"test_fraction": 1}, 422, "test_fraction"),
        ({"task": "regression"}, 422, "cannot do regression"),
        ({"class_weight": {"7": 2}}, 422, "not a class"),
        ({"name": "a:1"}, 422, "letters, digits"),
        ({"y": ["a"] * 10}, 422, "one class"),
        ({"y": None}, 422, "`y`"),
        ({"X": None, "y": None}, 422, "no data"),
        ({"X": None, "y": None, "rows": [{"a": 1, "b": 2}]}, 422, "`target`"),
        ({"sample_weight": [1, 1, 1, -1] + [1] * 6}, 422, "Row 4"),
        ({"X": [[1, 2]] * 9 + [[3]]}, 422, "Row 10"),
        ({"dataset": "0" * 20}, 422, "both rows and a `dataset`"),
        ({"X": None, "y": None, "dataset": "0" * 20, "target": "y"}, 404, "no dataset"),
        ({"test_dataset": "0" * 20}, 404, "no dataset"),
    ],
)
def test_bad_input_is_explained_and_stores_nothing(api, change, status, words):
    before = [api.get(path, params={"limit": 1}).json() for path in ("/jobs", "/datasets")]
    refusal = api.post("/train", json=TEN_ROWS | {"wait": 0} | change)
    assert refusal.status_code == status
    assert words in refusal.json()["detail"]
    assert [api.get(path, params={"limit": 1}).json() for path in ("/jobs", "/datasets")] == before


def test_data_that_cannot_be_learnt_from_is_a_422_and_leaves_only_the_job(any_api):
    name, before = fresh_name(), every_item(any_api, "/datasets")
    xor = {"X": [[0, 0], [0, 1], [1, 0], [1, 1]], "y": [0, 1, 1, 0], "name": name, **STUMPS}
    refusal = any_api.post("/train", json=xor)
    job = any_api.get("/jobs").json()["items"][0]

    assert (refusal.status_code, "depth" in refusal.text) == (422, True)
    assert (job["status"], job["error"]) == ("failed", refusal.json()["detail"])
    assert any_api.get(f"/models/{name}").status_code == 404
    assert every_item(any_api, "/datasets") == before


@pytest.mark.parametrize("options", [{}, {"sampling": "resample", "max_features": 2}])
def test_50_rounds_and_50_more_equal_100_at_once(any_api, options):
    request = (
        noise(200) | {"algorithm": "samme", "max_depth": 2, "class_weight": {"no": 2}} | options
    )
    half, whole = (train(any_api, **request, n_estimators=n) for n in (50, 100))
    answer = any_api.post(f"/models/{half['name']}/continue", json={"rounds": 50})
    further = answer.raise_for_status().json()["model"]

    assert (further["version"], further["continues"]) == (2, f"{half['name']}:1")
    assert (further["n_rounds"], further["dataset"]) == (100, half["dataset"])
    assert rounds_of(any_api, further) == rounds_of(any_api, whole)
    assert (further["metrics"], further["params"]) == (whole["metrics"], whole["params"])


def test_a_model_with_chosen_options_goes_on_from_its_own_trees(api):
    first = train(api, **noise(400))
    answer = api.post(f"/models/{first['name']}/continue", json={"rounds": 5})
    further = answer.raise_for_status().json()["model"]
    trees = [[(r["split"], r["alpha"]) for r in rounds_of(api, m)] for m in (first, further)]
    assert trees[1][:-5] == trees[0]
    assert further["calibrated"] == first["calibrated"]


def test_a_model_that_cannot_be_trained_further_says_why(api):
    perfect = train(api, X=[[0], [1]], y=["a", "b"], **STUMPS)
    orphan = train(api, **TEN_ROWS)
    api.delete(f"/datasets/{orphan['dataset']}").raise_for_status()
    for model, why in [(perfect, "made no error"), (orphan, "dataset was deleted")]:
        refusal = api.post(f"/models/{model['name']}/continue", json={"rounds": 1})
        assert (refusal.status_code, why in refusal.text) == (409, True)
