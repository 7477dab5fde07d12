import time
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_wine

from stumpwise.core.baselines import baselines
from stumpwise.core.errors import DataError, OptionError
from stumpwise.core.fitting import fit
from stumpwise.core.options import Options
from stumpwise.core.scoring.predictor import Predictor
from stumpwise.core.training import train
from stumpwise.core.tuning.copies import originals
from stumpwise.core.tuning.splits import folds, held_out
from tests.core.tables import VARIANTS, assert_same_model, boost, random_table, table

EXACT = Options(algorithm="samme", max_depth=2, n_estimators=20)


@pytest.fixture(scope="module")
def digits():
    return table(*load_digits(return_X_y=True))


@pytest.fixture(scope="module")
def digits_training(digits):
    return train(digits, Options())


def test_defaults_read_handwritten_digits(digits_training):
    assert digits_training.test_metrics.accuracy >= 0.96


def test_defaults_are_as_sure_as_they_are_right(digits_training):
    assert digits_training.fit.model.calibrated
    confidence = digits_training.test_outputs.max(axis=1).mean()
    assert confidence == pytest.approx(digits_training.test_metrics.accuracy, abs=0.02)


def test_the_search_says_what_it_tried_and_why_the_winner_won(digits_training):
    search, options = digits_training.fit.search, digits_training.fit.options
    losses = [trial.loss for trial in search.trials]
    assert len(losses) > 2
    assert losses == sorted(losses)
    assert search.trials[0].options == options
    assert f"{options.algorithm} at depth {options.max_depth}" in search.reason
    assert digits_training.fit.stop_reason == "best_validation"


def test_without_validation_rows_probabilities_are_tempered(digits):
    training = train(digits, Options(algorithm="samme", max_depth=8, n_estimators=100))
    p, y = training.test_outputs, digits.y[training.test_rows]
    assert not training.fit.model.calibrated
    assert p.max(axis=1)[p.argmax(axis=1) != y].max() < 0.99
    assert training.test_metrics.log_loss < 0.2


def test_exact_options_get_no_search_unless_calibration_is_asked_for():
    data = random_table(0, 400, 2)
    plain, calibrated = fit(data, EXACT), fit(data, replace(EXACT, calibrate=True))
    used = plain.options
    assert (used.learning_rate, used.max_features, used.min_samples_leaf) == (1, 1, 1)
    assert (plain.search, plain.model.n_rounds, plain.stop_reason) == (None, 20, "n_estimators")
    assert (plain.model.calibrated, calibrated.model.calibrated) == (False, True)
    assert_same_model(plain.model, calibrated.model)


@pytest.mark.parametrize(("algorithm", "n_classes"), VARIANTS)
def test_the_search_keeps_what_was_given_and_ignores_threads(algorithm, n_classes):
    data = random_table(0, 120, n_classes, gaps=0.1, categorical=[1])
    options = Options(algorithm=algorithm, min_samples_leaf=2)
    one, two = (fit(data, options, n_threads=n) for n in (1, 2))
    assert {(t.options.algorithm, t.options.min_samples_leaf) for t in one.search.trials} == {
        (algorithm, 2)
    }
    assert_same_model(one.model, two.model)
    assert_same_model(one.model, fit(data, one.options).model)


def test_the_test_rows_take_no_part_in_any_choice():
    data = random_table(0, 300, 2)
    first = train(data, Options())
    X = data.X.copy()
    X[first.test_rows] = np.random.default_rng(0).normal(size=(len(first.test_rows), 5))
    second = train(replace(data, X=X), Options())
    assert second.fit.search == first.fit.search
    assert second.test_metrics.accuracy < first.test_metrics.accuracy - 0.15


def test_random_labels_are_reported_as_chance():
    random = np.random.default_rng(0)
    tables = [table(random.normal(size=(400, 6)), random.integers(2, size=400)) for _ in range(6)]
    accuracies = [train(data, Options()).test_metrics.accuracy for data in tables]
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.05)


