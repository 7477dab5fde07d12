from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.calibration import calibration_curve

from stumpwise.core.explain.curves import calibration, leads, ranking, vote_margins
from stumpwise.core.scoring.predictor import Predictor
from tests.core.explain.oracle import KINDS, covered_model
from tests.core.forests import random_rows


def scored_rows(n_rows, digits, prevalence=1.0):
    random = np.random.default_rng(0)
    probability = random.random(n_rows).round(digits)
    positive = random.random(n_rows) < prevalence * probability
    return positive, probability, random.uniform(0.1, 3, n_rows)


def test_curves_with_ties_and_weights_are_scikit_learns():
    positive, probability, weight = scored_rows(500, digits=1)
    found = ranking(positive, probability, weight, max_points=200)
    false_rate, recall, thresholds = metrics.roc_curve(
        positive, probability, sample_weight=weight, drop_intermediate=False
    )
    assert_allclose(found.false_positive_rate, false_rate[1:])
    assert_allclose(found.recall, recall[1:])
    assert_allclose(found.thresholds, thresholds[1:])
    precision = metrics.precision_recall_curve(positive, probability, sample_weight=weight)[0]
    assert_allclose(found.precision, precision[-2::-1])


def test_a_thinned_curve_keeps_its_shape_and_the_exact_areas():
    positive, probability, weight = scored_rows(20_000, digits=9, prevalence=0.02)
    found = ranking(positive, probability, weight, max_points=100)
    assert len(found.recall) <= 100
    assert (found.recall[-1], found.false_positive_rate[-1]) == (1, 1)
    assert np.diff(found.recall).max() < 0.04
    arguments = {"y_true": positive, "y_score": probability, "sample_weight": weight}
    assert found.auc == pytest.approx(metrics.roc_auc_score(**arguments))
    assert found.average_precision == pytest.approx(metrics.average_precision_score(**arguments))


def test_calibration_is_scikit_learns():
    positive, probability, _ = scored_rows(500, digits=9)
    probability[:2] = 0, 1
    found = calibration(positive, probability, np.ones(500))
    expected = calibration_curve(positive, probability, n_bins=10, strategy="uniform")
    assert_allclose([found.observed, found.predicted], expected)
    assert found.n_rows.sum() == 500


def test_a_lead_is_over_the_best_rival():
    probabilities = np.array([[0.7, 0.2, 0.1], [0.5, 0.3, 0.2]])
    assert_allclose(leads(np.array([0, 2]), probabilities), [0.5, -0.3])


def test_the_margin_of_votes_is_their_lead_over_the_sum_of_alpha():
    random = np.random.default_rng(0)
    model = covered_model(random, depth=3, n_classes=4)
    model = replace(model, forest=replace(model.forest, value=np.ones_like(model.forest.value)))
    y, scores = random.integers(4, size=50), Predictor(model).scores(random_rows(random, 50))
    assert_allclose(vote_margins(model, y, scores), leads(y, scores) / model.round_weight.sum())


@pytest.mark.parametrize("kind", [kind for kind in KINDS.values() if kind["n_classes"]])
def test_margins_are_positive_for_the_predicted_class_and_below_one(kind):
    random = np.random.default_rng(1)
    predictor, X = Predictor(covered_model(random, depth=3, **kind)), random_rows(random, 200)
    margins = vote_margins(predictor.model, predictor.predict(X), predictor.scores(X))
    assert margins.min() > -1e-12
    assert 0.1 < margins.max() < 1
