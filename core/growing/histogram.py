"""Adding rows to histograms."""

from stumpwise.core.growing.state import GATHER, Grower, Rows, Rules, Scratch
from stumpwise.core.intrinsics import Pointer, add_pair, advance, pointer
from stumpwise.core.jit import inlined, routine

# Features whose cells are updated in one pass: enough to share the cost of reading a row,
# few enough for their cells to stay in the first-level cache.
_GROUP = 4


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
    """Add `amounts`, indexed `by_row` or else in step with `rows`."""
    rules = grower.rules
    for start in range(0, n_rows, GATHER):
        some, n = advance(rows, start), min(GATHER, n_rows - start)
        if by_row:
            amount = pointer(scratch.amount, 0)
            for i in range(n):
                amount[i] = amounts[some[i]]
        else:
            amount = advance(amounts, start)
        channel = pointer(scratch.channel, 0)
        gather_channels(rules, grower.rows, some, n, amount, channel)
        if rules.quantity:
            _add_features(grower, slot, first, last, some, n, amount, channel, 2, True)
        elif rules.n_channels == 2:
            _add_features(grower, slot, first, last, some, n, amount, channel, 2, False)
        else:
            width = rules.n_channels
            _add_features(grower, slot, first, last, some, n, amount, channel, width, False)


@inlined
def gather_channels(
    rules: Rules, rows: Rows, some: Pointer, n: int, amount: Pointer, channel: Pointer
) -> None:
    if rules.quantity:
        target, per_span = pointer(rows.target, 0), 1 / rules.target_span
        for i in range(n):
            t = (target[some[i]] - rules.target_low) * per_span
            channel[i] = min(int(amount[i] * t), amount[i])
    else:
        label = pointer(rows.label, 0)
        for i in range(n):
            channel[i] = label[some[i]]


@inlined
def add_to_cell(cell: Pointer, amount: int, channel: int, quantity: bool) -> None:
    if quantity:
        add_pair(cell, amount - channel, channel)
    else:
        cell[channel] += amount


@inlined
def _add_features(
    grower: Grower,
    slot: int,
    first: int,
    last: int,
    rows: Pointer,
    n: int,
    amounts: Pointer,
    channels: Pointer,
    width: int,
    quantity: bool,
) -> None:
    bins, cells, offsets = grower.rows.bins, grower.histograms[slot], grower.offsets
    stride = bins.shape[1]
    grouped = last - (last - first) % _GROUP
    for f in range(first, grouped, _GROUP):
        b0, b1 = pointer(bins, f * stride), pointer(bins, (f + 1) * stride)
        b2, b3 = pointer(bins, (f + 2) * stride), pointer(bins, (f + 3) * stride)
        h0, h1 = pointer(cells, offsets[f]), pointer(cells, offsets[f + 1])
        h2, h3 = pointer(cells, offsets[f + 2]), pointer(cells, offsets[f + 3])
        for i in range(n):
            row, amount, channel = rows[i], amounts[i], channels[i]
            c0, c1, c2, c3 = b0[row] * width, b1[row] * width, b2[row] * width, b3[row] * width
            add_to_cell(advance(h0, c0), amount, channel, quantity)
            add_to_cell(advance(h1, c1), amount, channel, quantity)
            add_to_cell(advance(h2, c2), amount, channel, quantity)
            add_to_cell(advance(h3, c3), amount, channel, quantity)
    for f in range(grouped, last):
        b0, h0 = pointer(bins, f * stride), pointer(cells, offsets[f])
        for i in range(n):
            add_to_cell(advance(h0, b0[rows[i]] * width), amounts[i], channels[i], quantity)
