"""Trees of up to 256 leaves, swept over a block of rows in which every value is one byte.

A number becomes its rank among the thresholds on its feature, and a category one bit. Each row
holds a *slot*, which one child of a node inherits. A *step* moves the rows that are in a node's
slot and pass its test to the other child's slot. Every row takes every step, but dozens of rows
fit in one instruction, which beats walking once there are enough of them.
"""

from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import MAX_BINS, Bytes, Flags, Floats, Indices, Ints
from stumpwise.core.binning import rank_values
from stumpwise.core.intrinsics import choose, local, pointer, to_cache_line
from stumpwise.core.jit import kernel, routine
from stumpwise.core.matrix import read_column
from stumpwise.core.model import LEAF, NUMERIC, Forest, Model
from stumpwise.core.scoring.blocks import BLOCK

MOST_LEAVES = 256
_CODES_A_COLUMN = 8


class Columns(NamedTuple):
    """The j-th is in the block twice: at 2j with gaps as its highest byte, at 2j + 1 as 0."""

    feature: Ints
    # Columns × 256: sorted thresholds, or for categories the code of the lowest bit.
    cuts: Floats
    categorical: Flags
    n_features: int


class Sweeps(NamedTuple):
    columns: Columns
    step_start: Ints  # for each tree
    offset: Indices  # where a step's column starts in the block
    steps: Bytes  # steps × 4: rows in a slot go to another if their byte & a mask > a rank
    slot_start: Ints  # for each tree
    leaf: Indices  # for each slot


def plan_sweeps(model: Model) -> Sweeps:
    forest = model.forest
    inner = np.flatnonzero(forest.feature != LEAF)
    by_number = forest.category_set[inner] == NUMERIC
    numeric, categorical = np.flatnonzero(by_number), np.flatnonzero(~by_number)
    ranked, cuts, rank_column, rank = _rank_thresholds(forest, inner[numeric])
    marked, first_codes, owner, mark_column, mask = _mark_categories(forest, inner[categorical])
    missing_left = forest.missing_left[inner]

    # A row moves right past a threshold, and away from the side of gaps for a marked category.
    slot, other_slot, leaf, slot_start = _deal_slots(forest, inner, by_number | missing_left)
    split = np.append(numeric, categorical[owner])
    column = np.append(2 * rank_column + missing_left[numeric], 2 * (len(ranked) + mark_column))
    steps = np.empty((len(split), 4), dtype=np.uint8)
    steps[:, 0], steps[:, 1] = slot[split], other_slot[split]
    steps[: len(numeric), 2], steps[: len(numeric), 3] = 0xFF, rank
    steps[len(numeric) :, 2], steps[len(numeric) :, 3] = mask, 0
    order = split.argsort(kind="stable")
    features = np.append(ranked, marked)
    columns = Columns(
        feature=features,
        cuts=np.vstack([cuts, np.tile(first_codes[:, None], MAX_BINS + 1)]),
        categorical=np.arange(len(features)) >= len(ranked),
        n_features=model.n_features,
    )
    return Sweeps(
        columns=columns,
        step_start=inner[split[order]].searchsorted(forest.tree_start),
        offset=(column[order] * BLOCK).astype(np.int32),
        steps=steps.take(order, axis=0),
        slot_start=slot_start,
        leaf=leaf,
    )


def _rank_thresholds(forest: Forest, nodes: Ints) -> tuple[Ints, Floats, Ints, Ints]:
    """Each column's feature and cuts; then each node's column and its rank there."""
    values, of_node = np.unique(forest.threshold[nodes], return_inverse=True)
    keys = forest.feature[nodes].astype(np.int64) * len(values) + of_node
    keys, of_node = np.unique(keys, return_inverse=True)
    feature, value = np.divmod(keys, len(values))
    # A feature with more thresholds than a byte can rank gets further columns.
    rank = (np.arange(len(keys)) - feature.searchsorted(feature)) % MAX_BINS
    column = np.cumsum(rank == 0) - 1
    cuts = np.full((np.count_nonzero(rank == 0), MAX_BINS + 1), np.inf)
    cuts[column, rank] = values[value]
    return feature[rank == 0], cuts, column[of_node], rank[of_node]


