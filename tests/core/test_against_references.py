from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from stumpwise.core.scoring.predictor import Predictor
from tests.core import reference
from tests.core.tables import boost, random_table


def assert_same_scores(fitted, data, expected, tolerance=1e-7):
    """Only the differences between classes' scores matter."""
    scores = Predictor(fitted.model).scores(data.X)
    if data.n_classes:
        expected = (expected - expected[:, :1])[:, 1:]
        scores = scores if data.n_classes == 2 else (scores - scores[:, :1])[:, 1:]
    np.testing.assert_allclose(scores, expected, atol=tolerance)


def with_weights(data, seed):
    """Uneven weights, which also leave no two splits tied."""
    return replace(data, weight=np.random.default_rng(seed).uniform(0.2, 2, len(data)))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    algorithm=st.sampled_from(["samme", "real", "gentle", "logit"]),
    n_classes=st.sampled_from([2, 3]),
    n_rows=st.sampled_from([150, 900]),
    depth=st.integers(1, 3),
    min_leaf=st.sampled_from([1, 7]),
    entropy=st.booleans(),
    gaps=st.sampled_from([0, 0.2]),
    rate=st.sampled_from([0.3, 1.0]),
    seed=st.integers(0, 1000),
)
def test_classes_score_as_the_naive_reference(
    algorithm, n_classes, n_rows, depth, min_leaf, entropy, gaps, rate, seed
):
    entropy = entropy and algorithm in ("samme", "real")
    # The best subset of categories is only sure to be found for two channels.
    categorical = [0] if min_leaf == 1 and (n_classes == 2 or algorithm == "logit") else []
    data = random_table(
        seed, n_rows, n_classes, n_features=3, levels=5, gaps=gaps, categorical=categorical
    )
    data = with_weights(data, seed)
    options = {"criterion": "entropy"} if entropy else {}
    fitted = boost(
        data, algorithm, depth, 4, learning_rate=rate, min_samples_leaf=min_leaf, **options
    )
    expected = getattr(reference, algorithm)(
        data, depth, 4, rate, min_leaf=min_leaf, entropy=entropy
    )
    assert_same_scores(fitted, data, expected)


@pytest.mark.parametrize("algorithm", ["samme", "logit"])
@pytest.mark.parametrize(("levels", "min_leaf"), [(14, 1), (33, 60), (255, 1), (255, 150)])
def test_features_of_many_values_score_as_the_naive_reference(algorithm, levels, min_leaf):
    data = with_weights(random_table(levels, 2500, 2, n_features=3, levels=levels, gaps=0.1), 0)
    fitted = boost(data, algorithm, 3, 3, learning_rate=0.5, min_samples_leaf=min_leaf)
    expected = getattr(reference, algorithm)(data, 3, 3, 0.5, min_leaf=min_leaf)
    assert_same_scores(fitted, data, expected)


@pytest.mark.parametrize("depth", [2, 4])
@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("r2", {"loss": "linear"}),
        ("r2", {"loss": "square"}),
        ("r2", {"loss": "exponential"}),
        ("rt", {"threshold": 0.05}),
    ],
)
def test_quantities_score_as_the_naive_reference(algorithm, options, depth):
    data = with_weights(random_table(3, 700, 0, levels=5, gaps=0.1, categorical=[1]), 0)
    data = replace(data, y=data.y + 10)
    fitted = boost(
        data,
        algorithm,
        depth,
        5,
        learning_rate=0.7,
        sampling="reweight",
        aggregate="mean",
        **options,
    )
    assert_same_scores(fitted, data, getattr(reference, algorithm)(data, depth, 5, 0.7, **options))


@pytest.mark.parametrize("algorithm", ["samme", "real"])
def test_the_root_histogram_does_not_drift_over_thousands_of_rounds(algorithm):
    """Every stump is the best one under weights worked out afresh from the scores."""
    data = with_weights(random_table(5, 60, 2, n_features=6, levels=6), 1)
    model = boost(data, algorithm, 1, 3000).model
    predictor, signs = Predictor(model), 2.0 * data.y - 1
    scores, leaves = predictor.staged_scores(data.X)[:, :, 0], predictor.leaves(data.X)
    assert model.n_rounds == 3000
    for k in range(100, 3000, 100):
        exponents = -signs * scores[:, k - 1] / 2
        w = data.weight * np.exp(exponents - exponents.max())
        Y, found = np.eye(2)[data.y], [leaves[:, k] == leaf for leaf in np.unique(leaves[:, k])]
        best = sum(reference.impurity(Y[r], w[r]) for r in reference.leaves(data, Y, w, 1))
        assert sum(reference.impurity(Y[r], w[r]) for r in found) == pytest.approx(best, rel=1e-8)
    assert algorithm == "real" or w.min() < 1e-20 * w.max()


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(("n_classes", "depth"), [(2, 1), (2, 3), (5, 1), (5, 3)])
def test_samme_matches_scikit_learn_round_for_round(n_classes, depth, criterion):
    data = with_weights(random_table(depth, 3000, n_classes), 2)
    tree = DecisionTreeClassifier(max_depth=depth, criterion=criterion)
    theirs = AdaBoostClassifier(tree, n_estimators=60, random_state=0)
    theirs.fit(data.X, data.y, sample_weight=data.weight)
    ours = boost(data, "samme", depth, 60, criterion=criterion)
    np.testing.assert_allclose(ours.errors, theirs.estimator_errors_, rtol=1e-9)
    np.testing.assert_allclose(ours.alphas, theirs.estimator_weights_, rtol=1e-8)
    np.testing.assert_array_equal(Predictor(ours.model).predict(data.X), theirs.predict(data.X))
