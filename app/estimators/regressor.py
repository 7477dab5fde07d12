"""`stumpwise.sklearn.AdaBoostRegressor`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_array

from stumpwise.app.estimators.base import AdaBoost
from stumpwise.core.arrays import Floats
from stumpwise.core.options import (
    Aggregate,
    Algorithm,
    Criterion,
    FeatureRule,
    Loss,
    Sampling,
    Splitter,
)


class AdaBoostRegressor(RegressorMixin, AdaBoost):  # type: ignore[misc]
    """AdaBoost for a quantity. Stumpwise chooses whatever is left at `None`.

    The parameters are the options of `POST /train`, and:

    estimator : a `DecisionTreeRegressor`, of which only the settings are used.
    categorical : the names or positions of number columns that hold categories.
    n_jobs : the number of threads, which never changes the model. By default, all.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        algorithm: Algorithm | None = None,
        n_estimators: int | None = None,
        learning_rate: float | None = None,
        max_depth: int | None = None,
        min_samples_leaf: int | float | None = None,
        max_features: int | float | FeatureRule | None = None,
        criterion: Criterion | None = None,
        splitter: Splitter | None = None,
        loss: Loss | None = None,
        sampling: Sampling | None = None,
        aggregate: Aggregate | None = None,
        margin: float | None = None,
        threshold: float | None = None,
        draws: Sequence[Sequence[float]] | None = None,
        categorical: Sequence[str | int] | None = None,
        min_category_rows: int | None = None,
        stop_when_perfect: bool | None = None,
        max_seconds: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.algorithm = algorithm
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.criterion = criterion
        self.splitter = splitter
        self.loss = loss
        self.sampling = sampling
        self.aggregate = aggregate
        self.margin = margin
        self.threshold = threshold
        self.draws = draws
        self.categorical = categorical
        self.min_category_rows = min_category_rows
        self.stop_when_perfect = stop_when_perfect
        self.max_seconds = max_seconds
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict(self, X: Any) -> Floats:
        return self._scores(X)[:, 0]

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        encoded = self._encode(X)
        for stage in self.model_.predictor.staged_scores(encoded)[:, :, 0].T:
            yield stage.copy()

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        for predicted in self.staged_predict(X):
            yield r2_score(y, predicted, sample_weight=sample_weight)

    def _read_target(self, y: NDArray[Any], weight: Floats | None) -> tuple[Floats, None]:
        return check_array(y, ensure_2d=False, dtype=np.float64, copy=True, input_name="y"), None
