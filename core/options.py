"""What a caller may ask of training, and which requests make no sense."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from stumpwise.core.errors import OptionError

Task = Literal["classification", "regression"]
Algorithm = Literal["samme", "real", "gentle", "logit", "r2", "rt", "textbook"]
Criterion = Literal["gini", "entropy", "squared_error"]
Splitter = Literal["best", "random"]
Loss = Literal["linear", "square", "exponential"]
Sampling = Literal["reweight", "resample", "undersample"]
Aggregate = Literal["weighted", "majority", "median", "mean"]
FeatureRule = Literal["sqrt", "log2"]

MAX_ROUNDS = 100_000
MAX_DEPTH = 64
MAX_LEARNING_RATE = 2.0

ALGORITHMS: dict[Task, tuple[Algorithm, ...]] = {
    "classification": ("samme", "real", "gentle", "logit", "textbook"),
    "regression": ("r2", "rt", "textbook"),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """The learning options. `None` leaves the choice to Stumpwise.

    A fitted model reports an `Options` with every value that it used; fitting with that again
    gives the same trees.
    """

    algorithm: Algorithm | None = None
    n_estimators: int | None = None
    max_depth: int | None = None
    learning_rate: float | None = None
    min_samples_leaf: int | None = None
    # As in scikit-learn: an int counts features and a float is a share of them.
    max_features: int | float | FeatureRule | None = None
    criterion: Criterion | None = None
    splitter: Splitter | None = None
    loss: Loss | None = None
    # The mapping goes from class code to weight.
    class_weight: Literal["balanced"] | Mapping[int, float] | None = None
    sampling: Sampling | None = None
    aggregate: Aggregate | None = None
    margin: float | None = None
    threshold: float | None = None
    # For each resampled round, random numbers in [0, 1) or (all ints) the positions they picked.
    draws: Sequence[Sequence[int] | Sequence[float]] | None = None
    # Categories with fewer training rows than this count as missing.
    min_category_rows: int | None = None
    # Whether a tree with no error ends training and decides alone. Random trees can go on.
    stop_when_perfect: bool | None = None
    # Whether to calibrate probabilities on validation rows. By default, whenever there are any.
    calibrate: bool | None = None
    max_seconds: float | None = None
    random_state: int = 0

    def check(self, task: Task) -> None:
        """Raise `OptionError` unless these options can train a model for `task`."""
        self._check_values()
        if self.algorithm is not None and self.algorithm not in ALGORITHMS[task]:
            raise OptionError(
                f"algorithm={self.algorithm} cannot do {task}. "
                f"Use one of: {', '.join(ALGORITHMS[task])}."
            )
        conflicts = [self.conflict(algorithm, task) for algorithm in self.algorithms(task)]
        if all(conflicts):
            raise OptionError(conflicts[0])

    def algorithms(self, task: Task) -> tuple[Algorithm, ...]:
        return ALGORITHMS[task] if self.algorithm is None else (self.algorithm,)

    def conflict(self, algorithm: Algorithm, task: Task) -> str | None:
        """Why `algorithm` cannot honour these options, if it cannot."""
        classes = task == "classification"
        for name, allowed in _choices(algorithm, task).items():
            value = getattr(self, name)
            if value is not None and value not in allowed:
                fix = f"Use {' or '.join(allowed)}." if allowed else "Leave it out."
                return f"{name}={value} does not apply to {algorithm} for {task}. {fix}"
        if self.class_weight is not None and not classes:
            return "class_weight needs classes, and this target is a quantity. Use row weights."
        if self.class_weight is not None and algorithm == "textbook":
            return "textbook starts every row at the weight 1/n, so it takes no class_weight."
        if self.class_weight is not None and self.sampling == "undersample":
            return "sampling=undersample balances the classes itself. Leave class_weight out."
        if self.calibrate and not classes:
            return "calibrate applies to probabilities, and a quantity has none."
        if self.margin is not None and (algorithm != "textbook" or classes):
            return "margin applies only to algorithm=textbook on a quantity."
        if self.threshold is not None and algorithm != "rt":
            return "threshold applies only to algorithm=rt."
        resamples = self.sampling == "resample" or (
            self.sampling is None and algorithm in ("r2", "textbook")
        )
        if self.draws is not None and not (resamples and self.algorithm):
            return "draws replays resampling: give an algorithm, with sampling=resample."
        return None

    def _check_values(self) -> None:
        for name, literal in _LITERALS.items():
            value = getattr(self, name)
            if value is not None and value not in get_args(literal):
                raise OptionError(f"{name} must be one of: {', '.join(get_args(literal))}.")
        for name, (low, high) in _WHOLE_RANGES.items():
            value = getattr(self, name)
            if value is not None and not (_is_whole(value) and low <= value <= high):
                raise OptionError(f"{name} must be a whole number from {low} to {high:,}.")
        if self.learning_rate is not None and not 0 < self.learning_rate <= MAX_LEARNING_RATE:
            raise OptionError(f"learning_rate must be above 0 and at most {MAX_LEARNING_RATE:g}.")
        if self.margin is not None and not 0 <= self.margin < math.inf:
            raise OptionError("margin must be a finite number, 0 or more.")
        for name in ("threshold", "max_seconds"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise OptionError(f"{name} must be a finite number above 0.")
        if not _is_feature_limit(self.max_features):
            raise OptionError(
                "max_features must be a count of 1 or more, a share in (0, 1], sqrt or log2."
            )
        if not _is_class_weight(self.class_weight):
            raise OptionError("class_weight must be balanced, or give classes weights above 0.")


_LITERALS = {
    "algorithm": Algorithm,
    "criterion": Criterion,
    "splitter": Splitter,
    "loss": Loss,
    "sampling": Sampling,
    "aggregate": Aggregate,
}
_WHOLE_RANGES = {
    "n_estimators": (1, MAX_ROUNDS),
    "max_depth": (1, MAX_DEPTH),
    "min_samples_leaf": (1, 2**31 - 1),
    "min_category_rows": (1, 2**31 - 1),
    "random_state": (0, 2**32 - 1),
}


def _choices(algorithm: Algorithm, task: Task) -> dict[str, tuple[str, ...]]:
    """The values that each named option may take under `algorithm`; the first is the default."""
    classes = task == "classification"
    votes = classes and algorithm in ("samme", "textbook")
    sampling = {
        "samme": ("reweight", "resample", "undersample"),
        "real": ("reweight", "resample", "undersample"),
        "r2": ("resample", "reweight"),
        "textbook": ("resample",),
    }
    if classes:
        aggregate = ("weighted", "majority") if votes else ("weighted",)
    else:
        aggregate = ("median", "mean") if algorithm == "r2" else ("mean", "median")
    return {
        "criterion": ("gini", "entropy") if votes or algorithm == "real" else ("squared_error",),
        "loss": get_args(Loss) if algorithm == "r2" else (),
        "sampling": sampling.get(algorithm, ("reweight", "resample")),
        "aggregate": aggregate,
    }


def default_choices(algorithm: Algorithm, task: Task) -> dict[str, str]:
    return {name: values[0] for name, values in _choices(algorithm, task).items() if values}


def task_of(algorithm: Algorithm) -> Task | None:
    """The task that `algorithm` implies; `None` for one that does both."""
    tasks = [task for task, algorithms in ALGORITHMS.items() if algorithm in algorithms]
    return tasks[0] if len(tasks) == 1 else None


def _is_whole(value: object) -> bool:
    return hasattr(value, "__index__") and not isinstance(value, bool)


def _is_feature_limit(value: object) -> bool:
    if isinstance(value, float):
        return 0 < value <= 1
    if isinstance(value, int):
        return value >= 1
    return value is None or value in get_args(FeatureRule)


def _is_class_weight(value: object) -> bool:
    if isinstance(value, Mapping):
        return all(0 < weight < math.inf for weight in value.values())
    return value is None or value == "balanced"
