"""Whether a model is safe to hand to kernels, which check no bounds themselves.

Each check relies on those before it. All are whole-array operations, linear in the nodes.
"""

import math

import numpy as np

from stumpwise.app.exchange.archive import damaged
from stumpwise.core.arrays import Indices, Ints
from stumpwise.core.model import LEAF, NODE_ARRAYS, NUMERIC, Forest, Model
from stumpwise.core.options import MAX_DEPTH, MAX_ROUNDS


def check_model(model: Model) -> None:
    """Raise `DamagedModelError` unless every index is in range and every score will be finite."""
    _check_sizes(model)
    _check_indices(model)
    splits = np.flatnonzero(model.forest.feature != LEAF)
    _check_trees(model.forest, splits)
    _check_splits(model, splits)
    _check_values(model)


def require(condition: object, fault: str) -> None:
    if not condition:
        raise damaged(fault)


def _check_sizes(model: Model) -> None:
    forest, n_nodes = model.forest, len(model.forest.feature)
    require(1 <= model.n_rounds <= MAX_ROUNDS, f"it must have from 1 to {MAX_ROUNDS:,} rounds")
    require(model.n_features >= 1, "it has no features")
    require(model.n_classes == 0 or model.n_classes >= 2, "it must have two classes or more")
    require((model.combine == "sum") == (model.n_classes > 0), "combine does not suit its task")
    require(model.trees_per_round in (1, model.n_scores), "trees_per_round is out of range")
    require(
        len(forest) == model.n_rounds * model.trees_per_round,
        "the number of trees does not match the number of rounds",
    )
    for name in NODE_ARRAYS:
        require(len(getattr(forest, name)) == n_nodes, f"{name} does not have one entry a node")
    require(forest.value.shape[1] in (1, model.n_scores), "value has the wrong width")
    require(forest.category_sets.shape[1] == 4, "category_sets has the wrong width")
    start = forest.tree_start
    require(
        start[0] == 0 and start[-1] == n_nodes < 2**31 and (start[:-1] < start[1:]).all(),
        "tree_start does not divide the nodes into trees",
    )


def _check_indices(model: Model) -> None:
    forest = model.forest
    ranges = {
        "feature": (LEAF, model.n_features - 1),
        "left": (LEAF, len(forest.feature)),
        "category_set": (NUMERIC, len(forest.category_sets) - 1),
        "column": (0, model.n_scores - forest.value.shape[1]),
        "cover": (1, math.inf),
    }
    for name, (low, high) in ranges.items():
        values: Indices = getattr(forest, name)
        require(low <= values.min() and values.max() <= high, f"{name} is out of range")
    flags = (forest.missing_left.view(np.uint8), model.categorical.view(np.uint8))
    require(all(flag.max() <= 1 for flag in flags), "a flag is neither true nor false")


def _check_trees(forest: Forest, splits: Ints) -> None:
    """Every node but a root has exactly one parent, which comes before it in the same tree."""
    roots, n_nodes = forest.tree_start[:-1], len(forest.feature)
    n_splits = np.diff(splits.searchsorted(forest.tree_start))
    sizes = np.diff(forest.tree_start)
    require((sizes == 2 * n_splits + 1).all(), "a tree has the wrong number of leaves")
    left = np.repeat(roots, n_splits) + forest.left.take(splits)
    require(
        (splits < left).all() and (left < np.repeat(roots + sizes - 1, n_splits)).all(),
        "a node's children are out of place",
    )
    # There are as many children as nodes below roots, so if none is missed, none is shared.
    is_child = np.zeros(n_nodes, np.bool_)
    is_child[left] = is_child[1:][left] = True
    require(np.count_nonzero(is_child) == 2 * len(splits), "a node has two parents")
    below = forest.cover.take(left).astype(np.int64) + forest.cover[1:].take(left)
    require((below == forest.cover.take(splits)).all(), "a cover is not the sum of its children's")
    if n_splits.max() > MAX_DEPTH:
        left_of = np.zeros(n_nodes, np.int32)
        left_of[splits] = left
        _check_depth(roots, left_of)


def _check_depth(roots: Ints, left_of: Indices) -> None:
    """Walk down all trees at once. `left_of` is 0 at a leaf."""
    level = left_of.take(roots)
    for _ in range(MAX_DEPTH):
        level = level.compress(level != 0)
        level = np.concatenate([left_of.take(level), left_of[1:].take(level)])
    require(not level.any(), f"a tree is more than {MAX_DEPTH} levels deep")


def _check_splits(model: Model, splits: Ints) -> None:
    forest = model.forest
    has_set = forest.category_set.take(splits) != NUMERIC
    categorical = model.categorical.take(forest.feature.take(splits))
    require((has_set == categorical).all(), "a split does not suit the type of its feature")
    require(not (np.isnan(forest.threshold.take(splits)) & ~has_set).any(), "a threshold is NaN")


def _check_values(model: Model) -> None:
    forest, weight = model.forest, model.round_weight
    require(np.isfinite(forest.gain).all(), "a gain is not finite")
    require(((weight > 0) & (weight < 1e100)).all(), "a round's weight is out of range")
    require(0 < model.score_scale < math.inf, "score_scale is out of range")
    lowest, highest = float(forest.value.min()), float(forest.value.max())
    require(math.isfinite(lowest) and math.isfinite(highest), "a leaf's value is not finite")
    if model.combine != "median":
        # A softmax subtracts one scaled score from another.
        reach = max(-lowest, highest) * float(weight.sum()) * model.trees_per_round
        require(2 * reach * max(model.score_scale, 1) < math.inf, "its scores would overflow")
