"""`stumpwise.sklearn.AdaBoostClassifier`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets

from stumpwise.app.estimators.base import AdaBoost
from stumpwise.core.arrays import Floats, Indices
from stumpwise.core.errors import DataError
from stumpwise.core.options import Aggregate, Algorithm, Criterion, FeatureRule, Sampling, Splitter
from stumpwise.core.scoring.predictor import probabilities


class AdaBoostClassifier(ClassifierMixin, AdaBoost):  # type: ignore[misc]
    """AdaBoost for classes. Stumpwise chooses whatever is left at `None`.

    The parameters are the options of `POST /train`, and:

    estimator : a `DecisionTreeClassifier`, of which only the settings are used.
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
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        sampling: Sampling | None = None,
        aggregate: Aggregate | None = None,
        draws: Sequence[Sequence[float]] | None = None,
        calibrate: bool | None = None,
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
        self.class_weight = class_weight
        self.sampling = sampling
        self.aggregate = aggregate
        self.draws = draws
        self.calibrate = calibrate
        self.categorical = categorical
        self.min_category_rows = min_category_rows
        self.stop_when_perfect = stop_when_perfect
        self.max_seconds = max_seconds
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        return self._most_probable(self.predict_proba(X))

    def predict_proba(self, X: Any) -> Floats:
        scores = self._scores(X)
        return probabilities(self.model_.bundle.model, scores)

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class or, with more classes, the inputs of the softmax."""
        return self._decisions(self._scores(X))

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        return map(self._most_probable, self.staged_predict_proba(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        for scores in self._staged_scores(X):
            yield probabilities(self.model_.bundle.model, scores)

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        return map(self._decisions, self._staged_scores(X))

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        for predicted in self.staged_predict(X):
            yield accuracy_score(y, predicted, sample_weight=sample_weight)

    def _most_probable(self, shares: Floats) -> NDArray[Any]:
        labels: NDArray[Any] = self.classes_.take(shares.argmax(axis=1))
        return labels

    def _decisions(self, scores: Floats) -> Floats:
        return self.model_.bundle.model.score_scale * (
            scores if self.n_classes_ > 2 else scores[:, 0]
        )

    def _staged_scores(self, X: Any) -> Iterator[Floats]:
        """A round at a time, since rows × rounds × classes may not fit in memory."""
        encoded, model = self._encode(X), self.model_.bundle.model
        forest, leaves = model.forest, self.model_.predictor.leaves(encoded)
        scores = np.zeros((len(encoded), model.n_scores))
        rows, span = np.arange(len(encoded))[:, None], np.arange(forest.value.shape[1])
        for tree, (leaf, weight) in enumerate(zip(leaves.T, model.tree_weight, strict=True), 1):
            scores[rows, forest.column[leaf, None] + span] += weight * forest.value[leaf]
            if tree % model.trees_per_round == 0:
                yield scores

    def _read_target(self, y: NDArray[Any], weight: Floats | None) -> tuple[Indices, NDArray[Any]]:
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        # Rows of weight 0 are as if absent, so the codes that they get do not matter.
        classes = np.unique(y if weight is None else y[weight > 0])
        if len(classes) < 2:
            raise DataError("y has only one class. Fitting needs rows of at least two classes.")
        return classes.searchsorted(y).clip(max=len(classes) - 1).astype(np.int32), classes
