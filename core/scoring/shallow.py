"""Trees of depth 3 or less, run as plain selects over as many rows as fit in the registers."""

from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import BitSets, Bytes, Floats, Indices, Record, Records
from stumpwise.core.bits import bit_of
from stumpwise.core.intrinsics import (
    Pointer,
    advance,
    pointer,
    pointer_as,
    to_cache_line,
)
from stumpwise.core.jit import inlined, kernel
from stumpwise.core.lanes import (
    N_LANES,
    Lanes,
    all_of,
    lanes_at,
    plus,
    store,
    where_at_most,
    where_equal,
)
from stumpwise.core.scoring.blocks import CACHE_LINE, Layout, load_block, n_columns
from stumpwise.core.scoring.walks import NODE, SET_NAN, STRIDE, Walks

DEPTH = 3
N_LEAVES = 2**DEPTH
_N_SPLITS = N_LEAVES - 1
# As an offset: every leaf below this split gives the same, so it need not be tested.
_IDLE = -1
_BITS_OF_TWO = 1 << 62

# A pass is one tree, padded to a full tree, with what its leaves add to one score.
PASS = np.dtype(
    [
        ("number", np.int32),
        ("score", np.int32),
        # Where its run of passes ends: those of one voting tree, or else those that add to one
        # score, of which only the first may have categorical splits.
        ("run_stop", np.int32),
        ("categorical", np.bool_),
        ("offset", np.int32, (_N_SPLITS,)),  # level by level
        # A tree that votes among many classes is run once, and each pass counts one class.
        ("vote", np.float64),  # what each of its leaves adds; 0 for any other tree
        ("threshold", np.float64, (_N_SPLITS,)),
        ("value", np.float64, (N_LEAVES,)),  # of a voting tree: the class
    ],
    align=True,
)
PASS_BYTES = PASS.itemsize + 8 * _N_SPLITS


class Selects(NamedTuple):
    passes: Records
    # Passes × splits × 2: the offset of a categorical split's codes, and the row of its set or 0.
    categories: Indices
    right_sets: BitSets


def plan_selects(
    layout: Layout, walks: Walks, column: Indices, value: Floats, weight: Floats
) -> Selects:
    nodes, levels = walks.nodes.view(NODE), [walks.roots[:, None]]
    for _ in range(DEPTH):
        above = levels[-1][..., None]
        levels.append(np.maximum(nodes["left"][above] + [0, 1], above).reshape(len(weight), -1))
    inner, leaves = np.hstack(levels[:-1]), levels[-1]
    columns, amounts = column[leaves], value[leaves] * weight[:, None, None]

    # One pass for each score that a tree touches.
    scores = columns[..., None] + np.arange(value.shape[1])
    n_scores = scores.max() + 1
    keys = np.arange(len(weight))[:, None, None] * n_scores + scores
    pairs, of_leaf = np.unique(keys, return_inverse=True)
    tree, score = np.divmod(pairs, n_scores)
    table = np.zeros((len(pairs), N_LEAVES))
    table[of_leaf.reshape(keys.shape), np.arange(N_LEAVES)[:, None]] = amounts
    alike = (amounts == amounts[:, :1]).all(axis=(1, 2)) & (value.shape[1] == 1)
    votes = alike & (walks.depths > 1) & (columns != columns[:, :1]).any(axis=1)
    vote = np.where(votes, amounts[:, 0, 0], 0.0)[tree]
    table = np.where(vote[:, None] != 0, columns[tree], table)

    splits = nodes[inner[tree]]
    offset = splits["offset"] // STRIDE * N_LANES
    right_set = np.maximum(splits["threshold"].view(np.int64), SET_NAN) - SET_NAN
    spare = (n_columns(layout) + np.arange(_N_SPLITS)) * N_LANES
    below = (table.reshape(len(table), 2**level, -1) for level in range(DEPTH))
    idle = np.hstack([(values == values[..., :1]).all(axis=2) for values in below])
    right_set[idle] = 0

    passes = np.zeros(len(pairs), PASS)
    passes["number"], passes["score"], passes["vote"], passes["value"] = tree, score, vote, table
    passes["categorical"] = right_set.any(axis=1)
    passes["offset"] = np.where(idle, _IDLE, np.where(right_set, spare, offset))
    joins = (score[1:] == score[:-1]) & (vote[:-1] == 0) & ~passes["categorical"][1:]
    joins = np.where(vote[1:] == 0, joins, tree[1:] == tree[:-1])
    stops = np.append(np.flatnonzero(~joins) + 1, len(passes))
    passes["run_stop"] = stops.repeat(np.diff(stops, prepend=0))
    passes["threshold"] = np.where(right_set, 0.5, splits["threshold"])
    return Selects(passes, np.stack([offset, right_set], axis=2, dtype=np.int32), walks.right_sets)


def empty_block(layout: Layout, n_outputs: int) -> Floats:
    """The features' columns, a spare one for each split, and the totals."""
    return np.empty((n_columns(layout) + _N_SPLITS + n_outputs) * N_LANES + CACHE_LINE)


