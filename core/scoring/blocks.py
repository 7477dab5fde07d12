"""Rows are scored a block at a time, with the block turned so that each feature is one run.

Every split then becomes the same test, `not value <= threshold` for "go right", under which NaN
goes right. A split that sends gaps left reads a second copy of its feature, with -inf for NaN.
"""

from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import MAX_CATEGORIES, Bytes, Flags, Ints
from stumpwise.core.intrinsics import Pointer, advance, choose
from stumpwise.core.jit import inlined
from stumpwise.core.matrix import read_column

BLOCK = 256
CACHE_LINE = 8  # in floats
MISSING_CODE = MAX_CATEGORIES
# Adding this to a category code puts the code in the lowest bits of the float.
_CODE_BIAS = 2.0**52


class Layout(NamedTuple):
    """Which features a block holds: the j-th of `features` is in columns 2j and 2j + 1."""

    features: Ints
    categorical: Flags
    n_features: int


def n_columns(layout: Layout) -> int:
    """Leaves read a column too, so there is always one."""
    return 2 * max(1, len(layout.features))


@inlined
def load_block(
    layout: Layout, X: Bytes, start: int, n_rows: int, block: Pointer, stride: int
) -> None:
    """Turn `n_rows` rows from `start` of a matrix, given as rows of bytes, into `block`."""
    for j, feature in enumerate(layout.features):
        read_column(X, layout.n_features, feature, start, n_rows, advance(block, 2 * j * stride))
    # Only now, since a vector cannot be read from values that are still being stored one by one.
    for j in range(len(layout.features)):
        column, copy = advance(block, 2 * j * stride), advance(block, (2 * j + 1) * stride)
        if layout.categorical[j]:
            for r in range(n_rows):
                code = column[r]
                known = (code >= 0) & (code < MAX_CATEGORIES) & (code == np.floor(code))
                column[r] = choose(known, code, MISSING_CODE) + _CODE_BIAS
        else:
            for r in range(n_rows):
                copy[r] = choose(np.isnan(column[r]), -np.inf, column[r])
