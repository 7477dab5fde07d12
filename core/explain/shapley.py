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

from stumpwise.core.arrays import (
    MAX_CATEGORIES,
    Bytes,
    Floats,
    Indices,
    Matrix,
    as_bytes,
)
from stumpwise.core.errors import DataError
from stumpwise.core.explain.trees import leaf_output, left_share
from stumpwise.core.intrinsics import Pointer, advance, choose, local, pointer
from stumpwise.core.jit import inlined, kernel
from stumpwise.core.matrix import read_column
from stumpwise.core.model import LEAF, NUMERIC, Model, Trees
from stumpwise.core.options import MAX_DEPTH
from stumpwise.core.threads import run_in_slices

_BLOCK = 128
_MAX_LEVELS = MAX_DEPTH + 2
_MAX_POINTS = (MAX_DEPTH + 1) // 2
_LEVELS_BY_POINTS = _MAX_LEVELS * _MAX_POINTS
_SILENT = -1  # the height of a subtree that adds nothing to the score


class _Memory(NamedTuple):
    """The parts of a `_Walk` whose size depends on the model or the rows."""

    height: Indices
    mean: Floats
    last_level: Indices
    columns: Floats  # 2 × features × rows
    lanes: Floats  # 4 × (levels × points × rows)


class _Walk(NamedTuple):
    """A split at depth d works in level d + 1; level 0 is above the root."""

    X: Pointer  # features × rows
    values: Pointer  # features × rows
    height: Pointer  # of each node of the tree
    mean: Pointer
    last_level: Pointer  # for each feature, that of the latest split on it along the path
    node: Pointer  # for each level
    side: Pointer  # being walked: 0 for left, 1 for right, 2 when both are done
    earlier: Pointer  # the level of the previous split on the same feature
    share: Pointer  # of the training rows going left
    kept: Pointer  # the share of rows that all splits on this feature keep, on the side walked
    known: Pointer  # levels × points: the chance that the feature is known, given the path
    slope: Pointer  # levels × points: the split's weight in the integral
    pull: Pointer  # levels × rows
    reach: Pointer  # levels × points × rows
    expected: Pointer  # levels × sides × points × rows


