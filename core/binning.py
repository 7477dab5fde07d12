"""Each value becomes a byte, once, so that trees count rows in bins and never sort them.

A feature with at most 255 distinct values is *exact*: each has its own bin. Others are cut at
quantiles. A category's bin is its code. The bin after a feature's last holds its missing values.
"""

from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import MAX_BINS, Bins, Bytes, Flags, Floats, Ints, Matrix, as_bytes
from stumpwise.core.data import sample_rows
from stumpwise.core.intrinsics import Pointer, advance, choose, count_of_16_below, local, pointer
from stumpwise.core.jit import inlined, kernel, routine
from stumpwise.core.matrix import read_column
from stumpwise.core.threads import run_in_slices

# Quantiles come from this many rows, about a hundred a bin.
_SAMPLE_ROWS = 24_000
_BLOCK = 1024
_CELLS_PER_THREAD = 100_000


class Features(NamedTuple):
    n_bins: Ints  # not counting the bin for missing values, whose number this is
    # Features × 256: the largest value that each bin takes. NaN for an unused category code.
    upper: Floats
    exact: Flags
    categorical: Flags


class Binned(NamedTuple):
    bins: Bins  # features × rows
    features: Features

    def take(self, rows: Ints) -> Binned:
        return Binned(self.bins.take(rows, axis=1), self.features)

    def without_rare_categories(self, min_rows: int) -> Binned:
        """Categories of fewer rows count as missing."""
        if min_rows == 1 or not self.features.categorical.any():
            return self
        bins, upper = self.bins.copy(), self.features.upper.copy()
        for feature in np.flatnonzero(self.features.categorical):
            rare = np.bincount(bins[feature], minlength=MAX_BINS + 1) < min_rows
            renumbered = np.where(rare, self.features.n_bins[feature], np.arange(MAX_BINS + 1))
            bins[feature] = renumbered.astype(np.uint8)[bins[feature]]
            upper[feature, rare] = np.nan
        return Binned(bins, self.features._replace(upper=upper))


def bin_matrix(X: Matrix, categorical: Flags, n_threads: int, rows: Ints | None = None) -> Binned:
    """With `rows`, as if `X` had no others."""
    n_rows, n_features = len(X if rows is None else rows), X.shape[1]
    n_threads = min(n_threads, 1 + X.size // _CELLS_PER_THREAD)
    features = Features(
        n_bins=np.zeros(n_features, dtype=np.int64),
        upper=np.full((n_features, MAX_BINS + 1), np.inf),
        exact=np.ones(n_features, dtype=bool),
        categorical=np.array(categorical, dtype=bool),
    )
    every = slice(None) if rows is None else rows
    if n_rows > _SAMPLE_ROWS:
        sampled = sample_rows(n_rows, _SAMPLE_ROWS)
        sample = X.take(sampled if rows is None else rows[sampled], axis=0)
    else:
        sample = X[every]

    def find_bins(start: int, stop: int) -> None:
        for feature in range(start, stop):
            if categorical[feature]:
                _number_categories(X[every, feature], features, feature)
                continue
            _cut(sample[:, feature], features, feature)
            if features.exact[feature] and n_rows > _SAMPLE_ROWS:
                _cut(X[every, feature], features, feature)  # the sample may lack a rare value

    def assign(start: int, stop: int) -> None:
        _assign_bins(as_bytes(X), start, stop, features, np.empty(_BLOCK), bins)

    bins = np.empty((n_features, len(X)), dtype=np.uint8)
    run_in_slices(find_bins, n_features, n_threads)
    run_in_slices(assign, len(X), n_threads)
    return Binned(bins, features) if rows is None else Binned(bins, features).take(rows)


def _number_categories(codes: Matrix, features: Features, feature: int) -> None:
    counts = np.bincount(codes[(codes >= 0) & (codes < MAX_BINS)].astype(np.intp))
    kept = np.flatnonzero(counts)
    features.upper[feature] = np.nan
    features.upper[feature, kept] = kept
    features.n_bins[feature] = kept.max(initial=-1) + 1


def _cut(column: Matrix, features: Features, feature: int) -> None:
    values = np.sort(column).astype(np.float64, copy=False)
    n_bins, exact = _cut_sorted(values, np.empty(len(values)), features.upper[feature])
    features.n_bins[feature], features.exact[feature] = n_bins, exact


@kernel
def _cut_sorted(values: Floats, counts: Floats, upper: Floats) -> tuple[int, bool]:
    """Fill `upper` from sorted values, NaN last, and return the number of bins and exactness."""
    n_distinct = 0
    for value in values:
        if np.isnan(value):
            break
        if n_distinct == 0 or value != values[n_distinct - 1]:
            values[n_distinct], counts[n_distinct] = value, 0
            n_distinct += 1
        counts[n_distinct - 1] += 1
    for i in range(len(upper)):
        upper[i] = values[i] if i < n_distinct <= MAX_BINS else np.inf
    if n_distinct <= MAX_BINS:
        return n_distinct, True

    # A frequent value fills one bin, however frequent, and leaves the other bins to the rest.
    size, n_full = np.inf, -1
    while True:
        full, rest = 0, 0.0
        for i in range(n_distinct):
            full += counts[i] >= size
            rest += counts[i] * (counts[i] < size)
        if full <= n_full:
            break
        size, n_full = rest / (MAX_BINS - full), full
    n_bins, filled = 1, 0.0
    for i in range(n_distinct - 1):
        filled += min(counts[i], size)
        if (filled >= n_bins * size or max(counts[i], counts[i + 1]) >= size) and n_bins < MAX_BINS:
            upper[n_bins - 1] = midpoint(values[i], values[i + 1])
            n_bins += 1
    return n_bins, False


@kernel
def _assign_bins(
    X: Bytes, start: int, stop: int, features: Features, block: Floats, bins: Bins
) -> None:
    values = pointer(block, 0)
    for first in range(start, stop, _BLOCK):
        n_rows = min(_BLOCK, stop - first)
        for feature in range(len(bins)):
            read_column(X, len(bins), feature, first, n_rows, values)
            out = pointer(bins, feature * len(X) + first)
            upper = pointer(features.upper, feature * (MAX_BINS + 1))
            missing = features.n_bins[feature]
            if features.categorical[feature]:
                for r in range(n_rows):
                    code = int(choose((values[r] >= 0) & (values[r] < missing), values[r], 0.0))
                    out[r] = choose(upper[code] == values[r], code, missing)
                continue
            rank_values(upper, values, n_rows, missing, out)


@routine
def rank_values(cuts: Pointer, values: Pointer, n: int, if_missing: int, out: Pointer) -> None:
    """How many of 256 sorted `cuts`, the last infinite, are below each value: by 16s, then 1s."""
    coarse = local(np.float64, 16)
    for j in range(16):
        coarse[j] = cuts[16 * j + 15]
    for r in range(n):
        below = 16 * count_of_16_below(coarse, values[r])
        below += count_of_16_below(advance(cuts, below), values[r])
        out[r] = choose(np.isnan(values[r]), if_missing, below)


@inlined
def midpoint(low: float, high: float) -> float:
    """A threshold that separates two values, even neighbouring or infinite ones."""
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low
