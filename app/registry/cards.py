"""The card of a model that has just been fitted. The estimators make cards too: no SQL here."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from stumpwise.app.payloads.metrics import (
    ClassificationMetrics,
    ClassScores,
    Label,
    Metrics,
    ModelMetrics,
    RegressionMetrics,
)
from stumpwise.app.payloads.models import Feature, IgnoredColumn, ModelCard, Search, Trial
from stumpwise.app.tables.cells import as_text
from stumpwise.app.tables.schema import Schema
from stumpwise.core import metrics as core
from stumpwise.core import results
from stumpwise.core.options import Options


def describe_model(
    *,
    name: str,
    schema: Schema,
    fit: results.Fit,
    train_metrics: core.Metrics,
    test_metrics: core.Metrics | None = None,
    test_fraction: float = 0.0,
    ignored: Sequence[IgnoredColumn] = (),
    warnings: Sequence[str] = (),
    seconds: float | None = None,
    continues: str | None = None,
) -> ModelCard:
    test = None if test_metrics is None else describe_metrics(test_metrics, schema.classes)
    return ModelCard(
        name=name,
        version=1,  # The registry numbers the version.
        task=schema.task,
        target=schema.target,
        classes=schema.classes,
        features=[Feature(name=column.name, type=column.type) for column in schema.columns],
        ignored=list(ignored),
        params=_describe_options(fit.options, schema) | {"test_fraction": test_fraction},
        n_rows=train_metrics.n_rows,
        n_rounds=fit.model.n_rounds,
        stop_reason=fit.stop_reason,
        calibrated=fit.model.calibrated,
        warnings=list(warnings),
        metrics=ModelMetrics(train=describe_metrics(train_metrics, schema.classes), test=test),
        search=None if fit.search is None else _describe_search(fit.search, schema),
        training_seconds=seconds,
        continues=continues,
    )


def describe_metrics(metrics: core.Metrics, classes: Sequence[Label] | None) -> Metrics:
    if isinstance(metrics, core.QuantityMetrics):
        return RegressionMetrics(**vars(metrics))
    columns = (classes or (), metrics.precision, metrics.recall, metrics.f1, metrics.support)
    per_class = [
        ClassScores(label=label, precision=precision, recall=recall, f1=f1, support=support)
        for label, precision, recall, f1, support in zip(*columns, strict=True)
    ]
    return ClassificationMetrics.model_validate(vars(metrics) | {"per_class": per_class})


def _describe_options(options: Options, schema: Schema) -> dict[str, Any]:
    """The values that are set, as a request would give them."""
    values = {name: value for name, value in asdict(options).items() if value is not None}
    if isinstance(options.class_weight, dict) and schema.classes is not None:
        weights = options.class_weight.items()
        values["class_weight"] = {as_text(schema.classes[code]): w for code, w in weights}
    return values


def _describe_search(search: results.Search, schema: Schema) -> Search:
    trials = [
        Trial(
            params=_describe_options(trial.options, schema),
            rounds_run=trial.rounds_run,
            loss=trial.loss,
            outcome=trial.outcome,
        )
        for trial in search.trials
    ]
    return Search(
        validation=search.validation, metric=search.metric, trials=trials, reason=search.reason
    )
