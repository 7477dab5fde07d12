"""Adding rows to histograms."""

import numpy as np

from stumpwise.core.growing.state import GATHER, Grower, Rows, Rules, Scratch
from stumpwise.core.intrinsics import Pointer, add_pair, advance, pointer
from stumpwise.core.jit import inlined, routine

# Features whose cells are updated in one pass: enough to share the cost of reading a row,
# few enough for their cells to stay in the first-level cache.
_GROUP = 4
# Where a row's amount is: in step with the list of rows, or at the row's number, which in an
# unbroken run need not be read.
IN_STEP, BY_ROW, IN_ORDER = range(3)


@routine
def build(
    grower: Grower, scratch: Scratch, slot: int, first: int, last: int, rows: Pointer, n_rows: int
) -> None:
    """Make `slot` the histogram of `rows`, for the features from `first` to `last`."""
    cells = pointer(grower.histograms[slot], 0)
    for cell in range(grower.offsets[first], grower.offsets[last]):
        cells[cell] = 0
    add_rows(grower, scratch, slot, first, last, rows, n_rows, pointer(grower.rows.weight, 0), True)


@routine
def subtract(grower: Grower, whole: int, part: int, rest: int, first: int, last: int) -> None:
    start, n_cells = grower.offsets[first], grower.offsets[last] - grower.offsets[first]
    out, minus = pointer(grower.histograms[rest], start), pointer(grower.histograms[part], start)
    if whole == rest:
        for cell in range(n_cells):
            out[cell] -= minus[cell]
    else:
        plus = pointer(grower.histograms[whole], start)
        for cell in range(n_cells):
            out[cell] = plus[cell] - minus[cell]


@routine
def add_rows(
    grower: Grower,
    scratch: Scratch,
    slot: int,
    first: int,
    last: int,
    rows: Pointer,
    n_rows: int,
    amounts: Pointer,
    by_row: bool,
) -> None:
    """Add `amounts`, indexed `by_row` or else in step with `rows`, which ascend."""
    rules, entries = grower.rules, pointer(scratch.entries, 0)
    for start in range(0, n_rows, GATHER):
        some, n = advance(rows, start), min(GATHER, n_rows - start)
        if not by_row:
            gather(rules, grower.rows, some, n, advance(amounts, start), IN_STEP, entries)
        elif some[n - 1] - some[0] == n - 1:
            gather(rules, grower.rows, some, n, amounts, IN_ORDER, entries)
        else:
            gather(rules, grower.rows, some, n, amounts, BY_ROW, entries)
        if rules.quantity:
            _add_features(grower, slot, first, last, some, n, entries, 2, True)
        elif rules.n_channels == 2:
            _add_features(grower, slot, first, last, some, n, entries, 2, False)
        else:
            _add_features(grower, slot, first, last, some, n, entries, rules.n_channels, False)


@inlined
def gather(
    rules: Rules, rows: Rows, some: Pointer, n: int, amounts: Pointer, how: int, entries: Pointer
) -> None:
    """Write each row's entry: its amount and its channel, or a quantity's two amounts."""
    label, target, first = pointer(rows.label, 0), pointer(rows.target, 0), some[0]
    if rules.quantity:
        per_span = 1 / rules.target_span
        for i in range(n):
            row = first + i if how == IN_ORDER else np.int64(some[i])
            amount = amounts[i if how == IN_STEP else row]
            high = min(int(amount * ((target[row] - rules.target_low) * per_span)), amount)
            entries[2 * i], entries[2 * i + 1] = amount - high, high
    else:
        for i in range(n):
            row = first + i if how == IN_ORDER else np.int64(some[i])
            entries[2 * i], entries[2 * i + 1] = amounts[i if how == IN_STEP else row], label[row]


@inlined
def add_to_cell(cell: Pointer, first: int, second: int, quantity: bool) -> None:
    """Add the two numbers of an entry."""
    if quantity:
        add_pair(cell, first, second)
    else:
        cell[second] += first


@inlined
def _add_features(
    grower: Grower,
    slot: int,
    first: int,
    last: int,
    rows: Pointer,
    n: int,
    entries: Pointer,
    width: int,
    quantity: bool,
) -> None:
    f = first
    while last - f >= _GROUP:
        _add_group(grower, slot, f, _GROUP, rows, n, entries, width, quantity)
        f += _GROUP
    if last - f >= 2:
        _add_group(grower, slot, f, 2, rows, n, entries, width, quantity)
        f += 2
    if f < last:
        _add_group(grower, slot, f, 1, rows, n, entries, width, quantity)


@inlined
def _add_group(
    grower: Grower,
    slot: int,
    first: int,
    size: int,
    rows: Pointer,
    n: int,
    entries: Pointer,
    width: int,
    quantity: bool,
) -> None:
    """`size` is 1, 2 or 4, and a constant, so that the tests on it vanish."""
    bins, cells, offsets = grower.rows.bins, grower.histograms[slot], grower.offsets
    f0, f1, f2, f3 = first, first + 1 % size, first + 2 % size, first + 3 % size
    b0, b1 = pointer(bins[f0], 0), pointer(bins[f1], 0)
    b2, b3 = pointer(bins[f2], 0), pointer(bins[f3], 0)
    h0, h1 = pointer(cells, offsets[f0]), pointer(cells, offsets[f1])
    h2, h3 = pointer(cells, offsets[f2]), pointer(cells, offsets[f3])
    for i in range(n):
        row, a, b = rows[i], entries[2 * i], entries[2 * i + 1]
        c0, c1, c2, c3 = b0[row] * width, b1[row] * width, b2[row] * width, b3[row] * width
        add_to_cell(advance(h0, c0), a, b, quantity)
        if size >= 2:
            add_to_cell(advance(h1, c1), a, b, quantity)
        if size == 4:
            add_to_cell(advance(h2, c2), a, b, quantity)
            add_to_cell(advance(h3, c3), a, b, quantity)
