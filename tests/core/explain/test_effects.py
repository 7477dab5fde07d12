import numpy as np
import pytest
from numpy.testing import assert_allclose

from stumpwise.core.explain.effects import effect, thresholds
from stumpwise.core.scoring.predictor import Predictor
from tests.core.explain.oracle import KINDS, covered_model, expected_scores
from tests.core.forests import CATEGORICAL


def points_of(feature):
    return np.arange(131.0) if CATEGORICAL[feature] else np.array([-2, -1, -0.5, 0, 0.5, 3])


@pytest.mark.parametrize("kind", KINDS)
def test_an_effect_is_what_knowing_the_feature_alone_changes(kind):
    model = covered_model(np.random.default_rng(0), depth=5, n_rounds=3, **KINDS[kind])
    base = expected_scores(model, {})
    for feature in range(model.n_features):
        points = points_of(feature)
        found = effect(model, feature, points)
        expected = [expected_scores(model, {feature: x}) - base for x in [*points, np.nan]]
        assert_allclose(
            [*found.values, found.missing], model.score_scale * np.array(expected), atol=1e-12
        )


def test_stumps_are_exactly_their_base_and_effects():
    random = np.random.default_rng(1)
    model = covered_model(random, depth=1, n_classes=0, combine="mean", n_rounds=60)
    X, total = np.empty((40, model.n_features)), expected_scores(model, {})
    for feature in range(model.n_features):
        points = points_of(feature)
        picked = random.integers(len(points), size=len(X))
        X[:, feature] = points[picked]
        total = total + effect(model, feature, points).values[picked]
    assert_allclose(total, Predictor(model).scores(X), atol=1e-12)


def test_thresholds_leave_out_splits_on_missing_alone():
    model = covered_model(np.random.default_rng(2), depth=6, n_classes=2)
    assert thresholds(model, 0).tolist() == [-1, -0.25, 0, 0.5]
