"""Trees of any depth, walked by many (tree, row) lanes in step, so that their loads overlap."""

from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import BitSets, Bytes, Floats, Indices, Ints
from stumpwise.core.intrinsics import Pointer, local, pointer, pointer_as
from stumpwise.core.jit import inlined, kernel
from stumpwise.core.scoring.blocks import BLOCK, Layout, Splits, load_block

_NODE = np.dtype([("threshold", np.float64), ("offset", np.uint32), ("left", np.int32)], align=True)


class Walks(NamedTuple):
    roots: Ints
    depths: Ints
    nodes: Bytes  # of _NODE, so that a step reads one cache line
    right_set: Indices
    right_sets: BitSets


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
    right_set = splits.right_set.astype(np.int32)
    return Walks(roots, depths, nodes.view(np.uint8), right_set, splits.right_sets)


@kernel
def find_leaves(layout: Layout, walks: Walks, X: Bytes, block: Floats, leaves: Indices) -> None:
    """Fill `leaves`, trees × rows, with the node at which each row leaves each tree."""
    n_trees, lane_rows = len(leaves), local(np.int32, BLOCK)
    for start in range(0, len(X), BLOCK):
        n_rows = min(BLOCK, len(X) - start)
        load_block(layout, X, start, n_rows, block)
        # With few rows, neighbouring trees fill the lanes.
        together = min(n_trees, BLOCK // n_rows) if n_rows == len(X) else 1
        for tree in range(together):
            for r in range(n_rows):
                lane_rows[tree * n_rows + r] = r
        for first in range(0, n_trees, together):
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
    right_set, words = pointer(walks.right_set, 0), pointer_as(walks.right_sets, np.int64)
    for lane in range(n_lanes):
        node = at[lane]
        cell = links[4 * node + 2] + rows[lane]
        right = np.int64(not values[cell] <= thresholds[2 * node])
        if categories:
            code = codes[cell]
            right |= (words[4 * right_set[node] + ((code >> 6) & 3)] >> (code & 63)) & 1
        at[lane] = links[4 * node + 3] + right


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
