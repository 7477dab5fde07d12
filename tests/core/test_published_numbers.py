import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from sklearn.datasets import make_hastie_10_2

from stumpwise.core.scoring.predictor import Predictor
from tests.core.tables import boost, predictions, table
from tests.datasets import public_dataset

AGE = [23, 31, 35, 35, 42, 43, 45, 46, 46, 51]
GOATS = [0, 1, 0, 0, 0, 1, 1, 1, 0, 1]
HEIGHT = [0, 1, 1, 0, 0, 1, 0, 1, 1, 1]
METERS = [200, 700, 600, 300, 200, 700, 300, 700, 600, 700]


def test_samme_on_two_classes():
    fitted = boost(table(range(10), [1, 1, 1, 0, 0, 0, 1, 1, 1, 0]), "samme", 1, 3)
    forest = fitted.model.forest
    assert forest.threshold[forest.tree_start[:-1]].tolist() == [2.5, 8.5, 5.5]
    assert fitted.errors == approx([0.3, 0.214286, 0.181818], abs=1e-6)
    assert fitted.alphas == approx([0.847298, 1.299283, 1.504077], abs=1e-6)


def test_samme_on_three_classes():
    data = table(range(7), [0, 0, 0, 1, 1, 2, 2])
    fitted = boost(data, "samme", 1, 3)
    assert fitted.errors == approx([0.285714, 0.133333, 0.076923], abs=1e-6)
    assert fitted.alphas == approx([1.609438, 2.564949, 3.178054], abs=1e-6)
    assert boost(data, "samme", 1, 1, learning_rate=0.5).alphas == approx([0.804719], abs=1e-6)


def test_textbook_on_five_rows():
    data = table([0, 0, 0, 1, 1], [0, 1, 0, 1, 1])
    fitted = boost(data, "textbook", 1, 2, trace=True, draws=[[0.46, 0.1, 0.7, 0.8, 0.9]])
    first, second = fitted.traces
    assert (fitted.errors[0], fitted.alphas[0]) == approx((0.2, 0.693), abs=1e-3)
    assert first.wrong.tolist() == [False, True, False, False, False]
    assert first.stump_impurity == approx([3 / 5 * 4 / 9])
    assert first.weights_after == approx([0.1, 0.4, 0.1, 0.1, 0.1])
    assert first.weights_normalised == approx([0.125, 0.5, 0.125, 0.125, 0.125])
    assert first.buckets == approx([0.125, 0.625, 0.75, 0.875, 1])
    assert second.rows.tolist() == second.picks.tolist() == [1, 0, 2, 3, 4]


def test_a_majority_ignores_the_rounds_weights():
    data = table(range(10), [1, 1, 1, 0, 0, 0, 1, 1, 1, 0])
    predictor = Predictor(boost(data, "samme", 1, 3, aggregate="majority").model)
    votes = np.diff(predictor.staged_scores(data.X[:1])[0, :, 0], prepend=0)
    assert votes.tolist() == [1, 1, -1]
    assert predictor.predict(data.X[:1]).tolist() == [1]


def test_textbook_on_the_climbers():
    data = table(np.c_[GOATS, AGE, HEIGHT], METERS, quantity=True)
    fitted = boost(data, "textbook", 3, 2, trace=True, draws=[[3, 6, 3, 3, 4, 4, 5, 0, 1, 3]])
    first, second = fitted.traces
    assert fitted.options.margin == 0
    assert fitted.errors == approx([0.2, 0.3])
    assert fitted.alphas == approx([0.693, 0.424], abs=1e-3)
    assert first.outputs[first.wrong] == approx([250, 250])
    assert np.flatnonzero(first.wrong).tolist() == [3, 4]
    assert first.weights_after[2:4] == approx([0.05, 0.2])
    assert first.weights_normalised[2:4] == approx([0.0625, 0.25])
    assert second.outputs[second.wrong] == approx([233.33] * 3, abs=0.01)
    light = np.isclose(second.weights_before, 0.0625)
    assert set(second.weights_after[light].round(3)) == {0.041, 0.095}


def test_textbook_weighs_outputs_by_alpha():
    """Under α of 0.693, 0.424 and 1.099, outputs of 300, 233.33 and 300 give 287.3."""
    data = table(np.c_[GOATS, AGE, HEIGHT], METERS, quantity=True)
    tables = [[3, 6, 3, 3, 4, 4, 5, 0, 1, 3], [1, 0, 2, 3, 9, 6, 8, 7, 6, 8]]
    model = boost(data, "textbook", 3, 3, draws=tables).model
    one_in_ten = boost(table([0] * 5 + [1] * 5, [0] * 4 + [1] * 6), "textbook", 1, 1).alphas[0]
    assert one_in_ten == approx(1.099, abs=1e-3)
    model.round_weight[2] = one_in_ten
    for tree, output in enumerate([300, 233.33, 300]):
        model.forest.value[model.forest.nodes(tree)] = output
    assert Predictor(model).predict(data.X[:1]) == approx([287.3], abs=0.05)


def test_r2_on_the_climbers():
    data = table(np.c_[AGE, GOATS, HEIGHT], METERS, quantity=True)
    bootstraps = [
        [7, 1, 7, 5, 4, 0, 4, 3, 1, 6],
        [9, 8, 2, 1, 1, 2, 4, 3, 2, 6],
        [0, 9, 0, 0, 2, 0, 9, 0, 7, 3],
    ]
    fitted = boost(data, "r2", 3, 3, draws=bootstraps)
    predictor = Predictor(fitted.model)
    assert fitted.errors == approx([0.3, 0.111322, 0.177680], abs=1e-6)
    assert fitted.alphas == approx([0.847298, 2.077311, 1.532144], abs=1e-6)
    assert predictor.staged_scores(data.X)[:, :, 0].T.round(9).tolist() == [
        [250, 700, 700, 250, 200, 700, 300, 700, 700, 700],
        [300, 700, 600, 300, 200, 700, 300, 700, 600, 700],
        [250, 700, 600, 300, 200, 700, 300, 700, 700, 700],
    ]
    assert predictor.measure(data).r2 == approx(0.9716, abs=1e-4)


@pytest.mark.parametrize(
    ("algorithm", "n_rounds", "low", "high"),
    [
        ("samme", 1, 0.44, 0.48),
        ("samme", 400, 0.101, 0.120),
        ("real", 400, 0.050, 0.063),
        ("gentle", 400, 0.050, 0.063),
        ("logit", 400, 0.050, 0.063),
    ],
)
def test_elements_of_statistical_learning_example_10_2(algorithm, n_rounds, low, high):
    errors = []
    for seed in range(10):
        X, y = make_hastie_10_2(12_000, random_state=seed)
        fitted = boost(table(X[:2000], y[:2000] > 0), algorithm, 1, n_rounds)
        errors.append(np.mean(predictions(fitted, X[2000:]) != (y[2000:] > 0)))
    assert low <= np.mean(errors) <= high
    assert max(errors) <= high + 0.005


def test_letter_reaches_the_errors_of_schapire_and_others():
    frame = pd.read_csv(public_dataset("letter")[0])
    data = table(frame.drop(columns="lettr"), pd.factorize(frame["lettr"], sort=True)[0])
    train, test = data.take(np.arange(16_000)), data.take(np.arange(16_000, 20_000))
    fitted = boost(train, "samme", 64, 100, criterion="entropy", min_samples_leaf=2)
    errors = Predictor(fitted.model).staged_losses(test)
    assert errors[4] <= 0.084
    assert errors[99] <= 0.033