@kernel
def sum_passes(
    layout: Layout,
    selects: Selects,
    n_trees: int,
    X: Bytes,
    block: Floats,
    apart: bool,
    out: Floats,
) -> None:
    """Sum the trees' outputs in `out`: scores × rows or, kept `apart`, trees × rows."""
    columns = pointer(block, to_cache_line(block))
    totals = advance(columns, len(block) - CACHE_LINE - len(out) * N_LANES)
    n_passes = len(selects.passes)
    while n_passes and selects.passes[n_passes - 1].number >= n_trees:
        n_passes -= 1
    for start in range(0, len(X), N_LANES):
        n_rows = min(N_LANES, len(X) - start)
        load_block(layout, X, start, n_rows, columns, N_LANES)
        # A total for each tree would not stay in the cache, so those go straight out.
        direct = apart and n_rows == N_LANES
        for cell in range(0 if apart else len(out) * N_LANES):
            totals[cell] = 0.0
        into, stride = (pointer(out, start), len(X)) if direct else (totals, N_LANES)
        _add_passes(selects, n_passes, n_rows, block, apart, into, stride)
        for output in range(0 if direct else len(out)):
            total, row = advance(totals, output * N_LANES), pointer(out, output * len(X) + start)
            for r in range(n_rows):
                row[r] = total[r]


@inlined
def _add_passes(
    selects: Selects,
    n_passes: int,
    n_rows: int,
    block: Floats,
    apart: bool,
    totals: Pointer,
    stride: int,
) -> None:
    passes, columns, first = selects.passes, pointer(block, to_cache_line(block)), 0
    while first < n_passes:
        tree = passes[first]
        stop, votes = first + 1 if apart else min(tree.run_stop, n_passes), tree.vote != 0
        if tree.categorical:
            _mark_categories(selects, first, n_rows, block)
        total = advance(totals, stride * (tree.number if apart else tree.score))
        sums = all_of(0.0) if votes or apart else lanes_at(total)
        for p in range(first, first + 1 if votes else stop):
            sums = plus(sums, _outputs(passes[np.uint64(p)], columns))
        if votes:
            for p in range(first, stop):
                total = advance(totals, stride * passes[p].score)
                store(total, plus(lanes_at(total), _votes(passes[p], sums)))
        else:
            store(total, sums)
        first = stop


@inlined
def _outputs(tree: Record, columns: Pointer) -> Lanes:
    if tree.offset[0] == _IDLE:
        return all_of(tree.value[0])
    if tree.offset[1] == tree.offset[2] == _IDLE:
        return _split(tree, 0, columns, all_of(tree.value[0]), all_of(tree.value[-1]))
    return _split(tree, 0, columns, _half(tree, 1, columns), _half(tree, 2, columns))


@inlined
def _half(tree: Record, node: int, columns: Pointer) -> Lanes:
    if tree.offset[node] == _IDLE:
        return all_of(tree.value[4 * node - 4])
    left, right = _quarter(tree, 2 * node + 1, columns), _quarter(tree, 2 * node + 2, columns)
    return _split(tree, node, columns, left, right)


@inlined
def _quarter(tree: Record, node: int, columns: Pointer) -> Lanes:
    left = all_of(tree.value[2 * node - 6])
    if tree.offset[node] == _IDLE:
        return left
    return _split(tree, node, columns, left, all_of(tree.value[2 * node - 5]))


@inlined
def _split(tree: Record, node: int, columns: Pointer, left: Lanes, right: Lanes) -> Lanes:
    values = lanes_at(advance(columns, tree.offset[node]))
    return where_at_most(values, all_of(tree.threshold[node]), left, right)


@inlined
def _votes(tree: Record, classes: Lanes) -> Lanes:
    return where_equal(classes, all_of(tree.score), all_of(tree.vote), all_of(0.0))


@inlined
def _mark_categories(selects: Selects, p: int, n_rows: int, block: Floats) -> None:
    """Work each categorical split out into its spare column: 2 where the row goes right, or 0."""
    columns = advance(pointer_as(block, np.int64), to_cache_line(block))
    for node in range(_N_SPLITS):
        offset, right_set = selects.categories[p, node, 0], selects.categories[p, node, 1]
        if right_set == 0:
            continue
        codes, out = advance(columns, offset), advance(columns, selects.passes[p].offset[node])
        words = advance(pointer_as(selects.right_sets, np.int64), 4 * right_set)
        w0, w1, w2, w3 = words[0], words[1], words[2], words[3]
        # With few categories, all codes from the first word's last go one way.
        if w1 == w2 == w3 == w0 >> 63:
            for r in range(n_rows):
                out[r] = (w0 >> min(codes[r] & 255, 63) & 1) * _BITS_OF_TWO
            continue
        for r in range(n_rows):
            out[r] = bit_of(w0, w1, w2, w3, codes[r]) * _BITS_OF_TWO
