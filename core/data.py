"""Labelled rows, as the core takes them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stumpwise.core.arrays import Flags, Floats, Indices, Ints, Matrix
from stumpwise.core.errors import DataError
from stumpwise.core.options import Task


@dataclass(frozen=True)
class Data:
    """`X` is C-ordered, with NaN for missing and codes 0 to 254 in its `categorical` columns.

    With classes, `y` holds int32 codes below `n_classes`. For a quantity `n_classes` is 0 and
    `y` holds float64 values. Rows of weight 0 are as if absent; a class that only such rows
    have must not be counted in `n_classes`.
    """

    X: Matrix
    y: Indices | Floats
    n_classes: int
    categorical: Flags
    weight: Floats | None = None

    def __post_init__(self) -> None:
        if self.weight is None:
            return
        invalid = np.flatnonzero(~(np.isfinite(self.weight) & (self.weight >= 0)))
        if invalid.size:
            row = invalid[0]
            raise DataError(
                f"Row {row + 1} has the weight {self.weight[row]:g}. "
                "Weights must be finite and not negative."
            )

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_features(self) -> int:
        return len(self.categorical)

    @property
    def task(self) -> Task:
        return "classification" if self.n_classes else "regression"

    def sample(self, at_most: int) -> Self:
        return self if len(self) <= at_most else self.take(sample_rows(len(self), at_most))

    def take(self, rows: Ints | Indices) -> Self:
        weight = None if self.weight is None else self.weight[rows]
        return replace(self, X=self.X.take(rows, axis=0), y=self.y[rows], weight=weight)


class Subset:
    """Some rows of a table. Their features, which are most of its memory, are not copied."""

    def __init__(self, whole: Data, rows: Ints) -> None:
        self.whole, self.rows = whole, rows
        self.y, self.weight = whole.y[rows], None if whole.weight is None else whole.weight[rows]
        self.n_classes, self.n_features, self.task = whole.n_classes, whole.n_features, whole.task

    def __len__(self) -> int:
        return len(self.rows)

    def sample(self, at_most: int) -> Data:
        few = len(self) <= at_most
        return self.whole.take(self.rows) if few else self.take(sample_rows(len(self), at_most))

    def take(self, rows: Ints | Indices) -> Data:
        return self.whole.take(self.rows[rows])


def sample_rows(n_rows: int, n_sampled: int) -> Ints:
    """One row at random from each of equal stretches, so that no cycle in the rows can hide."""
    starts = np.arange(n_sampled + 1) * n_rows // n_sampled
    return np.random.default_rng(0).integers(starts[:-1], starts[1:])