def test_the_served_model_is_fitted_on_every_row_and_the_twin_without_the_test_rows():
    data = random_table(0, 200, 3)
    training = train(data, EXACT)
    twin = fit(data.take(np.setdiff1d(np.arange(200), training.test_rows)), EXACT).model
    assert_same_model(training.fit.model, fit(data, EXACT).model)
    assert training.test_metrics == Predictor(twin).measure(data.take(training.test_rows))
    assert training.test_curve[-1] == pytest.approx(training.test_metrics.accuracy)
    assert training.train_curve[-1] == pytest.approx(training.train_metrics.accuracy)
    assert train(data.take(np.arange(49)), EXACT).test_metrics is None


def test_test_rows_of_the_callers_own_measure_the_model_itself():
    data, test = random_table(0, 300, 2).take(np.arange(200)), random_table(0, 300, 2)
    training = train(data, EXACT, test=test)
    assert training.test_metrics == Predictor(training.fit.model).measure(test)
    with pytest.raises(OptionError, match="not both"):
        train(data, EXACT, test=test, test_fraction=0.1)
    with pytest.raises(DataError, match="cannot split 200 rows"):
        train(data, EXACT, test_fraction=0.001)


def test_outliers_do_not_drag_the_model_after_them():
    x = np.arange(200)
    y = x / 200 + np.random.default_rng(0).normal(0, 0.01, 200) + 3 * (x % 20 == 0)
    data, between = table(x, y, quantity=True), x[x % 20 > 0, None] * 1.0
    chosen = fit(data, Options())
    chasing = boost(data, "r2", 3, 200, aggregate="mean")

    def error(fitted):
        return np.abs(Predictor(fitted.model).predict(between) - between[:, 0] / 200).mean()

    assert chosen.stop_reason == "best_validation"
    assert chosen.model.n_rounds <= chosen.search.trials[0].rounds_run
    assert error(chosen) < min(0.2, error(chasing) / 2)


def test_a_tree_that_is_perfect_at_once_does_not_end_a_chosen_ensemble():
    data = table(*load_breast_cancer(return_X_y=True))
    assert boost(data, "samme", 24, 50).model.n_rounds == 1
    assert fit(data, Options(algorithm="samme", max_depth=24)).model.n_rounds > 10


def test_splits_are_stratified_and_keep_a_lone_row_for_training():
    y = np.repeat([0, 1, 2, 3], [800, 1, 190, 9]).astype(np.int32)
    for seed in range(10):
        held, fold = held_out(y, 4, 0.2, seed), folds(y, 4, 5, seed)
        assert np.abs(np.bincount(y[held]) - [160, 0, 38, 2]).max() <= 1
        assert (held[800], fold[800]) == (False, -1)
        assert np.bincount(fold[y == 2]).tolist() == [38] * 5
    data = random_table(0, 100, 2)
    data.y[0] = 2
    assert train(replace(data, n_classes=3), Options()).test_metrics.support[2] == 0


@pytest.mark.parametrize("options", [Options(), replace(EXACT, n_estimators=100_000)])
def test_max_seconds_returns_the_best_model_so_far(options):
    slowed = train(
        random_table(0, 30_000, 4),
        replace(options, max_seconds=0.1),
        on_progress=lambda progress: time.sleep(0.05),
    )
    assert slowed.fit.stop_reason == "max_seconds"
    assert slowed.fit.options.n_estimators == slowed.fit.model.n_rounds == len(slowed.train_curve)
    assert slowed.test_metrics.accuracy > 0.3


@pytest.mark.parametrize("stage", ["search", "test", "final"])
def test_a_report_that_raises_ends_training(stage):
    curves = []

    def watch(progress):
        if progress.stage == stage and progress.done:
            curves.append(progress.curve())
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(random_table(0, 200, 2), Options(), on_progress=watch)
    (curve,) = curves
    assert len(curve.rounds) == len(curve.train) > 0
    assert (curve.test is None) == (stage == "final")


