"""Margins, ROC, precision-recall, calibration and residuals, on test rows where there are any."""

import numpy as np

from stumpwise.app.insight.evidence import Outcomes, read_outcomes
from stumpwise.app.payloads.diagnostics import (
    CalibrationCurve,
    ClassCurves,
    Diagnostics,
    Histogram,
    Margins,
    MeasuredRows,
    PrecisionRecallCurve,
    Residuals,
    RocCurve,
)
from stumpwise.app.payloads.metrics import Label
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.app.storage.database import Database
from stumpwise.app.tables.names import counted
from stumpwise.core.arrays import Flags, Floats
from stumpwise.core.explain import curves

_BINS = 40
_POINTS_A_CURVE, _POINTS_IN_ALL = 200, 5000
_PLOTTED_ROWS = 1000
_QUANTILES = (0.0, 0.05, 0.25, 0.5, 0.75, 0.95, 1.0)
_LARGEST = np.finfo(np.float64).max / 4  # leaves room for the difference of any two


def diagnose(*, database: Database, loaded: LoadedModel) -> Diagnostics:
    train, test = read_outcomes(database, loaded.id)
    rows, classes = test or train, loaded.schema.classes
    found = Diagnostics(
        model=loaded.name, version=loaded.version, rows=_described(rows, held_out=rows is test)
    )
    if classes is None:
        found.residuals = _residuals(rows)
        return found
    weight = _relative(rows.weight)
    found.margins = _margins(curves.leads(rows.y, rows.outputs), weight)
    found.training_margins = _margins(train.margins, _relative(train.weight))
    right = rows.outputs.argmax(axis=1) == rows.y
    found.calibration = _calibration(right, rows.outputs.max(axis=1), weight)
    # A class has curves only if the rows hold both it and another.
    present = np.unique(rows.y).tolist()
    codes = [] if len(present) < 2 else [1] if len(classes) == 2 else present
    n_points = min(_POINTS_A_CURVE, max(10, _POINTS_IN_ALL // len(present)))
    found.curves = [
        _class_curves(classes[code], rows.y == code, rows.outputs[:, code], weight, n_points)
        for code in codes
    ]
    return found


def _relative(weight: Floats) -> Floats:
    """Weights whose sums neither overflow nor vanish."""
    return np.maximum(weight / float(weight.max()), 1e-150)


def _described(rows: Outcomes, *, held_out: bool) -> MeasuredRows:
    n_rows, n_available = len(rows.y), int(rows.n_available[0])
    which = counted(n_available, "test row" if held_out else "training row")
    which = f"A random {n_rows:,} of the {which}" if n_rows < n_available else f"The {which}"
    if held_out:
        description = f"{which}, scored by a model that was fitted without them."
    else:
        description = f"{which}. The model has seen them, so expect worse on new rows."
    return MeasuredRows(
        kind="test" if held_out else "train",
        n_rows=n_rows,
        n_available=n_available,
        description=description,
    )


def _histogram(values: Floats, weight: Floats, reach: float) -> Histogram:
    shares, edges = np.histogram(values / reach, _BINS, (-1.0, 1.0), weights=weight)
    return Histogram(edges=(reach * edges).tolist(), shares=(shares / weight.sum()).tolist())


def _margins(margins: Floats, weight: Floats) -> Margins:
    return Margins(
        **dict(_histogram(margins, weight, 1.0)),
        mean=float(np.average(margins, weights=weight)),
        minimum=margins.min(),
        share_negative=float(np.average(margins < 0, weights=weight)),
    )


def _calibration(happened: Flags, probability: Floats, weight: Floats) -> CalibrationCurve:
    found = curves.calibration(happened, probability, weight)
    return CalibrationCurve(
        predicted=found.predicted.tolist(),
        observed=found.observed.tolist(),
        n_rows=found.n_rows.tolist(),
        error=found.error,
    )


def _class_curves(
    label: Label, positive: Flags, probability: Floats, weight: Floats, n_points: int
) -> ClassCurves:
    probability = np.ascontiguousarray(probability)
    ranking = curves.ranking(positive, probability, weight, n_points)
    thresholds, recall = ranking.thresholds.tolist(), ranking.recall.tolist()
    return ClassCurves(
        label=label,
        prevalence=float(np.average(positive, weights=weight)),
        roc=RocCurve(
            false_positive_rate=[0.0, *ranking.false_positive_rate.tolist()],
            true_positive_rate=[0.0, *recall],
            thresholds=[None, *thresholds],
            auc=ranking.auc,
        ),
        precision_recall=PrecisionRecallCurve(
            recall=recall,
            precision=ranking.precision.tolist(),
            thresholds=thresholds,
            average_precision=ranking.average_precision,
        ),
        calibration=_calibration(positive, probability, weight),
    )


def _residuals(rows: Outcomes) -> Residuals:
    residuals = rows.y.clip(-_LARGEST, _LARGEST) - rows.outputs.clip(-_LARGEST, _LARGEST)
    weight, sizes = _relative(rows.weight), np.abs(residuals)
    plotted = np.sort(np.random.default_rng(0).permutation(len(residuals))[:_PLOTTED_ROWS])
    quantiles = np.quantile(residuals, _QUANTILES, method="inverted_cdf", weights=weight)
    return Residuals(
        histogram=_histogram(residuals, weight, sizes.max() or 1.0),
        mean=(residuals * (weight / weight.sum())).sum(),
        quantiles={f"{q:g}": value for q, value in zip(_QUANTILES, quantiles, strict=True)},
        rows=rows.numbers[plotted].tolist(),
        actual=rows.y[plotted].tolist(),
        predicted=rows.outputs[plotted].tolist(),
    )
