"""Rows are scored a block at a time, with the block turned so that each feature is one run.

Every split then becomes the same test, `not value <= threshold` for "go right", under which NaN
goes right. A split that sends gaps left reads a second copy of its feature, with -inf for NaN.
"""

from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import MAX_CATEGORIES, BitSets, Bytes, Flags, Floats, Ints
from stumpwise.core.intrinsics import choose, pointer
from stumpwise.core.jit import routine
from stumpwise.core.matrix import read_column
from stumpwise.core.model import LEAF, NUMERIC, Model

BLOCK = 256
CACHE_LINE = 8  # in floats
# A little over a power of two, so that a block's columns fall in different cache sets.
STRIDE = BLOCK + CACHE_LINE
_MISSING_CODE = MAX_CATEGORIES
# Adding this to a category code puts the code in the lowest bits of the float.
_CODE_BIAS = 2.0**52


class Layout(NamedTuple):
    """Which features a block holds: the j-th of `features` is in columns 2j and 2j + 1."""

    features: Ints
    categorical: Flags
    n_features: int


class Splits(NamedTuple):
    """The forest's nodes as tests on a block. A leaf's test always fails, which keeps it put."""

    offset: Ints  # where the node's column starts in the block
    threshold: Floats
    left: Ints  # in the whole forest
    right_set: Ints  # a row of `right_sets`; row 0 is empty, for numeric splits
    right_sets: BitSets


def lay_out(model: Model) -> tuple[Layout, Splits]:
    forest = model.forest
    leaf, numeric = forest.feature == LEAF, forest.category_set == NUMERIC
    used = np.zeros(model.n_features + 1, dtype=bool)
    used[forest.feature] = True
    features = np.flatnonzero(used[:-1])
    position = np.zeros(len(used), dtype=np.int64)
    position[features] = np.arange(len(features))
    roots = np.repeat(forest.tree_start[:-1], np.diff(forest.tree_start))

    by_category = np.flatnonzero(~numeric & ~leaf)
    right_sets = np.zeros((len(by_category) + 1, 4), dtype=np.uint64)
    right_sets[1:] = ~forest.category_sets[forest.category_set[by_category]]
    missing_bit = np.uint64(1 << _MISSING_CODE % 64)
    right_sets[1:, -1] &= ~missing_bit
    right_sets[1:, -1] |= missing_bit * ~forest.missing_left[by_category]
    right_set = np.zeros(len(leaf), dtype=np.int64)
    right_set[by_category] = np.arange(1, len(right_sets))

    return Layout(features, model.categorical[features], model.n_features), Splits(
        offset=(2 * position[forest.feature] + (forest.missing_left & numeric & ~leaf)) * STRIDE,
        threshold=np.where(leaf, np.nan, np.where(numeric, forest.threshold, np.inf)),
        left=np.where(leaf, np.arange(len(leaf)) - 1, roots + forest.left),
        right_set=right_set,
        right_sets=right_sets,
    )


def block_size(layout: Layout, spare_columns: int = 0) -> int:
    return (2 * max(1, len(layout.features)) + spare_columns) * STRIDE + CACHE_LINE


@routine
def load_block(layout: Layout, X: Bytes, start: int, n_rows: int, block: Floats) -> None:
    """Turn `n_rows` rows from `start` of a matrix, given as rows of bytes, into `block`."""
    for j in range(len(layout.features)):
        column, copy = pointer(block, 2 * j * STRIDE), pointer(block, (2 * j + 1) * STRIDE)
        read_column(X, layout.n_features, layout.features[j], start, n_rows, column)
        if layout.categorical[j]:
            for r in range(n_rows):
                code = column[r]
                known = (code >= 0) & (code < MAX_CATEGORIES) & (code == np.floor(code))
                column[r] = choose(known, code, _MISSING_CODE) + _CODE_BIAS
        else:
            for r in range(n_rows):
                copy[r] = choose(np.isnan(column[r]), -np.inf, column[r])
