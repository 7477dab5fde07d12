import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from stumpwise.core.arrays import as_bytes
from stumpwise.core.data import Data
from stumpwise.core.errors import DataError
from stumpwise.core.scoring import sweeps
from stumpwise.core.scoring.predictor import Predictor, probabilities
from stumpwise.core.scoring.routing import ROWS_BEFORE_PLANNING
from tests.core.forests import CATEGORICAL, naive_leaf, naive_scores, random_model, random_rows

KINDS = {
    "two classes": {"n_classes": 2},
    "votes": {"n_classes": 4},
    "vectors": {"n_classes": 4, "width": 4},
    "tree a class": {"n_classes": 3, "per_round": 3},
    "mean": {"n_classes": 0, "combine": "mean"},
    "median": {"n_classes": 0, "combine": "median"},
}


@pytest.fixture(params=[0, 1, 2, 3, 7])
def depth(request):
    return request.param


@pytest.fixture(params=KINDS)
def model(request, depth):
    return random_model(np.random.default_rng(depth), depth=depth, **KINDS[request.param])


@pytest.fixture(scope="module")
def X():
    return random_rows(np.random.default_rng(0), 300)


def used(model):
    """A predictor that has seen enough rows to plan its selects and sweeps."""
    predictor = Predictor(model)
    predictor.scores(np.zeros((ROWS_BEFORE_PLANNING, model.n_features)))
    return predictor


@pytest.mark.parametrize("prepare", [Predictor, used])
def test_scores_are_those_of_walking_each_tree(model, X, prepare):
    predictor = prepare(model)
    assert np.array_equal(predictor.scores(X), [naive_scores(model, row) for row in X])
    trees = range(len(model.forest))
    assert predictor.leaves(X[:9]).tolist() == [
        [naive_leaf(model.forest, tree, row) for tree in trees] for row in X[:9]
    ]


@pytest.mark.parametrize("vote", [1.0, -0.3, 0.0])
def test_trees_whose_leaves_only_vote_score_as_walking_them_does(depth, vote, X):
    model = random_model(np.random.default_rng(depth), depth=depth, n_classes=5)
    value = model.forest.value.copy()
    value[: model.forest.tree_start[6]] = vote  # the last trees keep leaves of their own
    predictor = used(replace(model, forest=replace(model.forest, value=value)))
    for some in (predictor, predictor.first(4)):
        assert np.array_equal(some.scores(X), [naive_scores(some.model, row) for row in X])


@pytest.mark.parametrize("seed", range(5))
def test_splits_between_equal_leaves_change_no_score(model, X, seed):
    value = np.random.default_rng(seed).choice([-1.0, 1.0, 1.0, 0.0], model.forest.value.shape)
    model = replace(model, forest=replace(model.forest, value=value))
    assert np.array_equal(used(model).scores(X[:70]), [naive_scores(model, r) for r in X[:70]])


def swept_leaves(model, X):
    plan, leaves = sweeps.plan_sweeps(model), np.empty((len(model.forest), len(X)), np.int32)
    sweeps.find_leaves(plan, as_bytes(X), sweeps.empty_block(plan), leaves)
    return leaves.T


def test_sweeping_reaches_the_leaves_that_walking_does(model, X):
    assert np.array_equal(swept_leaves(model, X), Predictor(model).leaves(X))


def test_sweeps_take_full_trees_and_more_thresholds_than_a_byte_can_rank():
    random = np.random.default_rng(0)
    model = random_model(random, depth=8, n_classes=2, n_rounds=12, share_split=1)
    thresholds = random.normal(size=len(model.forest.feature))
    model = replace(model, forest=replace(model.forest, threshold=thresholds))
    X = random_rows(random, 900)
    X[:, ~CATEGORICAL] = random.choice([*thresholds, *[np.nan, np.inf, -np.inf] * 99], (900, 3))
    assert len(sweeps.plan_sweeps(model).leaf) == 12 * sweeps.MOST_LEAVES
    assert np.array_equal(swept_leaves(model, X), Predictor(model).leaves(X))


def test_a_row_scores_the_same_in_any_company(model, X):
    predictor = used(model)
    expected = predictor.outputs(X)
    for n_rows in (0, 1, 7, 64, 65, 256, 257):
        assert np.array_equal(predictor.outputs(X[:n_rows]), expected[:n_rows])
    many = np.asfortranarray(np.tile(X, (200, 1)), dtype=np.float32)
    assert np.array_equal(predictor.outputs(many, n_threads=3)[-len(X) :], expected)


@pytest.mark.parametrize("n_rows", [ROWS_BEFORE_PLANNING - 1, 5000])
def test_scoring_reserves_no_memory_for_every_tree_and_row(n_rows):
    random = np.random.default_rng(0)
    predictor = Predictor(random_model(random, depth=1, n_classes=2, n_rounds=5000))
    X = random_rows(random, n_rows)
    used(predictor.model).probabilities(X[:1])  # compiles
    tracemalloc.start()
    predictor.probabilities(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * n_rows * len(predictor.model.forest)


def test_stages_are_the_shorter_models(model, X):
    predictor, random = used(model), np.random.default_rng(1)
    y = random.integers(model.n_classes or 5, size=len(X), dtype=np.int32)
    data = Data(X, y, model.n_classes, CATEGORICAL, random.random(len(X)))
    staged, losses = predictor.staged_scores(X), predictor.staged_losses(data)
    for k in range(model.n_rounds):
        scores = Predictor(model.first(k + 1)).scores(X)
        assert np.array_equal(staged[:, k], scores)
        assert np.array_equal(predictor.first(k + 1).scores(X), scores)
        if model.n_classes:
            loss = (scores.argmax(axis=1) if model.n_classes > 2 else scores[:, 0] > 0) != y
        else:
            loss = (scores[:, 0] - y) ** 2
        assert losses[k] == pytest.approx(np.average(loss, weights=data.weight))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_probabilities_survive_huge_scores(n_classes):
    model = random_model(np.random.default_rng(0), depth=1, n_classes=n_classes)
    scores = np.array([[1e5, 0, -1e5], [-1e5, 0, 1e5]])[:, : model.n_scores]
    assert probabilities(model, scores).max(axis=1).tolist() == [1, 1]


def test_rows_of_the_wrong_width_never_reach_a_kernel():
    predictor = Predictor(random_model(np.random.default_rng(0), depth=1, n_classes=2))
    with pytest.raises(DataError, match="5 features"):
        predictor.scores(np.zeros((3, 4)))
