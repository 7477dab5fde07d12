"""Whether a model is safe to hand to kernels, which check no bounds themselves.

Each check relies on those before it. All are linear in the nodes.
"""

import math

import numpy as np

from stumpwise.app.exchange.archive import damaged
from stumpwise.core.arrays import Indices
from stumpwise.core.model import LEAF, NODE_ARRAYS, NUMERIC, Model
from stumpwise.core.options import MAX_ROUNDS
from stumpwise.core.structure import first_fault


def check_model(model: Model) -> None:
    """Raise `DamagedModelError` unless every index is in range and every score will be finite."""
    _check_sizes(model)
    _check_indices(model)
    _check_values(model)
    if fault := first_fault(model):
        raise damaged(fault)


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
