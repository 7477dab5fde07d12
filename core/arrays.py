"""The array types of the core, and why each has its width."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Weights, thresholds and scores. Values are compared as float64, so that 16777216 and
# 16777217 can be separated.
Floats = NDArray[np.float64]
# Rows × features. float32 is read as it is, which saves a copy of the largest array.
Matrix = NDArray[np.float64] | NDArray[np.float32]
# Sums of fixed-point weights: integers add and subtract exactly, in any order.
Ints = NDArray[np.int64]
# Positions of rows and nodes, and class codes; half the memory traffic of int64.
Indices = NDArray[np.int32]
Flags = NDArray[np.bool_]
# A value's bin: 255 bins for values and one for missing.
Bins = NDArray[np.uint8]
# Memory that a kernel reads as another type.
Bytes = NDArray[np.uint8]
# Sets of bins or category codes, 256 bits in four words.
BitSets = NDArray[np.uint64]
# Structured arrays, whose fields kernels read by name.
Records = NDArray[Any]
Record = Any

MAX_BINS = 255
MAX_CATEGORIES = MAX_BINS


def as_matrix(X: NDArray[Any]) -> Matrix:
    """`X` in C order and one of the two float types, copied only if it must be."""
    if X.dtype == np.float32:
        return np.ascontiguousarray(X, np.float32)
    return np.ascontiguousarray(X, np.float64)


def as_bytes(X: Matrix) -> Bytes:
    """A C-ordered matrix as read-only rows of bytes, so that one compiled kernel takes them all."""
    raw = X.view(np.uint8)
    raw.flags.writeable = False
    return raw
