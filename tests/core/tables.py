"""Small tables for the core's tests."""

import numpy as np

from stumpwise.core.data import Data
from stumpwise.core.fitting import fit
from stumpwise.core.options import Options
from stumpwise.core.scoring.predictor import Predictor

VARIANTS = [
    *((algorithm, k) for algorithm in ("samme", "real", "gentle", "logit") for k in (2, 4)),
    ("r2", 0),
    ("rt", 0),
    ("textbook", 2),
    ("textbook", 0),
]


def table(X, y, *, quantity=False, categorical=(), weight=None):
    X = np.array(X, dtype=np.float64).reshape(len(y), -1)
    is_categorical = np.isin(np.arange(X.shape[1]), categorical)
    weight = None if weight is None else np.array(weight, dtype=np.float64)
    if quantity:
        return Data(X, np.array(y, dtype=np.float64), 0, is_categorical, weight)
    return Data(X, np.array(y, dtype=np.int32), int(max(y)) + 1, is_categorical, weight)


def random_table(seed, n_rows, n_classes, *, n_features=5, levels=12, gaps=0.0, categorical=()):
    """Features of a few `levels`, and a noisy target that depends on them in no simple way."""
    random = np.random.default_rng(seed)
    X = random.integers(levels, size=(n_rows, n_features))
    effects = random.normal(size=(n_features, levels)).cumsum(axis=1) / np.sqrt(levels)
    y = effects[np.arange(n_features), X].sum(axis=1) + 0.4 * random.normal(size=n_rows)
    X = np.where(random.random(X.shape) < gaps, np.nan, X)
    if n_classes:
        y = np.quantile(y, np.arange(1, n_classes) / n_classes).searchsorted(y)
    return table(X, y, quantity=not n_classes, categorical=categorical)


def boost(data, algorithm, max_depth, n_estimators, *, n_threads=1, trace=False, **options):
    options = Options(
        algorithm=algorithm, max_depth=max_depth, n_estimators=n_estimators, **options
    )
    return fit(data, options, n_threads=n_threads, trace=trace)


def predictions(fitted, X):
    return Predictor(fitted.model).predict(np.array(X, dtype=np.float64).reshape(len(X), -1))


def assert_same_model(one, other):
    for name, array in vars(one.forest).items():
        np.testing.assert_array_equal(array, getattr(other.forest, name), err_msg=name)
    np.testing.assert_array_equal(one.round_weight, other.round_weight)
