"""Finding a feature's best split in its histogram.

Every split is a cut in a list of the occupied bins. A number's list is in order of value, with
the missing bin last and then first. A category's list is in order of one class's share, which
holds the best subset for two classes and for a quantity.

Scores are rounded to 36 bits, so that splits which are equally good in exact arithmetic tie,
and the earlier one wins.
"""

import math
from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import Record
from stumpwise.core.chance import uniform
from stumpwise.core.intrinsics import Pointer, advance, choose, local
from stumpwise.core.jit import HAS_AVX512, inlined, routine, summing

# With many classes, a category is tried in the order of this many of the heavier ones.
_MAX_ORDERINGS = 4
# Gains under about 1e-29 of a node's weight are rounding, and tie with 0.
_GAIN_FLOOR = 1e-18
EVERY_CUT = -1
_MANY_CUTS, _MOST_CUTS = 12, 256
_MOST_SUMS = 2 * _MOST_CUTS
# Loops are padded to a multiple of this, since a last, odd part would not be vectorised.
_LANES = 8


class Node(NamedTuple):
    """What a search needs to know about the node that it splits."""

    totals: Pointer
    n_channels: int
    total: int
    unit0: float
    unit1: float
    entropy: bool
    min_leaf: int
    count_mask: int
    cut_seed: int  # picks the one cut that each number may offer, unless EVERY_CUT


@inlined
def forget(best: Record) -> None:
    best.score, best.feature = -math.inf, -1


@routine
def try_feature(
    node: Node,
    feature: int,
    categorical: bool,
    missing_bin: int,
    cells: Pointer,
    bins: Pointer,
    n_bins: int,
    left: Pointer,
    keys: Pointer,
    best: Record,
) -> None:
    """Improve `best` if this feature can. `bins` lists its occupied bins, in any order after."""
    if not categorical:
        gaps = n_bins > 1 and bins[n_bins - 1] == missing_bin
        first, last = 1, n_bins - 1
        if node.cut_seed != EVERY_CUT:
            first = last = _random_cut(uniform(node.cut_seed, feature), bins, n_bins - gaps)
        _try_cuts(node, feature, cells, bins, n_bins, first, min(last, n_bins - 1), left, best)
        if gaps and n_bins > 2:
            for j in range(n_bins - 1, 0, -1):
                bins[j] = bins[j - 1]
            bins[0] = missing_bin
            _try_cuts(
                node, feature, cells, bins, n_bins, first + 1, min(last + 1, n_bins - 1), left, best
            )
        return
    n_tried = 0
    for channel in range(node.n_channels):
        heavy = node.totals[channel] >= node.total // node.n_channels
        if n_tried < _MAX_ORDERINGS and (channel == 1 if node.n_channels == 2 else heavy):
            _sort_by_share(cells, node.n_channels, channel, bins, n_bins, keys)
            _try_cuts(node, feature, cells, bins, n_bins, 1, n_bins - 1, left, best)
            n_tried += 1


@inlined
def _random_cut(draw: float, bins: Pointer, n_bins: int) -> int:
    """The cut at a random place between the first bin and the last."""
    place, cut = bins[0] + draw * (bins[n_bins - 1] - bins[0]), 0
    for j in range(n_bins):
        cut += bins[j] <= place
    return cut


@routine
def _sort_by_share(
    cells: Pointer, width: int, channel: int, bins: Pointer, n_bins: int, keys: Pointer
) -> None:
    for j in range(n_bins):
        cell, total = advance(cells, bins[j] * width), 0
        for c in range(width):
            total += cell[c]
        keys[j] = cell[channel] / total
    gap = 1
    while gap < n_bins // 9:
        gap = 3 * gap + 1
    while gap:  # Shell sort
        for j in range(gap, n_bins):
            key, moved, at = keys[j], bins[j], j
            while at >= gap and keys[at - gap] > key:
                keys[at], bins[at] = keys[at - gap], bins[at - gap]
                at -= gap
            keys[at], bins[at] = key, moved
        gap //= 3


@routine
def _try_cuts(
    node: Node,
    feature: int,
    cells: Pointer,
    bins: Pointer,
    n_bins: int,
    first_cut: int,
    last_cut: int,
    left: Pointer,
    best: Record,
) -> None:
    before = best.score
    if node.n_channels == 2 and not node.entropy:
        _cut_two_channels(node, cells, bins, first_cut, last_cut, best)
    else:
        _cut_any_channels(node, cells, bins, first_cut, last_cut, left, best)
    if best.score > before:
        best.feature, best.n_bins = feature, n_bins
        for j in range(n_bins):
            best.bins[j] = bins[j]


@inlined
def _cut_two_channels(
    node: Node, cells: Pointer, bins: Pointer, first_cut: int, last_cut: int, best: Record
) -> None:
    weight = _weight(node, node.totals, node.total)
    floor = _GAIN_FLOOR * weight * weight
    if HAS_AVX512 and last_cut - first_cut >= _MANY_CUTS:
        score, cut = _best_of_many_cuts(node, cells, bins, first_cut, last_cut, floor)
        if not score > best.score:
            return
        first_cut = last_cut = cut
    bar = max(best.score - floor, -1.0)
    sum0 = sum1 = 0
    for j in range(first_cut - 1):
        sum0 += cells[2 * bins[j]]
        sum1 += cells[2 * bins[j] + 1]
    for cut in range(first_cut, last_cut + 1):
        sum0 += cells[2 * bins[cut - 1]]
        sum1 += cells[2 * bins[cut - 1] + 1]
        gap, left, right = _sides(node, sum0, sum1)
        sizes = left * right
        if gap * gap >= bar * sizes and _fills_leaves(node, sum0 + sum1):
            score = _rounded(gap * gap / sizes + floor)
            if score > best.score:
                best.score, best.cut, bar = score, cut, score - floor
                best.gain = 2 * gap * gap / sizes / weight
                best.left_heavier = _rounded(left) >= _rounded(right)


