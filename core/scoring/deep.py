"""Trees of any depth, walked by many (tree, row) lanes in step, so that their loads overlap."""

import numpy as np

from stumpwise.core.arrays import Bytes, Floats, Indices
from stumpwise.core.intrinsics import Pointer, advance, local, pointer, pointer_as, prefetch
from stumpwise.core.jit import inlined, kernel
from stumpwise.core.scoring.blocks import BLOCK, Layout, load_block
from stumpwise.core.scoring.walks import SET_NAN, STRIDE, Walks


@kernel
def find_leaves(layout: Layout, walks: Walks, X: Bytes, blocks: Floats, leaves: Indices) -> None:
    """Fill `leaves`, trees × rows, with the node at which each row leaves each tree.

    `blocks` has room for all of `X`, so that each tree is fetched from memory only once.
    """
    n_trees, lane_rows = len(leaves), local(np.int32, BLOCK)
    for start in range(0, len(X), BLOCK):
        block = blocks[start // BLOCK]
        load_block(layout, X, start, min(BLOCK, len(X) - start), pointer(block, 0), STRIDE)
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
            code, right_set = codes[cell], max(bits[2 * node], SET_NAN) - SET_NAN
            right &= words[4 * right_set + ((code >> 6) & 3)] >> (code & 63)
        at[lane] = child = links[4 * node + 3] + right
        prefetch(advance(links, 4 * child))


@kernel
def add_leaves(
    leaves: Indices, column: Indices, value: Floats, weight: Floats, out: Floats
) -> None:
    """Add the weighted outputs of `leaves`, trees × rows, to `out`, scores × rows."""
    n_rows, width = leaves.shape[1], value.shape[1]
    columns, values, totals = pointer(column, 0), pointer(value, 0), pointer(out, 0)
    for tree in range(len(leaves)):
        at, factor = pointer(leaves, tree * n_rows), weight[tree]
        if len(out) == 1:
            for r in range(n_rows):
                totals[r] += values[at[r]] * factor
            continue
        for k in range(width):
            for r in range(n_rows):
                totals[(columns[at[r]] + k) * n_rows + r] += values[at[r] * width + k] * factor
