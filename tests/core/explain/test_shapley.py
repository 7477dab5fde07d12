from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stumpwise.core.errors import DataError
from stumpwise.core.explain import effects, shapley
from stumpwise.core.explain.attribution import attribute
from stumpwise.core.explain.shapley import shapley_values
from stumpwise.core.explain.warm_up import warm_up
from stumpwise.core.model import LEAF, NODE_ARRAYS
from stumpwise.core.scoring.predictor import Predictor
from stumpwise.core.scoring.samples import chain_model
from tests.core.explain.oracle import KINDS, brute_force, covered_model, expected_scores
from tests.core.forests import random_rows


@pytest.mark.parametrize("depth", [1, 2, 3, 7])
@pytest.mark.parametrize("kind", KINDS)
def test_values_are_those_of_the_definition(kind, depth):
    random = np.random.default_rng(depth)
    model, X = covered_model(random, depth=depth, n_rounds=3, **KINDS[kind]), random_rows(random, 6)
    expected = np.array([brute_force(model, row) for row in X])
    assert np.abs(expected).max() > 0.01
    for score in range(model.n_scores):
        base, values = shapley_values(model, X, score)
        assert base == pytest.approx(expected_scores(model, {})[score], abs=1e-12)
        assert_allclose(values, expected[:, :, score], atol=1e-12)


def chain(depth, n_features):
    """A tree that is 1 when every split goes right, and else 0. Each split keeps half the rows."""
    model = chain_model(depth, n_classes=0, combine="mean")
    forest, nodes = model.forest, np.arange(2 * depth + 1)
    forest = replace(
        forest,
        feature=np.where(forest.feature == LEAF, LEAF, nodes // 2 % n_features).astype(np.int32),
        threshold=np.zeros(len(nodes)),
        cover=np.ones(len(nodes), dtype=np.int32),
        value=(nodes == nodes[-1]).astype(float)[:, None],
    )
    return replace(model, forest=forest, categorical=np.zeros(n_features, dtype=bool))


@pytest.mark.parametrize("n_features", [64, 32, 1])
def test_the_deepest_tree_treats_equal_features_equally(n_features):
    base, values = shapley_values(chain(64, n_features), np.ones((1, n_features)), 0)
    assert base == pytest.approx(2.0**-64)
    assert_allclose(values, 1 / n_features, rtol=1e-12)


def test_a_tree_past_the_depth_limit_is_refused():
    with pytest.raises(DataError, match="deeper than 64"):
        shapley_values(chain(65, 3), np.ones((1, 3)), 0)


def test_a_row_gets_the_same_values_in_any_batch_and_on_any_threads():
    random = np.random.default_rng(0)
    model, X = covered_model(random, depth=6, n_classes=2), random_rows(random, 700)
    alone = np.vstack([shapley_values(model, row[None], 0)[1] for row in X])
    assert_array_equal(shapley_values(model, X, 0)[1], alone)
    assert_array_equal(shapley_values(model, X.astype(np.float32), 0, n_threads=3)[1], alone)


@pytest.mark.parametrize("kind", [*KINDS.values(), {"n_classes": 0, "combine": "median"}])
def test_contributions_add_up_to_the_score_of_the_prediction(kind):
    random = np.random.default_rng(1)
    model, X = covered_model(random, depth=5, **kind), random_rows(random, 200)
    predictor = Predictor(model)
    found = attribute(model, X, predictor.scores(X))
    assert_allclose(found.base + found.contributions.sum(axis=1), found.score, atol=1e-12)
    if model.n_classes == 0:
        assert_array_equal(found.score, predictor.predict(X))
    elif model.n_classes == 2:
        assert_allclose(1 / (1 + np.exp(-found.score)), predictor.probabilities(X).max(axis=1))
    else:
        assert_allclose(found.score, model.score_scale * predictor.scores(X).max(axis=1))


def test_a_median_credits_no_unused_feature_and_keeps_one_base():
    random = np.random.default_rng(2)
    model = covered_model(random, depth=3, n_classes=0, combine="median")
    model = replace(model, categorical=np.append(model.categorical, False))
    X = np.column_stack([random_rows(random, 50), random.random(50)])
    found = attribute(model, X, Predictor(model).scores(X))
    assert not found.contributions[:, -1].any()
    assert_allclose(found.base, expected_scores(model, {})[0])


def test_a_median_of_lone_leaves_is_all_base():
    model = covered_model(np.random.default_rng(3), depth=0, n_classes=0, combine="median")
    X = np.zeros((1, model.n_features))
    found = attribute(model, X, Predictor(model).scores(X))
    assert found.base == found.score
    assert not found.contributions.any()


def test_nothing_compiles_after_the_warm_up():
    warm_up()
    random = np.random.default_rng(4)
    model = covered_model(random, depth=4, n_classes=3, width=3)
    for name in NODE_ARRAYS:
        getattr(model.forest, name).flags.writeable = False
    shapley_values(model.first(2), np.asfortranarray(random_rows(random, 3), np.float32), 1)
    effects.effect(model, np.int32(1), np.arange(3))
    assert len(shapley._explain.signatures) == len(effects._add_effects.signatures) == 1
