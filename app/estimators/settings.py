"""From an estimator's parameters, in scikit-learn's conventions, to the core's options."""

import math
import os
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from stumpwise.core.errors import OptionError
from stumpwise.core.options import MAX_DEPTH, Options
from stumpwise.core.threads import available_threads

_OTHER_NAMES = {
    "algorithm": {"SAMME": "samme", "SAMME.R": "real"},
    "criterion": {"log_loss": "entropy", "friedman_mse": "squared_error"},
}
_TREE_SETTINGS = ("max_depth", "min_samples_leaf", "max_features", "criterion", "splitter")
_TREE_DEFAULTS = {
    "max_depth": MAX_DEPTH,
    "max_features": 1.0,
    "min_samples_leaf": 1,
    "splitter": "best",
}


def options_of(params: Mapping[str, Any], n_rows: int, classes: NDArray[Any] | None) -> Options:
    values = {field.name: _plain(params.get(field.name)) for field in fields(Options)}
    if params["estimator"] is not None:
        values |= _from_tree(params["estimator"], values, classifies=classes is not None)
    for name, renamed in _OTHER_NAMES.items():
        values[name] = renamed.get(str(values[name]), values[name])
    if isinstance(share := values["min_samples_leaf"], float) and 0 < share < 1:
        values["min_samples_leaf"] = math.ceil(share * n_rows)
    if isinstance(seed := values["random_state"], np.random.RandomState):
        values["random_state"] = int(seed.randint(2**31))
    if isinstance(values["class_weight"], Mapping) and classes is not None:
        values["class_weight"] = _by_code(values["class_weight"], classes.tolist())
    options = Options(**{name: value for name, value in values.items() if value is not None})
    options.check("regression" if classes is None else "classification")
    return options


def threads_of(n_jobs: int | None) -> int:
    """`None` takes every processor, or the share that joblib gives each of its workers."""
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        n_jobs = int(limit) if limit.isdecimal() and int(limit) else -1
    if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise OptionError("n_jobs must be a number of threads, or -1 for every processor.")
    available = available_threads()
    return int(min(n_jobs, available) if n_jobs > 0 else max(1, available + 1 + n_jobs))


def _plain(value: object) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _from_tree(tree: Any, own: Mapping[str, Any], *, classifies: bool) -> dict[str, Any]:
    """A tree stands for its settings, and for the algorithm that scikit-learn would run on it."""
    kind = DecisionTreeClassifier if classifies else DecisionTreeRegressor
    if type(tree) is not kind:
        raise OptionError(
            f"Stumpwise boosts only its own trees, not a {type(tree).__name__}. Leave estimator "
            f"out, or pass a {kind.__name__} for its settings."
        )
    defaults = kind().get_params()
    changed = {
        name: _plain(value)
        for name, value in tree.get_params().items()
        if name != "random_state" and not np.array_equal(value, defaults[name])
    }
    for name, value in changed.items():
        if name not in _TREE_SETTINGS:
            raise OptionError(
                f"Stumpwise's trees have no {name}. Of the estimator it takes only "
                f"{', '.join(_TREE_SETTINGS)}; leave the rest at their defaults."
            )
        if own[name] not in (None, value):
            raise OptionError(f"{name} is set both on the estimator and beside it. Set it once.")
    implied = {"algorithm": "samme" if classifies else "r2", **_TREE_DEFAULTS}
    if own["algorithm"] is None:
        implied["criterion"] = defaults["criterion"]
    return {name: value for name, value in implied.items() if own[name] is None} | changed


def _by_code(weights: Mapping[Any, float], labels: list[Any]) -> dict[int, float]:
    """A weight for an absent class is a slip, unless every class has one, as in a small fold."""
    found = {code: float(weights[label]) for code, label in enumerate(labels) if label in weights}
    if len(found) < min(len(weights), len(labels)):
        stranger = next(label for label in weights if label not in labels)
        raise OptionError(f"class_weight names {stranger!r}, which is not a class of y.")
    return found
