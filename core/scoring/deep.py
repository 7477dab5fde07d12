"""Trees of any depth, walked by many (tree, row) lanes in step, so that their loads overlap."""

from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import BitSets, Bytes, Floats, Indices, Ints
from stumpwise.core.intrinsics import Pointer, advance, local, pointer, pointer_as, prefetch
from stumpwise.core.jit import inlined, kernel
from stumpwise.core.scoring.blocks import BLOCK, Layout, Splits, load_block

_NODE = np.dtype([("threshold", np.float64), ("offset", np.uint32), ("left", np.int32)], align=True)
# A categorical split's threshold is a NaN, whose bits are these plus the row of its set.
_SET_NAN = 0x7FFC << 48


class Walks(NamedTuple):
    roots: Ints
    depths: Ints
    nodes: Bytes  # of _NODE, so that a step reads one cache line
    right_sets: BitSets  # row 0 is full, for the other nodes


def plan_walks(splits: Splits, tree_start: Ints) -> Walks:
    nodes = np.empty(len(splits.left), dtype=_NODE)
    for field in ("threshold", "offset", "left"):
        nodes[field] = getattr(splits, field)
    roots = tree_start[:-1].astype(np.int64)
    depths = np.zeros(len(roots), dtype=np.int64)
    level, trees = roots, np.arange(len(roots))
    while (inner := splits.left[level] > level).any():
        trees, left = trees[inner], splits.left[level[inner]]
        depths[trees] += 1
        level, trees = np.column_stack([left, left + 1]).ravel(), trees.repeat(2)
    by_category = np.flatnonzero(splits.right_set)
    nodes["threshold"][by_category] = (_SET_NAN + splits.right_set[by_category]).view(np.float64)
    right_sets = splits.right_sets.copy()
    right_sets[0] = ~right_sets[0]
    return Walks(roots, depths, nodes.view(np.uint8), right_sets)


@kernel
def find_leaves(layout: Layout, walks: Walks, X: Bytes, blocks: Floats, leaves: Indices) -> None:
    """Fill `leaves`, trees × rows, with the node at which each row leaves each tree.

    `blocks` has room for all of `X`, so that each tree is fetched from memory only once.
    """
    n_trees, lane_rows = len(leaves), local(np.int32, BLOCK)
    for start in range(0, len(X), BLOCK):
        load_block(layout, X, start, min(BLOCK, len(X) - start), blocks[start // BLOCK])
    # With few rows, neighbouring trees fill the lanes.
    together, period = min(n_trees, max(1, BLOCK // max(1, len(X)))), min(len(X), BLOCK)
    for tree in range(together):
        for r in range(period):
            lane_rows[tree * period + r] = r
    for first in range(0, n_trees, together):
        for start in range(0, len(X), BLOCK):
            n_rows, block = min(BLOCK, len(X) - start), blocks[start // BLOCK]
            at, depth, n_lanes = pointer(leaves, first * len(X) + start), 0, 0
            for tree in range(first, min(first + together, n_trees)):
                depth, root = max(depth, walks.depths[tree]), walks.roots[tree]
                for lane in range(n_lanes, n_lanes + n_rows):
                    at[lane] = root
                n_lanes += n_rows
            for _ in range(depth):
                if len(walks.right_sets) > 1:
                    _step(walks, block, lane_rows, at, n_lanes, True)
                else:
                    _step(walks, block, lane_rows, at, n_lanes, False)


@inlined
def _step(
    walks: Walks, block: Floats, rows: Pointer, at: Pointer, n_lanes: int, categories: bool
) -> None:
    thresholds, links = pointer_as(walks.nodes, np.float64), pointer_as(walks.nodes, np.int32)
    values, codes = pointer(block, 0), pointer_as(block, np.int64)
    bits, words = pointer_as(walks.nodes, np.int64), pointer_as(walks.right_sets, np.int64)
    for lane in range(n_lanes):
        node = at[lane]
        cell = links[4 * node + 2] + rows[lane]
        right = np.int64(not values[cell] <= thresholds[2 * node])
        if categories:
            code, right_set = codes[cell], max(bits[2 * node], _SET_NAN) - _SET_NAN
            right &= words[4 * right_set + ((code >> 6) & 3)] >> (code & 63)
        at[lane] = child = links[4 * node + 3] + right
        prefetch(advance(links, 4 * child))


@kernel
def add_leaves(leaves: Indices, column: Indices, value: Floats, out: Floats) -> None:
    """Add the outputs of `leaves`, trees × rows, to `out`, scores × rows."""
    n_rows, width = leaves.shape[1], value.shape[1]
    columns, values, totals = pointer(column, 0), pointer(value, 0), pointer(out, 0)
    for tree in range(len(leaves)):
        at = pointer(leaves, tree * n_rows)
        if len(out) == 1:
            for r in range(n_rows):
                totals[r] += values[at[r]]
            continue
        for k in range(width):
            for r in range(n_rows):
                totals[(columns[at[r]] + k) * n_rows + r] += values[at[r] * width + k]