def _mark_categories(forest: Forest, nodes: Ints) -> tuple[Ints, Ints, Ints, Ints, Bytes]:
    """Each column's feature and first code; then each step's node, column and mask."""
    sets = forest.category_sets[forest.category_set[nodes]].astype("<u8").view(np.uint8)
    apart = np.where(forest.missing_left[nodes, None], ~sets, sets)
    apart[:, -1] &= 0x7F  # 255 is no code
    owner, part = np.nonzero(apart)
    keys = forest.feature[nodes[owner]].astype(np.int64) * apart.shape[1] + part
    keys, column = np.unique(keys, return_inverse=True)
    feature, first_part = np.divmod(keys, apart.shape[1])
    return feature, first_part * _CODES_A_COLUMN, owner, column, apart[owner, part]


def _deal_slots(
    forest: Forest, inner: Ints, left_inherits: Flags
) -> tuple[Ints, Ints, Indices, Ints]:
    """Each inner node's slot and its other child's; each slot's leaf; each tree's first slot."""
    roots = forest.tree_start[:-1]
    first_inner = inner.searchsorted(forest.tree_start)
    tree = np.repeat(np.arange(len(forest)), np.diff(first_inner))
    left = roots[tree] + forest.left[inner]
    slot_start = first_inner + np.arange(len(first_inner))
    slot = np.empty(len(forest.feature), dtype=np.int64)
    slot[roots] = slot_start[:-1]
    slot[left + left_inherits] = other = np.arange(len(inner)) + tree + 1
    giver = np.arange(len(slot))
    giver[left + ~left_inherits] = inner
    while not np.array_equal(further := giver[giver], giver):
        giver = further
    slot = slot[giver]
    leaves = np.flatnonzero(forest.feature == LEAF)
    leaf = np.empty(len(leaves), dtype=np.int32)
    leaf[slot[leaves]] = leaves
    return slot[inner] - slot_start[tree], other - slot_start[tree], leaf, slot_start


def empty_block(sweeps: Sweeps) -> Bytes:
    return np.empty(BLOCK * (2 * len(sweeps.columns.feature) + 1), dtype=np.uint8)


@kernel
def find_leaves(sweeps: Sweeps, X: Bytes, block: Bytes, leaves: Indices) -> None:
    """Fill `leaves`, trees × rows, with the node at which each row leaves each tree."""
    at, offsets = local(np.uint8, BLOCK), pointer(sweeps.offset, 0)
    block = block[to_cache_line(block) :]
    for start in range(0, len(X), BLOCK):
        n_rows = min(BLOCK, len(X) - start)
        _load_block(sweeps.columns, X, start, n_rows, block)
        for tree in range(len(leaves)):
            for r in range(BLOCK):
                at[r] = 0
            for i in range(sweeps.step_start[tree], sweeps.step_start[tree + 1]):
                column, step = pointer(block, offsets[i]), pointer(sweeps.steps, 4 * i)
                slot, other_slot, mask, rank = step[0], step[1], step[2], step[3]
                # In this form, the test need not wait for the step before.
                for r in range(BLOCK):
                    leaving = choose(np.uint8(column[r] & mask) > rank, slot, other_slot)
                    at[r] = choose(at[r] == leaving, other_slot, at[r])
            leaf = pointer(sweeps.leaf, sweeps.slot_start[tree])
            out = pointer(leaves, tree * len(X) + start)
            for r in range(n_rows):
                out[r] = leaf[at[r]]


@routine
def _load_block(columns: Columns, X: Bytes, start: int, n_rows: int, block: Bytes) -> None:
    values = local(np.float64, BLOCK)
    for j in range(len(columns.feature)):
        read_column(X, columns.n_features, columns.feature[j], start, n_rows, values)
        high, low = pointer(block, 2 * j * BLOCK), pointer(block, (2 * j + 1) * BLOCK)
        cuts = pointer(columns.cuts, j * (MAX_BINS + 1))
        if columns.categorical[j]:
            first_code = cuts[0]
            for r in range(n_rows):
                bit = values[r] - first_code
                known = (bit >= 0) & (bit < _CODES_A_COLUMN) & (bit == np.floor(bit))
                high[r] = np.int64(known) << int(choose(known, bit, 0.0))
            continue
        rank_values(cuts, values, n_rows, 0, low)
        for r in range(n_rows):
            high[r] = choose(np.isnan(values[r]), np.uint8(0xFF), low[r])
