"""What the classifier and the regressor share: fitting, encoding and publishing."""

import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

import stumpwise
from stumpwise.app.estimators import inputs
from stumpwise.app.estimators.settings import options_of, threads_of
from stumpwise.app.exchange.model_file import History, ModelBundle
from stumpwise.app.payloads.models import IgnoredColumn, ModelCard
from stumpwise.app.prediction.local import LocalModel
from stumpwise.app.registry.cards import describe_model
from stumpwise.app.rows import is_frame
from stumpwise.app.tables.inference import spaced
from stumpwise.app.tables.preparing import Prepared
from stumpwise.core.arrays import Floats, Indices, Matrix
from stumpwise.core.explain.importance import feature_importance
from stumpwise.core.fitting import fit
from stumpwise.core.results import Fit
from stumpwise.core.scoring.predictor import Predictor

# A published card needs training metrics. Measuring every row would slow each fit for them.
_MEASURED_ROWS = 2_000


class AdaBoost(BaseEstimator):  # type: ignore[misc]
    categorical: Sequence[str | int] | None
    n_jobs: int | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`X` is a matrix, or a data frame that may hold gaps, text, categories and dates."""
        prepared, classes = self._prepare(X, y, sample_weight)
        for column in prepared.ignored:
            warnings.warn(f"The column {column.name!r} is left out. {column.reason}", stacklevel=2)
        options = options_of(self.get_params(deep=False), len(prepared.data), classes)
        fitted = fit(prepared.data, options, n_threads=threads_of(self.n_jobs))
        self.model_ = _as_local_model(fitted, prepared, threads_of(self.n_jobs))
        self.estimator_weights_, self.estimator_errors_ = fitted.alphas, fitted.errors
        self.n_estimators_ = fitted.model.n_rounds
        self.params_ = self.model_.card.params
        if classes is not None:
            self.classes_, self.n_classes_ = classes, len(classes)
        return self

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the fall in impurity; 0 for one that was left out."""
        check_is_fitted(self)
        schema = self.model_.bundle.schema
        positions = {name: position for position, name in enumerate(self._column_names)}
        owners = [positions[schema.columns[feature.column].name] for feature in schema.features]
        shares = feature_importance(self.model_.bundle.model)
        return np.bincount(owners, shares, len(positions)).astype(np.float64)

    def publish(self, name: str, client: stumpwise.Client | None = None) -> ModelCard:
        """Store the model as the next version of `name`, by default on STUMPWISE_URL."""
        check_is_fitted(self)
        with stumpwise.Client() if client is None else nullcontext(client) as server:
            return server.import_model(self.model_.to_bytes(), name=name)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _read_target(
        self, y: NDArray[Any], weight: Floats | None
    ) -> tuple[Indices | Floats, NDArray[Any] | None]:
        """The target as the core takes it, and its classes."""
        raise NotImplementedError

    def _prepare(self, X: Any, y: Any, sample_weight: Any) -> tuple[Prepared, NDArray[Any] | None]:
        self.__dict__.pop("model_", None)  # If this fit fails, the last one no longer matches.
        self._reads_tables = self.categorical is not None or not inputs.holds_numbers(X)
        values = inputs.as_cells(X) if self._reads_tables else inputs.as_matrix(X, self)
        validate_data(self, X if is_frame(X) else values, y, skip_check_array=True)
        self._column_names = inputs.names_of(X, self.n_features_in_)
        target = str(getattr(y, "name", None) or "y")
        y = column_or_1d(y, warn=True)
        check_consistent_length(values, y)
        weight = None
        if sample_weight is not None:
            weight = _check_sample_weight(sample_weight, y, dtype=float, ensure_non_negative=True)
        y, classes = self._read_target(y, weight)
        if self._reads_tables:
            prepared = inputs.prepare_table(values, self.categorical, y, weight, classes, target)
        else:
            names = self._column_names
            prepared = inputs.prepare_numbers(values, names, y, weight, classes, target)
        return prepared, classes

    def _encode(self, X: Any) -> Matrix:
        """As everywhere in scikit-learn, the columns are those of `fit`, in the same order."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        values = inputs.as_cells(X) if self._reads_tables else inputs.as_matrix(X, self)
        unnamed = not is_frame(X) and not hasattr(self, "feature_names_in_")
        if not (unnamed and values.shape[1:] == (self.n_features_in_,)):
            validate_data(self, X if is_frame(X) else values, reset=False, skip_check_array=True)
        if not self._reads_tables:
            return values
        return self.model_.encode(values, self._column_names).X

    def _scores(self, X: Any) -> Floats:
        encoded = self._encode(X)
        return self.model_.predictor.scores(encoded, threads_of(self.n_jobs))


def _as_local_model(fitted: Fit, prepared: Prepared, n_threads: int) -> LocalModel:
    data, predictor, notes = prepared.data, Predictor(fitted.model), list(prepared.warnings)
    sample = data
    if len(data) > _MEASURED_ROWS:
        sample = data.take(spaced(len(data), _MEASURED_ROWS))
        notes.append(f"The training metrics come from a sample of {_MEASURED_ROWS:,} rows.")
    losses = predictor.staged_losses(sample, n_threads)
    card = describe_model(
        name="estimator",
        schema=prepared.schema,
        fit=fitted,
        train_metrics=predictor.measure(sample, n_threads),
        ignored=[IgnoredColumn(name=each.name, reason=each.reason) for each in prepared.ignored],
        warnings=notes,
    ).model_copy(update={"n_rows": len(data)})
    curve = 1 - losses if data.n_classes else np.sqrt(losses)
    history = History(fitted.errors, fitted.alphas, fitted.seconds, curve, None)
    model = LocalModel(ModelBundle(fitted.model, prepared.schema, card, history))
    model.predictor = predictor
    return model
