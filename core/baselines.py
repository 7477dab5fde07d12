"""Simpler models to hold a boosted one against, made with the same grower."""

import math
from dataclasses import replace

import numpy as np

from stumpwise.core.arrays import Floats
from stumpwise.core.boosting.booster import Booster
from stumpwise.core.boosting.setup import Table
from stumpwise.core.data import Data
from stumpwise.core.fitting import bin_table, checked
from stumpwise.core.metrics import Metrics
from stumpwise.core.options import MAX_DEPTH, Options
from stumpwise.core.results import OnProgress
from stumpwise.core.scoring.predictor import Predictor, measure
from stumpwise.core.supervision import Supervisor
from stumpwise.core.tuning.settling import settle

FOREST_TREES = 100
# Trees are grown until their leaves are pure; on tall tables, to about this many leaves.
_MOST_LEAVES = 50_000


def baselines(
    train: Data, test: Data, n_threads: int | None = None, on_progress: OnProgress | None = None
) -> dict[str, Metrics]:
    """The constant guess, one full tree and a random forest, measured on `test`."""
    supervisor = Supervisor.start(n_threads, None, on_progress)
    options = Options(
        algorithm="samme" if train.n_classes else "r2",
        max_depth=MAX_DEPTH,
        min_samples_leaf=math.ceil(len(train) / _MOST_LEAVES),
    )
    train = checked(train, options)[0]
    table = bin_table(train, supervisor)
    options = settle(options, train, table)
    if train.n_classes:
        counts = np.bincount(train.y.astype(np.intp), train.weight, train.n_classes)
        constant = np.tile(counts / counts.sum(), (len(test), 1))
    else:
        constant = np.full(len(test), np.average(train.y, weights=train.weight))

    def outputs(options: Options) -> Floats:
        return _tree_outputs(table, options, test, supervisor.n_threads, constant)

    bagged = replace(options, sampling="resample", max_features="sqrt" if train.n_classes else 1.0)
    forest = np.zeros_like(constant)
    for seed in range(FOREST_TREES):
        supervisor.report("test", seed, FOREST_TREES, lambda: None)
        forest += outputs(replace(bagged, random_state=seed))
    return {
        "constant": measure(test, constant),
        "tree": measure(test, outputs(replace(options, sampling="reweight"))),
        "random_forest": measure(test, forest / FOREST_TREES),
    }


def _tree_outputs(
    table: Table, options: Options, test: Data, n_threads: int, constant: Floats
) -> Floats:
    """A first round is a plain tree: its votes, or its predictions."""
    booster = Booster(table, options, n_threads)
    booster.advance(1)
    if not booster.n_rounds:
        return constant
    predictions = Predictor(booster.model()).predict(test.X, n_threads)
    votes = predictions[:, None] == np.arange(table.n_classes) if table.n_classes else predictions
    return votes.astype(np.float64)
