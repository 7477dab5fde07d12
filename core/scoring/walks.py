"""The forest's nodes as tests on a block. A leaf's test always fails, which keeps a row put."""

from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import BitSets, Bytes, Indices, Ints
from stumpwise.core.intrinsics import choose, pointer, pointer_as
from stumpwise.core.jit import inlined, kernel
from stumpwise.core.model import LEAF, NUMERIC, Model, Trees
from stumpwise.core.scoring.blocks import BLOCK, CACHE_LINE, MISSING_CODE, Layout

# A little over a power of two, so that a block's columns fall in different cache sets.
STRIDE = BLOCK + CACHE_LINE
# `offset` is where the node's column starts in the block, and `left` counts in the whole forest.
NODE = np.dtype([("threshold", np.float64), ("offset", np.uint32), ("left", np.int32)], align=True)
# A categorical split's threshold is a NaN, whose bits are these plus the row of its set.
SET_NAN = 0x7FFC << 48
_UNUSED = -1


class Walks(NamedTuple):
    roots: Ints
    depths: Ints
    nodes: Bytes  # of NODE, so that a step reads one cache line
    right_sets: BitSets  # row 0 is full, for the other nodes


def plan_walks(model: Model) -> tuple[Layout, Walks]:
    forest = model.forest
    n_sets = np.count_nonzero(forest.category_set != NUMERIC) if len(forest.category_sets) else 0
    walks = Walks(
        roots=forest.tree_start[:-1].astype(np.int64),
        depths=np.empty(len(forest), np.int64),
        nodes=np.empty(len(forest.feature) * NODE.itemsize, np.uint8),
        right_sets=np.full((n_sets + 1, 4), 2**64 - 1, np.uint64),
    )
    position = np.full(model.n_features + 1, _UNUSED, np.int32)
    _write_nodes(model.trees, position, np.empty(model.most_nodes + 2, np.int32), walks)
    features = np.flatnonzero(position[1:] != _UNUSED)
    return Layout(features, model.categorical[features], model.n_features), walks


@kernel
def _write_nodes(trees: Trees, positions: Indices, levels: Indices, walks: Walks) -> None:
    """`positions` gets each used feature's place in the block, after a spare entry for leaves."""
    position, level = pointer(positions, -LEAF), pointer(levels, 0)
    feature, left = pointer(trees.feature, 0), pointer(trees.left, 0)
    for node in range(len(trees.feature)):
        position[feature[node]] = 0
    n_used = position[LEAF] = 0
    for f in range(len(positions) - 1):
        if position[f] != _UNUSED:
            position[f], n_used = n_used, n_used + 1

    thresholds, links = pointer_as(walks.nodes, np.float64), pointer_as(walks.nodes, np.int32)
    threshold, missing_left = pointer(trees.threshold, 0), pointer_as(trees.missing_left, np.uint8)
    category_set, n_sets = pointer(trees.category_set, 0), 0
    for tree in range(len(walks.roots)):
        root, stop = trees.start[tree], trees.start[tree + 1]
        depth = level[0] = 0
        for node in range(root, stop):
            leaf, by_number = feature[node] == LEAF, category_set[node] == NUMERIC
            column = 2 * position[feature[node]] + (missing_left[node] & by_number & (not leaf))
            thresholds[2 * node] = choose(leaf, np.nan, threshold[node])
            links[4 * node + 2] = column * STRIDE
            links[4 * node + 3] = choose(leaf, node - 1, root + left[node])
            below = choose(leaf, stop - root, left[node])
            depth = max(depth, level[node - root])
            level[below] = level[below + 1] = level[node - root] + 1
            if not (by_number | leaf):
                n_sets += 1
                _write_set(trees, node, walks.right_sets, n_sets)
                thresholds[2 * node] = np.int64(SET_NAN + n_sets).view(np.float64)
        walks.depths[tree] = depth


@inlined
def _write_set(trees: Trees, node: int, right_sets: BitSets, row: int) -> None:
    for word in range(4):
        right_sets[row, word] = ~trees.category_sets[trees.category_set[node], word]
    missing = np.uint64(1) << np.uint64(MISSING_CODE % 64)
    right_sets[row, 3] &= ~missing
    if not trees.missing_left[node]:
        right_sets[row, 3] |= missing