@routine
def _best_of_many_cuts(
    node: Node, cells: Pointer, bins: Pointer, first_cut: int, last_cut: int, floor: float
) -> tuple[float, int]:
    """The highest score and its first cut, in loops without branches.

    They pay only where a vector of int64 becomes one of floats in a single step.
    """
    sums, sum0, sum1 = local(np.int64, _MOST_SUMS), 0, 0
    for j in range(last_cut):
        cell = advance(cells, 2 * bins[j])
        sum0, sum1 = sum0 + cell[0], sum1 + cell[1]
        sums[2 * j], sums[2 * j + 1] = sum0, sum1
    # A score's bits are in its order, and the 17 that rounding clears can hold its place.
    top = -1
    for j in range(-(-last_cut // _LANES) * _LANES):
        sum0, sum1 = sums[2 * j], sums[2 * j + 1]
        gap, left, right = _sides(node, sum0, sum1)
        score = _rounded(gap * gap / (left * right) + floor)
        allowed = (first_cut <= j + 1) & (j < last_cut) & _fills_leaves(node, sum0 + sum1)
        key = np.float64(score).view(np.int64) & -_MOST_CUTS | (_MOST_CUTS - 1 - j)
        top = max(top, choose(allowed & (score >= 0), key, -1))
    return np.int64(top & -_MOST_CUTS).view(np.float64), _MOST_CUTS - (top & (_MOST_CUTS - 1))


@inlined
def _sides(node: Node, sum0: int, sum1: int) -> tuple[float, float, float]:
    """Gini as a gap between the sides, which loses no digits when small; and their weights."""
    left0, left1 = sum0 * node.unit0, sum1 * node.unit1
    right0, right1 = (node.totals[0] - sum0) * node.unit0, (node.totals[1] - sum1) * node.unit1
    return left1 * right0 - left0 * right1, left0 + left1, right0 + right1


@routine
def _cut_any_channels(
    node: Node,
    cells: Pointer,
    bins: Pointer,
    first_cut: int,
    last_cut: int,
    left: Pointer,
    best: Record,
) -> None:
    width, n_left, before = node.n_channels, 0, best.score
    for c in range(width):
        left[c] = 0
    for cut in range(1, last_cut + 1):
        cell = advance(cells, bins[cut - 1] * width)
        for c in range(width):
            left[c] += cell[c]
            n_left += cell[c]
        if cut >= first_cut and _fills_leaves(node, n_left):
            score = -_rounded(_impurity(node, left, n_left))
            if score > best.score:
                best.score, best.cut = score, cut
                best.left_heavier = 2 * _weight(node, left, n_left) >= _weight(
                    node, node.totals, node.total
                )
    if best.score > before:
        best.gain = max(0.0, _impurity(node, node.totals, node.total) + best.score)


@inlined
def _impurity(node: Node, left: Pointer, n_left: int) -> float:
    """The two sides' impurities, each times its weight, as a sum of terms that never cancel."""
    if not node.entropy:
        return _gini(node.totals, left, node.n_channels, n_left, node.total - n_left)
    left_weight = _weight(node, left, n_left)
    right_weight = float(node.total - n_left)
    if node.n_channels == 2:
        right_weight = (node.totals[0] - left[0]) * node.unit0
        right_weight += (node.totals[1] - left[1]) * node.unit1
    bits = 0.0
    for c in range(node.n_channels):
        unit = node.unit1 if c == 1 else node.unit0
        on_left, on_right = left[c] * unit, (node.totals[c] - left[c]) * unit
        if on_left > 0:
            bits += on_left * math.log2(left_weight / on_left)
        if on_right > 0:
            bits += on_right * math.log2(right_weight / on_right)
    return bits


@summing
def _gini(totals: Pointer, left: Pointer, width: int, n_left: int, n_right: int) -> float:
    on_left = on_right = 0.0
    for c in range(width):
        right = totals[c] - left[c]
        on_left += float(left[c]) * float(n_left - left[c])
        on_right += float(right) * float(n_right - right)
    return on_left / n_left + on_right / max(n_right, 1)


@inlined
def _weight(node: Node, channels: Pointer, total: int) -> float:
    if node.n_channels == 2:
        return float(channels[0] * node.unit0 + channels[1] * node.unit1)
    return float(total)


@inlined
def _fills_leaves(node: Node, n_left: int) -> bool:
    mask = node.count_mask
    return min(n_left & mask, (node.total - n_left) & mask) >= node.min_leaf


@inlined
def _rounded(value: float) -> float:
    """Veltkamp's splitting: the nearest number of 36 bits."""
    scaled = value * (2.0**17 + 1)
    return scaled - (scaled - value)
