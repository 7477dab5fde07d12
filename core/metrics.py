"""How well predictions match the truth. Every figure honours row weights."""

from dataclasses import dataclass

import numpy as np

from stumpwise.core.arrays import Flags, Floats, Indices

_SMALLEST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class ClassMetrics:
    """The lists follow the class codes. A figure that the rows cannot define is None."""

    n_rows: int
    accuracy: float
    balanced_accuracy: float
    log_loss: float
    roc_auc: float | None  # with over two classes, the mean of each against the rest
    precision: list[float | None]
    recall: list[float | None]
    f1: list[float | None]
    support: list[int]
    confusion_matrix: list[list[int]]  # counts of rows: [true class][predicted class]


@dataclass(frozen=True)
class QuantityMetrics:
    n_rows: int
    rmse: float
    mae: float
    r2: float | None


Metrics = ClassMetrics | QuantityMetrics


def class_metrics(y: Indices, probabilities: Floats, weight: Floats | None = None) -> ClassMetrics:
    (n_rows, n_classes), weight = probabilities.shape, _relative(weight)
    cell = y.astype(np.int64) * n_classes + probabilities.argmax(axis=1)
    counts = np.bincount(cell, minlength=n_classes**2).reshape(n_classes, n_classes)
    weighted = np.bincount(cell, weight, n_classes**2).astype(float).reshape(counts.shape)
    right, actual, predicted = weighted.diagonal(), weighted.sum(axis=1), weighted.sum(axis=0)
    present = np.flatnonzero(actual)
    ranked = present[1:] if n_classes == 2 else present
    areas = [_roc_auc(y == k, probabilities[:, k], weight) for k in ranked if len(present) > 1]
    of_truth = np.maximum(probabilities[np.arange(n_rows), y], _SMALLEST_PROBABILITY)
    return ClassMetrics(
        n_rows=n_rows,
        accuracy=float(right.sum() / actual.sum()),
        balanced_accuracy=float(np.mean(right[present] / actual[present])),
        log_loss=float(np.average(-np.log(of_truth), weights=weight)),
        roc_auc=float(np.mean(areas)) if areas else None,
        precision=_ratios(right, predicted),
        recall=_ratios(right, actual),
        f1=_ratios(2 * right, actual + predicted),
        support=counts.sum(axis=1).tolist(),
        confusion_matrix=counts.tolist(),
    )


def quantity_metrics(
    y: Floats, predictions: Floats, weight: Floats | None = None
) -> QuantityMetrics:
    weight = _relative(weight)
    # In units of the largest value, so that squares neither overflow nor vanish.
    unit = max(np.abs(y).max(), np.abs(predictions).max()) or 1.0
    y, residuals = y / unit, y / unit - predictions / unit
    squared_error = np.average(residuals**2, weights=weight)
    variance = np.average((y - np.average(y, weights=weight)) ** 2, weights=weight)
    return QuantityMetrics(
        n_rows=len(y),
        rmse=float(unit * np.sqrt(squared_error)),
        mae=float(unit * np.average(np.abs(residuals), weights=weight)),
        r2=float(1 - squared_error / variance) if np.ptp(y) > 0 and variance > 0 else None,
    )


def _relative(weight: Floats | None) -> Floats | None:
    """In units of the largest, so that sums neither overflow nor vanish."""
    return None if weight is None else weight / float(weight.max())


def _ratios(numerators: Floats, denominators: Floats) -> list[float | None]:
    return [float(a / b) if b else None for a, b in zip(numerators, denominators, strict=True)]


def _roc_auc(positive: Flags, score: Floats, weight: Floats | None) -> float:
    """The chance that a positive row outscores a negative one, a tie counting half."""
    hits, misses = score[positive], score[~positive]
    if weight is None:
        hits, misses, hit_weight = np.sort(hits), np.sort(misses), None
        below = np.arange(len(misses) + 1.0)
    else:
        order = np.argsort(misses)
        misses, hit_weight = misses[order], weight[positive]
        below = np.append(0.0, weight[~positive][order].cumsum())
    beaten = below[misses.searchsorted(hits, "left")] + below[misses.searchsorted(hits, "right")]
    return float(np.average(beaten, weights=hit_weight) / (2 * below[-1]))
