"""Exact Shapley values of a forest (path-dependent TreeSHAP), by quadrature.

Let each feature be known with chance t. A split on an unknown feature sends a row down both
sides, in the shares of the training rows. A feature's Shapley value is the integral over t, from
0 to 1, of what knowing it adds to the expected output (Owen's multilinear extension). That is a
polynomial of lower degree than the tree is deep, so Gauss–Legendre quadrature on half as many
points is exact. At each point a split needs, for each row:

- pull: how much likelier the left side becomes when the feature is known. It is 0 for a row that
  an earlier split on the same feature already sends elsewhere;
- reach: the chance of arriving at the split;
- the expected output of each side.

One walk over the tree finds them all, so the cost is nodes × depth where the original algorithm's
is nodes × depth². Reach and expectation are weighted means, so depth costs no accuracy. The
innermost loops run over a block of rows, without branches, and vectorise.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import uint64

from stumpwise.core.arrays import MAX_CATEGORIES, Floats, Indices, Matrix
from stumpwise.core.errors import DataError
from stumpwise.core.explain.trees import leaf_output, left_share
from stumpwise.core.jit import inlined, kernel
from stumpwise.core.model import LEAF, NUMERIC, Model, Trees
from stumpwise.core.options import MAX_DEPTH
from stumpwise.core.threads import run_in_slices

_BLOCK = 128
_MAX_POINTS = (MAX_DEPTH + 1) // 2
_SILENT = -1  # the height of a subtree that adds nothing to the score


class _Scratch(NamedTuple):
    """The state of a walk. A split at depth d works in level d + 1; level 0 is above the root."""

    height: Indices  # of each node of the tree
    mean: Floats
    last_level: Indices  # for each feature, that of the latest split on it along the path
    node: Indices  # for each level
    side: Indices  # being walked: 0 for left, 1 for right, 2 when both are done
    earlier: Indices  # the level of the previous split on the same feature
    share: Floats  # of the training rows going left
    kept: Floats  # the share of rows that all splits on this feature keep, on the side walked
    pull: Floats  # levels × rows
    known: Floats  # levels × points: the chance that the feature is known, given the path
    slope: Floats  # levels × points: the split's weight in the integral
    reach: Floats  # levels × points × rows
    expected: Floats  # levels × sides × points × rows


def shapley_values(model: Model, X: Matrix, score: int, n_threads: int = 1) -> tuple[float, Floats]:
    """The expected value of one score, and each row's Shapley values for it (rows × features).

    A median of trees is taken as their mean.
    """
    trees = model.trees
    values = np.empty(X.shape)
    bases: list[float] = []

    def explain_slice(start: int, stop: int) -> None:
        scratch = _scratch(model, min(_BLOCK, stop - start))
        for first in range(start, stop, _BLOCK):
            rows = slice(first, min(first + _BLOCK, stop))
            block = np.array(X[rows].T, dtype=np.float64, order="C")
            found = np.zeros(block.shape)
            base, too_deep = _explain_block(trees, score, block, _quadrature(), scratch, found)
            if too_deep:
                raise DataError(f"Trees deeper than {MAX_DEPTH} cannot be explained.")
            bases.append(base)
            values[rows] = found.T

    run_in_slices(explain_slice, len(X), min(n_threads, len(X) // _BLOCK))
    return bases[0] if bases else 0.0, values


@cache
def _quadrature() -> Floats:
    """`[n, 0]` holds the points of the n-point rule on [0, 1], and `[n, 1]` their weights."""
    rules = np.zeros((_MAX_POINTS + 1, 2, _MAX_POINTS))
    for n in range(1, _MAX_POINTS + 1):
        points, weights = np.polynomial.legendre.leggauss(n)
        rules[n, :, :n] = (points + 1) / 2, weights / 2
    return rules


def _scratch(model: Model, n_rows: int) -> _Scratch:
    n_nodes = model.most_nodes
    n_levels = min(n_nodes // 2, MAX_DEPTH) + 2
    n_lanes = n_levels * min(n_levels // 2, _MAX_POINTS) * n_rows
    return _Scratch(
        height=np.empty(n_nodes, np.int32),
        mean=np.empty(n_nodes),
        last_level=np.zeros(model.n_features, np.int32),
        node=np.empty(n_levels, np.int32),
        side=np.zeros(n_levels, np.int32),
        earlier=np.empty(n_levels, np.int32),
        share=np.empty(n_levels),
        kept=np.ones(n_levels),
        pull=np.ones(n_levels * n_rows),
        known=np.empty((n_levels, _MAX_POINTS)),
        slope=np.empty((n_levels, _MAX_POINTS)),
        reach=np.empty(n_lanes),
        expected=np.empty(2 * n_lanes),
    )


@kernel
def _explain_block(
    trees: Trees, score: int, X: Floats, rules: Floats, scratch: _Scratch, values: Floats
) -> tuple[float, bool]:
    """Add to `values`, which like `X` is features × rows. Gives the base, and any excess depth."""
    base = 0.0
    for tree in range(len(trees.weight)):
        _survey(trees, tree, score, scratch.height, scratch.mean)
        base += scratch.mean[0]
        if scratch.height[0] > MAX_DEPTH:
            return base, True
        if scratch.height[0] <= 0:
            continue
        root, n_points = trees.start[tree], (min(scratch.height[0], len(X)) + 1) // 2
        if X.shape[1] == 1:  # given the constant, the compiler drops the loops over rows
            _walk(trees, root, X, 1, rules, n_points, scratch, values)
        else:
            _walk(trees, root, X, X.shape[1], rules, n_points, scratch, values)
    return base, False


@inlined
def _survey(trees: Trees, tree: int, score: int, height: Indices, mean: Floats) -> None:
    """Find each node's mean output, and its height without the subtrees that add nothing."""
    root = trees.start[tree]
    for node in range(trees.start[tree + 1] - root - 1, -1, -1):
        if trees.feature[root + node] == LEAF:
            mean[node] = trees.weight[tree] * leaf_output(trees, root + node, score)
            height[node] = _SILENT if mean[node] == 0 else 0
        else:
            left = trees.left[root + node]
            share = left_share(trees, root + left)
            mean[node] = share * mean[left] + (1 - share) * mean[left + 1]
            tallest = max(height[left], height[left + 1])
            height[node] = _SILENT if tallest == _SILENT else tallest + 1


