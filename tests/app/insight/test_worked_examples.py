"""The examples of docs/tutorial.md."""

import pytest
from pytest import approx  # noqa: PT013

from tests.app.insight.conftest import get, post
from tests.app.servers import train

STUDENTS = {
    "columns": ["studied", "slept", "passed"],
    "rows": [[1, 6, "no"], [2, 7, "yes"], [3, 7, "no"], [4, 8, "no"], [5, 6, "yes"]],
    "target": "passed",
}
STUDENT_DRAWS = [[0.46, 0.1, 0.55, 0.9, 0.7], [0.15, 0.3, 0.5, 0.8, 0.95]]
CLIMBERS = {
    "likes goats": [0, 1, 0, 0, 0, 1, 1, 1, 0, 1],
    "age": [23, 31, 35, 35, 42, 43, 45, 46, 46, 51],
    "likes height": [0, 1, 1, 0, 0, 1, 0, 1, 1, 1],
    "meters": [200, 700, 600, 300, 200, 700, 300, 700, 600, 700],
}


def column(trace, name):
    return [row[name] for row in trace["rows"]]


def climbers(*columns):
    rows = list(zip(*(CLIMBERS[name] for name in columns), strict=True))
    return {"columns": columns, "rows": rows, "target": "meters", "task": "regression"}


@pytest.fixture(scope="module")
def students(api):
    options = {"n_estimators": 3, "max_depth": 1, "aggregate": "majority"}
    return train(api, **STUDENTS, algorithm="textbook", draws=STUDENT_DRAWS, **options)


def test_five_rows_with_one_wrong(api, students):
    trace = get(api, students, "rounds/1")["trace"]
    assert [(s["condition"], s["impurity"], s["chosen"]) for s in trace["stumps"]] == [
        ("studied ≤ 4.5", approx(0.3), True),
        ("slept ≤ 7.5", approx(0.4), False),
    ]
    assert (trace["fitted_rows"], trace["wrong_rows"]) == ([1, 2, 3, 4, 5], [2])
    assert (trace["total_error"], trace["alpha"]) == approx((0.2, 0.693), abs=5e-4)
    assert trace["alpha_formula"] == "α = ½ × ln((1 − 0.2) / 0.2) = 0.6931"
    assert trace["weight_rule"] == "Wrong rows × e^α = 2; right rows × e^−α = 0.5."
    assert column(trace, "weight_before") == approx([0.2] * 5)
    assert column(trace, "weight_after") == approx([0.1, 0.4, 0.1, 0.1, 0.1])
    assert trace["weight_sum"] == approx(0.8)
    assert column(trace, "weight_normalised") == approx([0.125, 0.5, 0.125, 0.125, 0.125])
    assert [end for _, end in column(trace, "bucket")] == approx([0.125, 0.625, 0.75, 0.875, 1])
    assert trace["draws"][0] == {"number": 0.46, "position": 1, "row": 2}


def test_the_draws_of_one_round_make_the_table_of_the_next(api, students):
    first, second, third = (get(api, students, f"rounds/{k}")["trace"] for k in (1, 2, 3))
    assert [draw["row"] for draw in first["draws"]] == column(second, "row") == [2, 1, 2, 5, 3]
    assert column(second, "values") == [[2, 7], [1, 6], [2, 7], [5, 6], [3, 7]]
    assert column(second, "weight_before") == approx([0.5, 0.125, 0.5, 0.125, 0.125])
    assert [draw["row"] for draw in second["draws"]] == third["fitted_rows"]
    assert third["draws"] is None


def test_two_votes_of_three_win(api, students):
    paths = post(api, f"/models/{students['name']}/paths", row={"studied": 5, "slept": 6})
    assert [item["trees"][0]["vote"] for item in paths["items"]] == ["yes", "yes", "no"]
    assert paths["prediction"] == "yes"
    assert students["metrics"]["train"]["accuracy"] == 1


def test_ten_climbers_by_the_textbook(api):
    table, picks = climbers(*CLIMBERS), [3, 6, 3, 3, 4, 4, 5, 0, 1, 3]
    model = train(api, **table, algorithm="textbook", max_depth=3, n_estimators=2, draws=[picks])
    first, second = (get(api, model, f"rounds/{k}")["trace"] for k in (1, 2))

    assert first["wrong_rows"] == [4, 5]
    assert column(first, "output")[3:5] == [250, 250]
    assert (first["total_error"], first["alpha"]) == approx((0.2, 0.693), abs=5e-4)
    assert column(first, "weight_after")[2:4] == approx([0.05, 0.2])
    assert column(first, "weight_normalised")[2:4] == approx([0.0625, 0.25])
    assert [(draw["number"], draw["position"]) for draw in first["draws"]] == [
        (None, pick) for pick in picks
    ]

    assert second["fitted_rows"] == [pick + 1 for pick in picks]
    assert [row["output"] for row in second["rows"] if row["wrong"]] == approx([700 / 3] * 3)
    assert (second["total_error"], second["alpha"]) == approx((0.3, 0.424), abs=5e-4)
    light = [row for row in second["rows"] if row["weight_before"] == approx(0.0625)]
    assert {round(row["weight_after"], 3) for row in light} == {0.041, 0.095}


def test_ten_climbers_by_r2(api):
    table = climbers("age", "likes goats", "likes height", "meters")
    draws = [
        [7, 1, 7, 5, 4, 0, 4, 3, 1, 6],
        [9, 8, 2, 1, 1, 2, 4, 3, 2, 6],
        [0, 9, 0, 0, 2, 0, 9, 0, 7, 3],
    ]
    model = train(api, **table, algorithm="r2", max_depth=3, n_estimators=3, draws=draws)
    rounds = [get(api, model, f"rounds/{k}") for k in (1, 2, 3)]
    assert [each["error"] for each in rounds] == approx([0.3, 0.111322, 0.177680], abs=1e-6)
    assert [each["alpha"] for each in rounds] == approx([0.847298, 2.077311, 1.532144], abs=1e-6)
    assert [[row - 1 for row in each["trace"]["fitted_rows"]] for each in rounds] == draws
    assert [draw["position"] for draw in rounds[0]["trace"]["draws"]] == draws[1]
    stages = [
        post(api, f"/models/{model['name']}/paths", row=row[:3])["stages"]["predictions"]
        for row in table["rows"]
    ]
    assert list(zip(*stages, strict=True)) == [
        approx((250, 700, 700, 250, 200, 700, 300, 700, 700, 700)),
        approx((300, 700, 600, 300, 200, 700, 300, 700, 600, 700)),
        approx((250, 700, 600, 300, 200, 700, 300, 700, 700, 700)),
    ]
    assert model["metrics"]["train"]["r2"] == approx(0.9716, abs=5e-5)
