import math
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.app.insight.conftest import get, noisy_rows, train_noisy
from tests.app.insight.test_worked_examples import column
from tests.app.servers import train


def worked_out(arithmetic):
    python = arithmetic.translate({ord("−"): "-", ord("×"): "*", ord("½"): "0.5", ord("²"): "**2"})
    return eval(python, {"ln": math.log})


def test_the_formula_gives_alpha_and_the_wrong_rows_give_the_error(api, variant):
    algorithm = variant["params"]["algorithm"]
    detail = get(api, variant, "rounds/2")
    trace, wrong = detail["trace"], np.array(column(detail["trace"], "wrong"))
    if algorithm in ("real", "gentle", "logit"):
        assert trace["alpha_formula"].startswith("α = 0.5, the learning rate")
    else:
        _, arithmetic, result = trace["alpha_formula"].split(" = ")
        assert [worked_out(arithmetic), float(result)] == pytest.approx([detail["alpha"]] * 2, 1e-3)
    if algorithm == "textbook":
        assert wrong.mean() == pytest.approx(trace["total_error"])
    elif algorithm != "r2":
        weights = column(trace, "weight_before")
        assert np.average(wrong, weights=weights) == pytest.approx(trace["total_error"])


def test_the_weights_move_as_the_rule_says(api, variant):
    algorithm, n_classes = variant["params"]["algorithm"], len(variant["classes"] or ())
    detail = get(api, variant, "rounds/1")
    trace, alpha = detail["trace"], detail["alpha"]
    wrong, target, output = (
        np.array(column(trace, name)) for name in ("wrong", "target", "output")
    )
    factors = np.divide(column(trace, "weight_after"), column(trace, "weight_before"))
    stated = [float(n) for n in re.findall(r"(?:= |× )(\d[\d.]*\d|\d)", trace["weight_rule"])]
    if algorithm == "textbook":
        assert_allclose(factors, np.where(wrong, *stated), rtol=1e-3)
    elif algorithm == "samme":
        assert_allclose(factors, np.where(wrong, *stated, 1), rtol=1e-3)
    elif algorithm == "rt":
        assert_allclose(factors, np.where(wrong, 1, *stated), rtol=1e-3)
    elif algorithm == "r2":
        loss = np.abs(target - output) / np.abs(target - output).max()
        assert_allclose(factors, stated[0] ** (1 - loss), rtol=1e-3)
    elif algorithm == "gentle":
        sign = np.where(target == (1 if n_classes == 2 else 0), 1, -1)
        assert_allclose(factors, np.exp(-alpha * sign * output), rtol=1e-6)
    else:
        assert factors[wrong].min() > factors[~wrong].min()
    assert sum(column(trace, "weight_normalised")) == pytest.approx(1)


def test_a_trace_speaks_of_the_rows_of_the_file(api):
    rows = noisy_rows(30, 2)
    rows[0]["y"] = rows[7]["y"] = rows[3]["a"] = None
    model = train(api, rows=rows, target="y", algorithm="samme", max_depth=1, n_estimators=3)
    trace = get(api, model, "rounds/2")["trace"]
    assert column(trace, "row") == [n for n in range(1, 31) if n not in (1, 8)]
    for traced in trace["rows"]:
        assert [*traced["values"], traced["target"]] == list(rows[traced["row"] - 1].values())
    assert min(trace["stumps"], key=lambda stump: stump["impurity"])["chosen"]
    earlier = column(get(api, model, "rounds/1")["trace"], "weight_normalised")
    assert_allclose(column(trace, "weight_before"), earlier)


def test_a_round_with_a_tree_for_each_class_shows_the_one_asked_for(api):
    model = train_noisy(api, 60, 3, algorithm="gentle", n_estimators=2)
    details = [get(api, model, "rounds/2", tree=tree) for tree in (1, 2, 3)]
    assert [(d["n_trees"], d["tree"]["for_class"]) for d in details] == [(3, 0), (3, 1), (3, 2)]
    for detail in details:
        rows, label = detail["trace"]["rows"], detail["tree"]["for_class"]
        assert np.mean([row["output"] for row in rows if row["target"] == label]) > 0


def test_a_long_textbook_trace_comes_in_pages(api):
    model = train_noisy(api, 1500, 2, algorithm="textbook")
    first = get(api, model, "rounds/1")["trace"]
    rest = get(api, model, "rounds/1", cursor=first["next"])["trace"]
    assert (column(first, "row") + column(rest, "row"), rest["next"]) == ([*range(1, 1501)], None)
    drawn = [draw["row"] for draw in first["draws"] + rest["draws"]]
    assert drawn == get(api, model, "rounds/2")["trace"]["fitted_rows"]


def test_traces_end_at_their_size_limit(api):
    long = train_noisy(api, 1000, 2, n_estimators=101)
    assert get(api, long, "rounds/100")["trace"]
    assert "rounds 1 to 100" in get(api, long, "rounds/101")["no_trace_reason"]


def test_a_large_table_has_trees_but_no_trace(api):
    detail = get(api, train_noisy(api, 20_000, 2, n_estimators=2), "rounds/2")
    assert detail["tree"]["root"]["split"] == detail["split"]
    assert detail["trace"] is None
    assert "too large" in detail["no_trace_reason"]


@pytest.mark.parametrize(
    ("route", "says"),
    [
        ("rounds/0", "rounds 1 to 12"),
        ("rounds/13/tree", "rounds 1 to 12"),
        (f"rounds/{10**30}", "rounds 1 to 12"),
        ("rounds/1?tree=2", "has 1 tree"),
        (f"rounds/1/tree?node={10**30}", "nodes 0 to"),
    ],
)
def test_what_does_not_exist_is_a_404_that_says_what_does(api, penguin_model, route, says):
    answer = api.get(f"/models/{penguin_model['name']}/{route}")
    assert answer.status_code == 404
    assert says in answer.json()["detail"]
