from dataclasses import replace

import numpy as np
import pytest

from stumpwise.core.errors import DataError, OptionError
from stumpwise.core.fitting import fit
from stumpwise.core.model import LEAF
from stumpwise.core.options import Options
from stumpwise.core.scoring.predictor import Predictor
from tests.core.tables import VARIANTS, assert_same_model, boost, predictions, random_table, table

A = table(range(6), [0, 0, 1, 0, 1, 1])
B = table(range(7), [0, 0, 0, 1, 1, 2, 2])
XOR = table([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
CLASSIFIERS = ["samme", "real", "gentle", "logit"]


def varied(n_rows, n_classes):
    return random_table(1, n_rows, n_classes, n_features=9, levels=200, gaps=0.1, categorical=[2])


@pytest.mark.parametrize(("algorithm", "n_classes"), VARIANTS)
@pytest.mark.parametrize(
    "options", [{}, {"sampling": "resample", "max_features": 0.4, "min_samples_leaf": 3}]
)
def test_threads_never_change_the_model(algorithm, n_classes, options):
    data = varied(5000, n_classes)
    one, *others = (boost(data, algorithm, 7, 4, n_threads=n, **options) for n in (1, 2, 3))
    for other in others:
        assert_same_model(one.model, other.model)
        np.testing.assert_array_equal(one.hardness, other.hardness)


@pytest.mark.parametrize(("algorithm", "n_classes"), VARIANTS)
def test_more_rounds_and_traces_leave_the_first_rounds_as_they_were(algorithm, n_classes):
    data = varied(300, n_classes)
    short, long = boost(data, algorithm, 3, 3), boost(data, algorithm, 3, 20, trace=True)
    assert_same_model(short.model, long.model.first(3))
    assert len(long.traces) == len(long.model.forest)
    assert_same_model(long.model, fit(data, long.options).model)


@pytest.mark.parametrize("sampling", ["reweight", "resample", "undersample"])
def test_the_model_routes_every_row_as_training_did(sampling):
    """Quantile bins, gaps, rare categories and rows outside the sample included."""
    data = random_table(2, 1000, 3, levels=250, gaps=0.1, categorical=[0])
    data.X[:, 1:] += np.random.default_rng(0).random((1000, 4))
    fitted = boost(data, "samme", 6, 10, trace=True, sampling=sampling, min_category_rows=3)
    votes = fitted.model.forest.column[Predictor(fitted.model).leaves(data.X)]
    assert len(fitted.traces) == 10
    for number, trace in enumerate(fitted.traces):
        np.testing.assert_array_equal(votes[:, number], trace.outputs)
        assert trace.weights_before[trace.wrong].sum() == pytest.approx(fitted.errors[number])


@pytest.mark.parametrize("algorithm", CLASSIFIERS)
def test_the_largest_learning_rate_stays_finite(algorithm):
    fitted = boost(A, algorithm, 1, 5000, learning_rate=2.0)
    forest = fitted.model.forest
    probabilities = Predictor(fitted.model).probabilities(A.X)
    for array in (fitted.errors, fitted.alphas, fitted.hardness, forest.value, forest.gain):
        assert np.isfinite(array).all()
    assert probabilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("algorithm", ["r2", "rt", "textbook", None])
def test_a_constant_quantity_is_predicted_exactly(algorithm):
    fitted = fit(table(range(10), [0.1] * 10, quantity=True), Options(algorithm=algorithm))
    assert predictions(fitted, [0, 99]) == pytest.approx([0.1, 0.1], rel=1e-15)
    assert fitted.stop_reason == "perfect_fit"


@pytest.mark.parametrize("algorithm", [*CLASSIFIERS, "textbook"])
def test_xor_needs_depth(algorithm):
    with pytest.raises(DataError, match=r"chance.*max_depth above 1"):
        boost(XOR, algorithm, 1, 10)
    assert predictions(boost(XOR, algorithm, 2, 10), XOR.X).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("aggregate", ["weighted", "majority"])
def test_a_later_perfect_round_is_not_outvoted(aggregate):
    data = table(range(6), [0, 1, 0, 0, 0, 1])
    fitted = boost(data, "samme", 2, 50, aggregate=aggregate)
    assert fitted.stop_reason == "perfect_fit"
    assert fitted.model.round_weight[-1] > fitted.model.round_weight[:-1].sum() > 0
    assert predictions(fitted, data.X).tolist() == data.y.tolist()


@pytest.mark.parametrize("algorithm", [*CLASSIFIERS, "textbook", None])
@pytest.mark.parametrize(
    "x",
    [
        [0, 1, 2, 3],
        [0, 1, np.nan, np.nan],
        [16777216, 16777216, 16777217, 16777217],
        [1, 1, np.nextafter(1, 2), np.nextafter(1, 2)],
        [-1.7e308, 1e308, 1.7e308, np.inf],
    ],
)
def test_one_clean_cut_takes_one_finite_round(algorithm, x):
    fitted = fit(table(x, [0, 0, 1, 1]), Options(algorithm=algorithm))
    assert (fitted.model.n_rounds, fitted.stop_reason) == (1, "perfect_fit")
    assert np.isfinite(fitted.alphas).all()
    assert predictions(fitted, x).tolist() == [0, 0, 1, 1]


def test_unseen_gaps_and_categories_take_the_heavier_side():
    for y in ([0, 1, 1], [1, 1, 0]):
        for categorical in ([], [0]):
            fitted = boost(table([0, 1, 2], y, categorical=categorical), "samme", 1, 1)
            assert predictions(fitted, [np.nan, 77][: 1 + len(categorical)]).all()


def test_a_threshold_lies_midway_between_the_values_in_its_node():
    X = [[0, 0], [0, 10], [1, 4], [1, 9], [1, 4], [1, 1]]
    forest = boost(table(X, [0, 1, 2, 2, 2, 2]), "samme", 2, 1).model.forest
    assert forest.threshold[forest.feature != LEAF].tolist() == [0.5, 5]


def test_ties_go_to_the_lowest_feature_and_threshold():
    forest = boost(table(np.c_[0:4, 0:4], [0, 1, 1, 0]), "samme", 1, 1).model.forest
    assert (forest.feature[0], forest.threshold[0]) == (0, 0.5)


def test_a_rare_value_of_a_tall_table_is_split_off_exactly():
    x = np.zeros(200_000)
    x[[7, 100_007]] = 1, 2
    assert predictions(boost(table(x, x == 2), "samme", 1, 1), [1, 2]).tolist() == [0, 1]


def test_a_frequent_value_leaves_the_other_bins_to_the_rest():
    x = np.r_[np.linspace(0, 1, 1000), np.full(50_000, 2.0)]
    forest = boost(table(x, x < 0.3), "samme", 1, 1).model.forest
    assert forest.threshold[0] == pytest.approx(0.3, abs=0.005)


def test_a_tree_grows_to_depth_twenty_with_leaves_of_the_least_size():
    data = random_table(0, 3000, 2, levels=100)
    data = replace(data, y=np.random.default_rng(0).permutation(data.y))
    forest = boost(data, "samme", 20, 1, min_samples_leaf=4).model.forest
    depth = np.zeros(len(forest.feature), dtype=int)
    for node in np.flatnonzero(forest.feature != LEAF):
        depth[forest.left[node] : forest.left[node] + 2] = depth[node] + 1
    assert (depth.max(), forest.cover.min()) == (20, 4)


@pytest.mark.parametrize("options", [{}, {"algorithm": "r2", "max_depth": 3, "n_estimators": 9}])
def test_a_row_of_weight_zero_is_as_if_absent(options):
    weighted = table(range(10), [*range(9), 1e6], quantity=True, weight=[1] * 9 + [0])
    without = table(range(9), range(9), quantity=True)
    fitted = fit(weighted, Options(**options))
    assert_same_model(fitted.model, fit(without, Options(**options)).model)
    assert fitted.hardness[9] == 0


@pytest.mark.parametrize("algorithm", [*CLASSIFIERS, "textbook"])
@pytest.mark.parametrize("n_rounds", [1, 2, 7, 300])
def test_the_prediction_is_the_most_probable_class(algorithm, n_rounds):
    predictor = Predictor(boost(B, algorithm, 1, n_rounds).model)
    probabilities = predictor.probabilities(B.X)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert predictor.predict(B.X).tolist() == predictor.scores(B.X).argmax(axis=1).tolist()
    assert predictor.predict(B.X).tolist() == probabilities.argmax(axis=1).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_undersampling_learns_a_narrow_band(seed):
    x = np.arange(200)
    data = table(x, (x >= 90) & (x < 100))
    fitted = boost(data, "samme", 1, 50, sampling="undersample", random_state=seed, trace=True)
    assert predictions(fitted, x).tolist() == data.y.tolist()
    assert np.bincount(data.y[fitted.traces[5].fitted_rows]).tolist() == [10, 10]


def test_resampling_picks_rows_in_proportion_to_their_weights():
    data = replace(random_table(0, 900, 2), weight=np.tile([1.0, 2.0, 7.0], 300))
    trace = boost(data, "samme", 1, 1, sampling="resample", trace=True).traces[0]
    assert np.bincount(trace.picks % 3) / 900 == pytest.approx([0.1, 0.2, 0.7], abs=0.04)
    assert trace.picks.tolist() == trace.weights_before.cumsum().searchsorted(trace.draws).tolist()


def test_class_weights_are_row_weights():
    data = random_table(0, 200, 3)
    by_class = boost(data, "samme", 2, 9, class_weight={1: 4.0})
    by_row = boost(replace(data, weight=np.where(data.y == 1, 4.0, 1.0)), "samme", 2, 9)
    assert_same_model(by_class.model, by_row.model)
    skewed = data.take(np.flatnonzero((data.y > 0) | (np.arange(200) < 30)))
    first = boost(skewed, "samme", 1, 1, class_weight="balanced", trace=True).traces[0]
    assert np.bincount(skewed.y, first.weights_before) == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_unit_of_a_quantity_does_not_matter(scale):
    data = random_table(0, 500, 0)
    scaled = predictions(boost(replace(data, y=data.y * scale), "r2", 3, 5), data.X)
    assert scaled / scale == pytest.approx(predictions(boost(data, "r2", 3, 5), data.X))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (A, {"learning_rate": 5.0}, "above 0 and at most 2"),
        (A, {"algorithm": "r2"}, "cannot do classification"),
        (A, {"algorithm": "logit", "criterion": "entropy"}, "criterion=entropy does not apply"),
        (A, {"algorithm": "real", "aggregate": "majority"}, "Use weighted"),
        (A, {"margin": 1.0}, "only to algorithm=textbook"),
        (A, {"algorithm": "samme", "draws": [[0.5] * 6]}, "sampling=resample"),
        (A, {"algorithm": "textbook", "draws": [[0.5]]}, "has 1 entries. It needs 6"),
        (A, {"algorithm": "textbook", "draws": [[0, 1, 2, 3, 4, 6]]}, "positions from 0 to 5"),
        (replace(A, weight=np.arange(1.0, 7)), {"algorithm": "textbook"}, "takes no weights"),
        (table(range(3), [1, 1, 1]), {}, "only one class"),
        (table(range(2), [1, 1e200], quantity=True), {}, "row 2"),
        (
            random_table(0, 40, 0),
            {"algorithm": "textbook", "margin": 0.0, "max_depth": 1},
            "max_depth above 1, or a wider margin",
        ),
    ],
)
def test_what_makes_no_sense_is_refused_with_the_reason(data, options, message):
    with pytest.raises((DataError, OptionError), match=message):
        fit(data, Options(**options))


def test_a_negative_weight_is_refused_by_row():
    with pytest.raises(DataError, match="Row 4 has the weight -1"):
        table(range(4), [0, 0, 1, 1], weight=[1, 1, 1, -1])
