"""Fitting simpler models beside the boosted one, as part of its training job."""

from typing import Any

import numpy as np

from stumpwise.core.baselines import baselines
from stumpwise.core.data import Data
from stumpwise.core.errors import OptionError
from stumpwise.core.results import OnProgress
from stumpwise.core.training import Training


def measure_baselines(
    *,
    training: Training,
    data: Data,
    test: Data | None,
    n_threads: int | None,
    on_progress: OnProgress | None = None,
) -> dict[str, Any]:
    """The metrics of each, fitted and tested on the same rows as the boosted model's twin."""
    if test is None:
        if training.test_rows is None or not len(training.test_rows):
            raise OptionError("baselines need test rows. Set test_fraction, or test_dataset.")
        others = np.delete(np.arange(len(data)), training.test_rows)
        data, test = data.take(others), data.take(training.test_rows)
    measured = baselines(data, test, n_threads, on_progress)
    return {name: vars(metrics) for name, metrics in measured.items()}
