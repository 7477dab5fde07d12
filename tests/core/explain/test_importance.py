import numpy as np
from numpy.testing import assert_allclose
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from stumpwise.core.data import Data
from stumpwise.core.explain.importance import feature_importance
from stumpwise.core.fitting import fit
from stumpwise.core.options import Options


def noisy_data(n_rows, levels):
    random = np.random.default_rng(0)
    X = random.integers(levels, size=(n_rows, 4)) / levels
    y = 2 * X[:, 0] + X[:, 1] + random.normal(0, 0.4, n_rows) > 1.4
    return Data(X, y.astype(np.int32), 2, np.zeros(4, dtype=bool))


def test_votes_give_scikit_learns_importances():
    data = noisy_data(2000, levels=8)
    model = fit(data, Options(algorithm="samme", max_depth=2, n_estimators=8)).model
    theirs = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=8, random_state=0)
    expected = theirs.fit(data.X, data.y).feature_importances_
    assert_allclose(feature_importance(model), expected, atol=1e-6)


def test_timid_late_trees_give_little_to_noise():
    options = Options(algorithm="gentle", max_depth=1, n_estimators=30)
    importance = feature_importance(fit(noisy_data(5000, levels=200), options).model)
    assert importance[0] > importance[1] > importance[2:].sum()
