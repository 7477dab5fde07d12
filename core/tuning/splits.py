"""Shuffled splits of rows that keep each class's share, and each stretch of a quantity's."""

from collections.abc import Callable

import numpy as np

from stumpwise.core.arrays import Flags, Floats, Indices, Ints
from stumpwise.core.data import Data
from stumpwise.core.tuning.copies import originals


def keeping_copies_together[Sides: (Flags, Ints)](
    data: Data, split: Callable[[Indices | Floats], Sides]
) -> Sides:
    """What `split` makes of the targets, with each copy of a row on its original's side."""
    original = originals(data)
    if original is None:
        return split(data.y)
    rows, position = np.unique(original, return_inverse=True)
    return split(data.y[rows])[position]


def held_out(y: Indices | Floats, n_classes: int, fraction: float, seed: int) -> Flags:
    """About `fraction` of the rows, but never a class's last."""
    marks = np.floor(np.arange(len(y) + 1) * fraction + 0.5)
    held = np.zeros(len(y), dtype=bool)
    held[_lined_up(y, n_classes, seed)] = np.diff(marks) > 0
    if n_classes:
        codes = y.astype(np.intp)
        for code in np.flatnonzero(np.bincount(codes[~held], minlength=n_classes) == 0):
            held[np.flatnonzero(codes == code)[:1]] = False
    return held


def folds(y: Indices | Floats, n_classes: int, n_folds: int, seed: int) -> Ints:
    """Each row's fold. The only row of a class is in none (-1), and so is always trained on."""
    fold = np.empty(len(y), dtype=np.int64)
    fold[_lined_up(y, n_classes, seed)] = np.arange(len(y)) % n_folds
    if n_classes:
        codes = y.astype(np.intp)
        fold[np.bincount(codes)[codes] == 1] = -1
    return fold


def _lined_up(y: Indices | Floats, n_classes: int, seed: int) -> Ints:
    """The rows by class, or by tenth of a quantity, and shuffled within that."""
    shuffled = np.random.default_rng(seed).permutation(len(y))
    tenths = np.arange(1, 10) / 10
    strata = y if n_classes else np.quantile(y[shuffled[:10_000]], tenths).searchsorted(y)
    # numpy sorts 16-bit keys by radix, in linear time.
    keys = strata[shuffled].astype(np.uint16 if n_classes < 2**16 else np.int32)
    return shuffled[keys.argsort(kind="stable")]
