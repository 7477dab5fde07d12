"""Reading a matrix of either float type, passed to a kernel by `arrays.as_bytes`."""

import numpy as np

from stumpwise.core.arrays import Bytes
from stumpwise.core.intrinsics import Pointer, pointer_as
from stumpwise.core.jit import inlined, routine


@routine
def read_column(X: Bytes, width: int, column: int, start: int, n_rows: int, out: Pointer) -> None:
    """Copy part of a column of a matrix `width` wide to `out`, as float64."""
    first = start * width + column
    if X.shape[1] == 4 * width:
        _gather(pointer_as(X, np.float32), first, width, n_rows, out)
    else:
        _gather(pointer_as(X, np.float64), first, width, n_rows, out)


@inlined
def _gather(values: Pointer, first: int, step: int, count: int, out: Pointer) -> None:
    for r in range(count):
        out[r] = values[first + r * step]