def test_baselines_rank_as_expected(digits, digits_training):
    rest = np.setdiff1d(np.arange(len(digits)), digits_training.test_rows)
    scores = baselines(digits.take(rest), digits.take(digits_training.test_rows))
    assert scores["constant"].accuracy == pytest.approx(0.1, abs=0.01)
    assert 0.8 < scores["tree"].accuracy < 0.9 < 0.96 < scores["random_forest"].accuracy


def test_copies_of_a_row_are_never_tested_against_their_original():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 4)), random.integers(2, size=300)
    training = train(table(X.repeat(5, axis=0), y.repeat(5)), Options())
    assert training.test_metrics.accuracy < 0.7
    assert set(np.bincount(training.test_rows // 5)) == {0, 5}


def test_rows_that_repeat_by_chance_are_not_copies():
    assert originals(random_table(0, 500, 2, n_features=3, levels=3)) is None


def test_many_rounds_on_a_noisy_table_stay_validated():
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 6))
    data = table(X, X[:, 0] + 1.5 * random.normal(size=600) > 0)
    training = train(data, Options(n_estimators=1000))
    winner = training.fit.search.trials[0]
    assert (winner.rounds_run, training.fit.model.calibrated) == (1000, True)
    assert training.test_metrics.log_loss < np.log(2)


def test_rare_large_targets_keep_their_mean():
    random = np.random.default_rng(2)
    X = random.normal(size=(2000, 5))
    y = (random.random(2000) < 1 / (1 + np.exp(3 - X[:, 0]))) * random.exponential(1000, 2000)
    predictions = Predictor(fit(table(X, y, quantity=True), Options()).model).predict(X)
    assert predictions.mean() == pytest.approx(y.mean(), rel=0.35)


def test_too_few_rows_to_validate_on_still_give_a_good_model():
    wine = table(*load_wine(return_X_y=True))
    shuffles = (np.random.default_rng(seed).permutation(len(wine)) for seed in range(5))
    accuracies = [
        Predictor(fit(wine.take(rows[:29]), Options()).model).measure(wine.take(rows[29:])).accuracy
        for rows in shuffles
    ]
    assert np.mean(accuracies) > 0.92


@pytest.mark.parametrize("algorithm", ["real", "gentle", "logit"])
def test_a_perfect_first_round_is_sure_at_any_learning_rate(algorithm):
    data = table(range(9), [0, 0, 0, 1, 1, 1, 2, 2, 2])
    fitted = boost(data, algorithm, 3, 200, learning_rate=0.1)
    assert fitted.stop_reason == "perfect_fit"
    assert Predictor(fitted.model).probabilities(data.X).max(axis=1).min() > 0.95


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("size", [1e308, 1e-320])
def test_only_the_ratios_of_weights_matter(n_classes, size):
    data = random_table(0, 200, n_classes)
    options = replace(EXACT, algorithm="samme" if n_classes else "r2")
    plain, scaled = (train(replace(data, weight=np.full(200, w)), options) for w in (1.0, size))
    assert scaled.test_metrics == plain.test_metrics
    assert np.array_equal(scaled.train_curve, plain.train_curve)


@pytest.mark.parametrize("n_rows", [300, 32_000])
def test_the_twin_knows_nothing_of_the_test_rows(n_rows):
    data = random_table(0, n_rows, 2, levels=200, gaps=0.1, categorical=[1])
    data.X[:, 2] = np.random.default_rng(0).random(n_rows) + data.y  # no row is a copy
    test_rows = train(data, EXACT).test_rows
    data.X[test_rows[::2], :2] = 0.5, 230  # values that no other row has
    data.X[test_rows, 2] += 1e6
    training = train(data, EXACT)

    assert np.array_equal(training.test_rows, test_rows)
    twin = fit(data.take(np.delete(np.arange(n_rows), test_rows)), EXACT).model
    assert np.array_equal(training.test_outputs, Predictor(twin).outputs(data.X[test_rows]))