def shapley_values(model: Model, X: Matrix, score: int, n_threads: int = 1) -> tuple[float, Floats]:
    """The expected value of one score, and each row's Shapley values for it (rows × features).

    A median of trees is taken as their mean.
    """
    rows, values = as_bytes(model.checked(X)), np.empty(X.shape)
    bases: list[float] = []

    def explain_slice(start: int, stop: int) -> None:
        memory = _memory(model, min(_BLOCK, stop - start))
        base, too_deep = _explain(
            model.trees, score, rows, start, stop, _quadrature(), memory, values
        )
        if too_deep:
            raise DataError(f"Trees deeper than {MAX_DEPTH} cannot be explained.")
        bases.append(base)

    run_in_slices(explain_slice, len(X), min(n_threads, len(X) // _BLOCK))
    return bases[0], values


@cache
def _quadrature() -> Floats:
    """`[n, 0]` holds the points of the n-point rule on [0, 1], and `[n, 1]` their weights."""
    rules = np.zeros((_MAX_POINTS + 1, 2, _MAX_POINTS))
    for n in range(1, _MAX_POINTS + 1):
        points, weights = np.polynomial.legendre.leggauss(n)
        rules[n, :, :n] = (points + 1) / 2, weights / 2
    return rules


def _memory(model: Model, n_rows: int) -> _Memory:
    n_levels = min(model.most_nodes // 2 + 2, _MAX_LEVELS)
    return _Memory(
        height=np.empty(model.most_nodes, np.int32),
        mean=np.empty(model.most_nodes),
        last_level=np.zeros(model.n_features, np.int32),
        columns=np.empty((2, model.n_features, n_rows)),
        lanes=np.empty((4, n_levels * min(n_levels // 2, _MAX_POINTS) * n_rows)),
    )


@kernel
def _explain(
    trees: Trees,
    score: int,
    X: Bytes,
    start: int,
    stop: int,
    rules: Floats,
    memory: _Memory,
    values: Floats,
) -> tuple[float, bool]:
    """Fill `values` from row `start` to `stop`. Gives the base, and any excess depth."""
    s = _Walk(
        X=pointer(memory.columns[0], 0),
        values=pointer(memory.columns[1], 0),
        height=pointer(memory.height, 0),
        mean=pointer(memory.mean, 0),
        last_level=pointer(memory.last_level, 0),
        node=local(np.int64, _MAX_LEVELS),
        side=local(np.int64, _MAX_LEVELS),
        earlier=local(np.int64, _MAX_LEVELS),
        share=local(np.float64, _MAX_LEVELS),
        kept=local(np.float64, _MAX_LEVELS),
        known=local(np.float64, _LEVELS_BY_POINTS),
        slope=local(np.float64, _LEVELS_BY_POINTS),
        pull=pointer(memory.lanes[0], 0),
        reach=pointer(memory.lanes[1], 0),
        expected=pointer(memory.lanes[2], 0),
    )
    s.side[0], s.kept[0] = 0, 1.0
    n_features, base = values.shape[1], 0.0
    for first in range(start, stop, _BLOCK):
        n_rows, base = min(_BLOCK, stop - first), 0.0
        for feature in range(n_features):
            read_column(X, n_features, feature, first, n_rows, advance(s.X, feature * n_rows))
        for cell in range(n_features * n_rows):
            s.values[cell] = 0.0
        for tree in range(len(trees.weight)):
            _survey(trees, tree, score, s.height, s.mean)
            base += s.mean[0]
            if s.height[0] > MAX_DEPTH:
                return base, True
            if s.height[0] <= 0:
                continue
            root, n_points = trees.start[tree], (min(s.height[0], n_features) + 1) // 2
            if n_rows == 1:  # given the constant, the compiler drops the loops over rows
                _walk(trees, root, 1, rules, n_points, s)
            else:
                _walk(trees, root, n_rows, rules, n_points, s)
        for row in range(n_rows):
            out = pointer(values, (first + row) * n_features)
            for feature in range(n_features):
                out[feature] = s.values[feature * n_rows + row]
    return base, False


@inlined
def _survey(trees: Trees, tree: int, score: int, height: Pointer, mean: Pointer) -> None:
    """Find each node's mean output, and its height without the subtrees that add nothing."""
    root, weight = trees.start[tree], trees.weight[tree]
    feature, children = pointer(trees.feature, root), pointer(trees.left, root)
    for node in range(trees.start[tree + 1] - root - 1, -1, -1):
        if feature[node] == LEAF:
            mean[node] = weight * leaf_output(trees, root + node, score)
            height[node] = _SILENT if mean[node] == 0 else 0
        else:
            left = children[node]
            share = left_share(trees, root + left)
            mean[node] = share * mean[left] + (1 - share) * mean[left + 1]
            tallest = max(height[left], height[left + 1])
            height[node] = _SILENT if tallest == _SILENT else tallest + 1


@inlined
def _walk(trees: Trees, root: int, n_rows: int, rules: Floats, n_points: int, s: _Walk) -> None:
    features, children = pointer(trees.feature, root), pointer(trees.left, root)
    points, n_lanes = pointer(rules, 2 * n_points * _MAX_POINTS), n_points * n_rows
    for lane in range(n_lanes):
        s.reach[n_lanes + lane] = 1.0
    for row in range(n_rows):
        s.pull[row] = 1.0
    level, s.node[1], s.side[1] = 1, 0, 0
    while level > 0:
        node, side = s.node[level], s.side[level]
        feature, left = features[node], children[node]
        pulls, reach = advance(s.pull, level * n_rows), advance(s.reach, level * n_lanes)
        lefts = advance(s.expected, 2 * level * n_lanes)
        knowns, slopes = advance(s.known, level * n_points), advance(s.slope, level * n_points)
        if side == 0:
            s.earlier[level], s.last_level[feature] = s.last_level[feature], level
            s.share[level] = left_share(trees, root + left)
            _find_pulls(trees, root + node, level, n_rows, s)
            kept = s.kept[s.earlier[level]]
            for point in range(n_points):
                t = points[point]
                inverse = 1 / (t + (1 - t) * kept)
                knowns[point] = t * inverse
                slopes[point] = points[_MAX_POINTS + point] * kept * inverse * inverse
        while side < 2 and s.height[left + side] <= 0:
            output, outputs = s.mean[left + side], advance(lefts, side * n_lanes)
            for lane in range(n_lanes):
                outputs[lane] = output
            side += 1
        if side < 2:
            share = 1 - s.share[level] if side else s.share[level]
            for point in range(n_points):
                known, here = -knowns[point] if side else knowns[point], point * n_rows
                for row in range(n_rows):
                    reach[here + n_lanes + row] = reach[here + row] * (share + known * pulls[row])
            s.kept[level], s.side[level] = s.kept[s.earlier[level]] * share, side
            level += 1
            s.node[level], s.side[level] = left + side, 0
            continue
        share, values = s.share[level], advance(s.values, feature * n_rows)
        result = advance(s.expected, (2 * (level - 1) + s.side[level - 1]) * n_lanes)
        for point in range(n_points):
            known, slope, at = knowns[point], slopes[point], point * n_rows
            for row in range(n_rows):
                pull, right = pulls[row], lefts[n_lanes + at + row]
                gap = lefts[at + row] - right
                values[row] += slope * pull * reach[at + row] * gap
                result[at + row] = right + (share + known * pull) * gap
        s.last_level[feature] = s.earlier[level]
        level -= 1
        if level > 0:
            s.side[level] += 1


@inlined
def _find_pulls(trees: Trees, node: int, level: int, n_rows: int, s: _Walk) -> None:
    column, earlier = advance(s.X, pointer(trees.feature, node)[0] * n_rows), s.earlier[level]
    pulls, earlier_pulls = advance(s.pull, level * n_rows), advance(s.pull, earlier * n_rows)
    # The sign of an earlier pull says which way the row went, and so whether it came this way.
    way = choose(s.side[earlier] != 0, -1.0, 1.0)
    to_left, to_right = 1 - s.share[level], -s.share[level]
    if_missing = choose(trees.missing_left[node], to_left, to_right)
    category_set = trees.category_set[node]
    if category_set == NUMERIC:
        threshold = trees.threshold[node]
        for row in range(n_rows):
            pull = choose(column[row] <= threshold, to_left, to_right)
            pull = choose(np.isnan(column[row]), if_missing, pull)
            pulls[row] = choose(way * earlier_pulls[row] > 0, pull, 0.0)
    else:
        words = pointer(trees.category_sets, 4 * category_set)
        for row in range(n_rows):
            value, pull = column[row], if_missing
            if 0 <= value < MAX_CATEGORIES and value == int(value):
                member = words[int(value) >> 6] >> np.uint64(int(value) & 63) & np.uint64(1)
                pull = to_left if member else to_right
            pulls[row] = choose(way * earlier_pulls[row] > 0, pull, 0.0)
