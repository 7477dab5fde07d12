"""A feature's effect: how the expected scores change when only that feature is known.

This is partial dependence as Friedman computes it for trees. A split on another feature sends
a row down both sides, in the shares of the training rows, so no data is needed. A model of
stumps is exactly its base plus these effects.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import BitSets, Flags, Floats, Indices
from stumpwise.core.explain.trees import left_share
from stumpwise.core.jit import inlined, kernel
from stumpwise.core.model import LEAF, NUMERIC, Model, Trees

_EVERY_BIT = np.uint64(2**64 - 1)


@dataclass(frozen=True)
class Effect:
    """Changes from the base, in the units of `Attribution`. A median gives its mean's."""

    values: Floats  # points × scores
    missing: Floats  # one for each score


class _Regions(NamedTuple):
    """For each node of a tree, the points that can reach it."""

    share: Floats  # the tree's weight, times the shares taken at splits on other features
    cover: Floats  # the same, at every split
    low: Indices  # a range of the points
    high: Indices
    codes: BitSets  # of those, the categories
    missing: Flags


def thresholds(model: Model, feature: int) -> Floats:
    """The values at which a numeric feature's effect can step, in order."""
    used = model.forest.threshold[model.forest.feature == feature]
    return np.unique(used[np.isfinite(used)])


def effect(model: Model, feature: int, points: Floats) -> Effect:
    """The effect at ascending `points`, which for a categorical feature are 0, 1, 2, ..."""
    n_nodes = model.most_nodes
    regions = _Regions(
        share=np.empty(n_nodes),
        cover=np.empty(n_nodes),
        low=np.empty(n_nodes, np.int32),
        high=np.empty(n_nodes, np.int32),
        codes=np.empty((n_nodes, 4), np.uint64),
        missing=np.empty(n_nodes, np.bool_),
    )
    steps, missing = np.zeros((len(points) + 1, model.n_scores)), np.zeros(model.n_scores)
    categorical = bool(model.categorical[feature])
    points = np.array(points, dtype=np.float64)
    _add_effects(model.trees, int(feature), categorical, points, regions, steps, missing)
    return Effect(model.score_scale * steps.cumsum(axis=0)[:-1], model.score_scale * missing)


@kernel
def _add_effects(
    trees: Trees,
    feature: int,
    categorical: bool,
    points: Floats,
    at: _Regions,
    steps: Floats,
    missing: Floats,
) -> None:
    """Add each leaf to `steps`, which holds the change in the effect from point to point."""
    for tree in range(len(trees.weight)):
        root = trees.start[tree]
        at.share[0] = at.cover[0] = trees.weight[tree]
        at.low[0], at.high[0], at.missing[0] = 0, len(points), True
        for word in range(4):
            at.codes[0, word] = _EVERY_BIT
        for node in range(trees.start[tree + 1] - root):
            if trees.feature[root + node] != LEAF:
                _hand_down(trees, root, node, feature, points, at)
            elif at.share[node] != at.cover[node]:  # else the feature is not on the leaf's path
                _add_leaf(trees, root, node, categorical, at, steps, missing)


@inlined
def _hand_down(
    trees: Trees, root: int, node: int, feature: int, points: Floats, at: _Regions
) -> None:
    split, left = root + node, trees.left[root + node]
    on_feature = trees.feature[split] == feature
    share = left_share(trees, root + left)
    for child in range(left, left + 2):
        at.cover[child] = at.cover[node] * share
        at.share[child] = at.share[node] * (1.0 if on_feature else share)
        at.low[child], at.high[child] = at.low[node], at.high[node]
        at.missing[child] = at.missing[node]
        for word in range(4):
            at.codes[child, word] = at.codes[node, word]
        share = 1 - share
    if not on_feature:
        return
    at.missing[left + 1 if trees.missing_left[split] else left] = False
    if trees.category_set[split] == NUMERIC:
        low, high = at.low[node], at.high[node]
        while low < high:
            middle = (low + high) // 2
            if points[middle] <= trees.threshold[split]:
                low = middle + 1
            else:
                high = middle
        at.high[left] = at.low[left + 1] = low
    else:
        for word in range(4):
            codes = trees.category_sets[trees.category_set[split], word]
            at.codes[left, word] &= codes
            at.codes[left + 1, word] &= ~codes


@inlined
def _add_leaf(
    trees: Trees,
    root: int,
    node: int,
    categorical: bool,
    at: _Regions,
    steps: Floats,
    missing: Floats,
) -> None:
    for position in range(trees.value.shape[1]):
        score, value = trees.column[root + node] + position, trees.value[root + node, position]
        known, unknown = at.share[node] * value, at.cover[node] * value
        steps[0, score] -= unknown
        missing[score] += known - unknown if at.missing[node] else -unknown
        if not categorical:
            steps[at.low[node], score] += known
            steps[at.high[node], score] -= known
            continue
        for code in range(at.high[node]):
            if at.codes[node, code >> 6] >> np.uint64(code & 63) & np.uint64(1):
                steps[code, score] += known
                steps[code + 1, score] -= known
