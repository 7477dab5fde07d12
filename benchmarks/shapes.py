"""Made-up tables of many shapes, and the model to fit on each."""

from dataclasses import dataclass

import numpy as np

from benchmarks.harness import synthetic
from stumpwise.core.data import Data
from stumpwise.core.options import Algorithm, Options

_TEST_ROWS = 10_000
_LEVELS = 20


@dataclass(frozen=True)
class Shape:
    algorithm: Algorithm = "samme"
    depth: int = 3
    n_rows: int = 100_000
    n_features: int = 28
    n_classes: int = 2
    n_rounds: int = 200
    messy: bool = False  # a third of the features are categories, and a tenth of all cells gaps

    def __str__(self) -> str:
        trees = "stumps" if self.depth == 1 else f"trees of depth {self.depth}"
        extras = [f", {self.n_classes} classes"] * (self.n_classes > 2)
        extras += [", categories and gaps"] * self.messy
        size = f"{self.n_rows:,} × {self.n_features:,}"
        return f"`{self.algorithm}`, {self.n_rounds:,} {trees}, {size}{''.join(extras)}"

    @property
    def options(self) -> Options:
        return Options(algorithm=self.algorithm, max_depth=self.depth, n_estimators=self.n_rounds)

    def tables(self) -> tuple[Data, Data]:
        """Rows to train on, and rows to test on."""
        X, y = synthetic(self.n_rows + _TEST_ROWS, self.n_features, self.n_classes)
        categorical = (np.arange(self.n_features) % 3 == 0) & self.messy
        if self.messy:
            random = np.random.default_rng(1)
            levels = np.clip(X[:, categorical] * 4 + _LEVELS / 2, 0, _LEVELS - 1).astype(int)
            X[:, categorical] = random.permutation(_LEVELS)[levels]
            X[random.random(X.shape) < 0.1] = np.nan
        train, test = slice(self.n_rows), slice(self.n_rows, None)
        return (
            Data(X[train], y[train], self.n_classes, categorical),
            Data(X[test], y[test], self.n_classes, categorical),
        )
