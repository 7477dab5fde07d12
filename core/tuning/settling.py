"""The values that options take when neither the request nor the search sets them."""

from dataclasses import replace
from typing import Any

import numpy as np

from stumpwise.core.arrays import Floats
from stumpwise.core.boosting.booster import Booster
from stumpwise.core.boosting.setup import Table
from stumpwise.core.data import Data, Subset
from stumpwise.core.options import Options, default_choices
from stumpwise.core.scoring.predictor import Predictor

_PLAIN: dict[str, Any] = {
    "learning_rate": 1.0,
    "max_features": 1.0,
    "splitter": "best",
    "min_samples_leaf": 1,
    "min_category_rows": 1,
    "stop_when_perfect": True,
}
# A chosen margin or threshold leaves about this share of the rows wrong under the first tree.
_WRONG_AT_FIRST = 0.25
_LEAST_THRESHOLD = 1e-3
_PILOT_ROWS = 10_000


def fill(options: Options, **values: Any) -> Options:
    """`options`, with `values` where it has none."""
    return replace(options, **{k: v for k, v in values.items() if getattr(options, k) is None})


def settle(options: Options, data: Data | Subset, table: Table) -> Options:
    """Complete options that have their algorithm and depth, for `data` binned as `table`."""
    assert options.algorithm is not None
    options = fill(options, **_PLAIN, **default_choices(options.algorithm, data.task))
    if options.algorithm == "rt" and options.threshold is None:
        residuals, y = _first_residuals(options, data, table)
        relative = residuals / np.where(y == 0, np.abs(y).mean() or 1.0, np.abs(y))
        return replace(options, threshold=max(_tolerance(relative), _LEAST_THRESHOLD))
    if options.algorithm == "textbook" and not data.n_classes and options.margin is None:
        residuals, y = _first_residuals(options, data, table)
        mostly_exact = np.mean(residuals > 1e-12 * np.abs(y).max()) < 0.5
        return replace(options, margin=0.0 if mostly_exact else _tolerance(residuals))
    return options


def _first_residuals(options: Options, data: Data | Subset, table: Table) -> tuple[Floats, Floats]:
    pilot = Booster(table, replace(options, algorithm="r2", sampling="reweight", draws=None))
    pilot.advance(1)
    sample = data.sample(_PILOT_ROWS)
    y = sample.y.astype(np.float64)
    return np.abs(Predictor(pilot.model()).predict(sample.X) - y), y


def _tolerance(errors: Floats) -> float:
    return float(f"{np.quantile(errors, 1 - _WRONG_AT_FIRST):.3g}")
