"""The weighted median of trees' outputs: the first, in order, whose cumulative weight is half."""

import numpy as np

from stumpwise.core.arrays import Floats, Ints
from stumpwise.core.intrinsics import choose, local, pointer, to_cache_line
from stumpwise.core.jit import inlined, kernel

# A little under half, so that rounding in the sums cannot decide an exact tie.
HALF = 0.5 - 1e-12
_TOGETHER = 32


def empty_work(n_trees: int) -> Floats:
    return np.empty((n_trees + 1) * _TOGETHER)


@kernel
def weighted_medians(outputs: Floats, weight: Floats, work: Floats, out: Floats) -> None:
    """The median of each row's outputs, which are trees × rows."""
    work = work[to_cache_line(work) :]
    n_rows, half = outputs.shape[1], 0.0
    for tree in range(len(outputs)):
        half += HALF * weight[tree]
    # Given a constant, the compiler keeps the rows' state in registers.
    for start in range(0, n_rows - n_rows % _TOGETHER, _TOGETHER):
        _bisect(outputs, weight, half, start, _TOGETHER, work, out)
    _bisect(outputs, weight, half, n_rows - n_rows % _TOGETHER, n_rows % _TOGETHER, work, out)


@inlined
def _bisect(
    outputs: Floats, weight: Floats, half: float, start: int, n: int, work: Floats, out: Floats
) -> None:
    """Close in on the medians of `n` rows at once, from their lowest and highest outputs."""
    low, high = local(np.float64, _TOGETHER), local(np.float64, _TOGETHER)
    pivot, below = local(np.float64, _TOGETHER), local(np.float64, _TOGETHER)
    last_below, first_above = local(np.float64, _TOGETHER), local(np.float64, _TOGETHER)
    for r in range(n):
        low[r], high[r] = np.inf, -np.inf
    for tree in range(len(outputs)):
        # Side by side, so that the passes below stay in the first-level cache.
        source, values = pointer(outputs, tree * len(out) + start), pointer(work, tree * n)
        for r in range(n):
            values[r] = source[r]
        for r in range(n):
            low[r] = choose(values[r] < low[r], values[r], low[r])
            high[r] = choose(values[r] > high[r], values[r], high[r])
    while True:
        n_open = 0
        for r in range(n):
            n_open += low[r] < high[r]
            middle = low[r] / 2 + high[r] / 2
            pivot[r] = choose((low[r] < middle) & (middle < high[r]), middle, low[r])
            below[r], last_below[r], first_above[r] = 0.0, low[r], high[r]
        if n_open == 0:
            break
        for tree in range(len(outputs)):
            values, vote = pointer(work, tree * n), weight[tree]
            for r in range(n):
                value, last, first = values[r], last_below[r], first_above[r]
                under = value <= pivot[r]
                below[r] = choose(under, below[r] + vote, below[r])
                last_below[r] = choose(under, choose(value > last, value, last), last)
                first_above[r] = choose(under, first, choose(value < first, value, first))
        for r in range(n):
            reached = below[r] >= half
            low[r] = choose(reached, low[r], first_above[r])
            high[r] = choose(reached, last_below[r], high[r])
    for r in range(n):
        out[start + r] = low[r]


@kernel
def running_medians(outputs: Floats, order: Ints, weight: Floats, links: Ints, out: Floats) -> None:
    """The median after each tree. `outputs`, its sorting `order` and `out` are rows × trees.

    Trees leave a sorted, linked list from the last to the first, and the median moves a few
    steps each time, so a row costs no more than its sort. `links` is 3 × (trees + 2).
    """
    n_trees = outputs.shape[1]
    before, after, place = links[0], links[1], links[2]
    for r in range(len(outputs)):
        # Places count from 1; place 0 and place n_trees + 1 are the ends of the list.
        total = 0.0
        after[0] = 1
        for i in range(1, n_trees + 1):
            before[i], after[i], place[order[r, i - 1]] = i - 1, i + 1, i
            total += weight[i - 1]
        at, reached = 0, 0.0
        for tree in range(n_trees - 1, -1, -1):
            while at == 0 or (reached < HALF * total and after[at] <= n_trees):
                at = after[at]
                reached += weight[order[r, at - 1]]
            while before[at] > 0 and reached - weight[order[r, at - 1]] >= HALF * total:
                reached -= weight[order[r, at - 1]]
                at = before[at]
            out[r, tree] = outputs[r, order[r, at - 1]]
            gone = place[tree]
            total -= weight[tree]
            reached -= weight[tree] * (gone <= at)
            at = before[at] if gone == at else at
            after[before[gone]], before[after[gone]] = after[gone], before[gone]
