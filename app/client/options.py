"""The keyword arguments of the client, for editors and type checkers. The server checks them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from stumpwise.core.options import (
    Aggregate,
    Algorithm,
    Criterion,
    FeatureRule,
    Loss,
    Sampling,
    Splitter,
    Task,
)


class ReadingKeywords(TypedDict, total=False):
    columns: Sequence[str]
    header: bool
    sheet: str
    delimiter: str
    decimal: Literal[".", ","]
    day_first: bool
    na_values: Sequence[str | float]


class PredictKeywords(ReadingKeywords, total=False):
    rounds: int
    explain: bool
    id_columns: Sequence[str]


class TrainKeywords(ReadingKeywords, total=False):
    name: str
    target: str
    task: Task
    features: Sequence[str]
    ignore: Sequence[str]
    categorical: Sequence[str]
    weight: str
    dataset: str
    test_dataset: str
    test_fraction: float
    baselines: bool
    max_seconds: float

    algorithm: Algorithm
    n_estimators: int
    max_depth: int
    learning_rate: float
    min_samples_leaf: int
    max_features: int | float | FeatureRule
    criterion: Criterion
    splitter: Splitter
    loss: Loss
    class_weight: Literal["balanced"] | Mapping[Any, float]
    sampling: Sampling
    aggregate: Aggregate
    margin: float
    threshold: float
    draws: Sequence[Sequence[float]]
    min_category_rows: int
    calibrate: bool
    stop_when_perfect: bool
    random_state: int