@inlined
def _walk(
    trees: Trees,
    root: int,
    X: Floats,
    width: int,
    rules: Floats,
    n_points: int,
    s: _Scratch,
    values: Floats,
) -> None:
    # Unsigned positions spare the checks for negative indices, which would stop vectorisation.
    n_rows = uint64(width)
    n_lanes = uint64(n_points) * n_rows
    for lane in range(n_lanes):
        s.reach[n_lanes + lane] = 1.0
    level, s.node[1], s.side[1] = 1, 0, 0
    while level > 0:
        node, side = root + s.node[level], s.side[level]
        feature = trees.feature[node]
        pulls, lanes = uint64(level) * n_rows, uint64(level) * n_lanes
        lefts, rights = lanes + lanes, lanes + lanes + n_lanes
        if side == 0:
            s.earlier[level], s.last_level[feature] = s.last_level[feature], level
            s.share[level] = left_share(trees, root + trees.left[node])
            _find_pulls(trees, node, level, X, width, s)
            kept = s.kept[s.earlier[level]]
            for point in range(n_points):
                t = rules[n_points, 0, point]
                inverse = 1 / (t + (1 - t) * kept)
                s.known[level, point] = t * inverse
                s.slope[level, point] = rules[n_points, 1, point] * kept * inverse * inverse
        if side < 2:
            child = trees.left[node] + side
            if s.height[child] <= 0:
                output, outputs = s.mean[child], rights if side else lefts
                for lane in range(n_lanes):
                    s.expected[outputs + lane] = output
                s.side[level] += 1
                continue
            share = 1 - s.share[level] if side else s.share[level]
            for point in range(n_points):
                known = -s.known[level, point] if side else s.known[level, point]
                here = lanes + uint64(point) * n_rows
                for row in range(n_rows):
                    chance = share + known * s.pull[pulls + row]
                    s.reach[here + n_lanes + row] = s.reach[here + row] * chance
            s.kept[level] = s.kept[s.earlier[level]] * share
            level += 1
            s.node[level], s.side[level] = child, 0
            continue
        share = s.share[level]
        result = uint64(2 * (level - 1) + s.side[level - 1]) * n_lanes
        for point in range(n_points):
            known, slope = s.known[level, point], s.slope[level, point]
            at = uint64(point) * n_rows
            for row in range(n_rows):
                pull, right = s.pull[pulls + row], s.expected[rights + at + row]
                gap = s.expected[lefts + at + row] - right
                values[feature, row] += slope * pull * s.reach[lanes + at + row] * gap
                s.expected[result + at + row] = right + (share + known * pull) * gap
        s.last_level[feature] = s.earlier[level]
        level -= 1
        if level > 0:
            s.side[level] += 1


@inlined
def _find_pulls(trees: Trees, node: int, level: int, X: Floats, width: int, s: _Scratch) -> None:
    n_rows = uint64(width)
    feature, earlier = trees.feature[node], s.earlier[level]
    pulls, earlier_pulls = uint64(level) * n_rows, uint64(earlier) * n_rows
    # The sign of an earlier pull says which way the row went, and so whether it came this way.
    way = -1.0 if s.side[earlier] else 1.0
    to_left, to_right = 1 - s.share[level], -s.share[level]
    if_missing = to_left if trees.missing_left[node] else to_right
    if trees.category_set[node] == NUMERIC:
        threshold = trees.threshold[node]
        for row in range(n_rows):
            value = X[feature, row]
            pull = to_left if value <= threshold else to_right
            pull = pull if value == value else if_missing
            s.pull[pulls + row] = pull if way * s.pull[earlier_pulls + row] > 0 else 0.0
    else:
        category_set = trees.category_set[node]
        for row in range(n_rows):
            value, pull = X[feature, row], if_missing
            if 0 <= value < MAX_CATEGORIES and value == int(value):
                word = trees.category_sets[category_set, int(value) >> 6]
                pull = to_left if word >> uint64(int(value) & 63) & uint64(1) else to_right
            s.pull[pulls + row] = pull if way * s.pull[earlier_pulls + row] > 0 else 0.0
