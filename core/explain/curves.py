"""Curves and distributions that show where a model is right and wrong. All honour row weights."""

from dataclasses import dataclass

import numpy as np

from stumpwise.core.arrays import Flags, Floats, Indices, Ints
from stumpwise.core.model import LEAF, Model

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Ranking:
    """What happens as the probability that counts as positive falls through `thresholds`."""

    thresholds: Floats
    false_positive_rate: Floats
    recall: Floats
    precision: Floats
    # Both are of the whole curve, before it is thinned.
    auc: float
    average_precision: float


@dataclass(frozen=True)
class Calibration:
    predicted: Floats
    observed: Floats
    n_rows: Ints
    error: float


def ranking(positive: Flags, probability: Floats, weight: Floats, max_points: int) -> Ranking:
    """The ROC and precision-recall curves of rows of both kinds, with weights above 0."""
    order = np.argsort(-probability)
    ranked, positive, weight = probability[order], positive[order], weight[order]
    last_of_tie = np.append(ranked[1:] != ranked[:-1], True)
    hits = (weight * positive).cumsum()[last_of_tie]
    alarms = (weight * ~positive).cumsum()[last_of_tie]
    recall, false_rate, precision = hits / hits[-1], alarms / alarms[-1], hits / (hits + alarms)
    # Even steps along the ROC curve keep its corners, however rare the class is.
    travelled = recall + false_rate
    kept = np.arange(len(travelled))
    if len(kept) > max_points:
        kept = np.unique(travelled.searchsorted(np.linspace(0, 2, max_points)))
    return Ranking(
        thresholds=ranked[last_of_tie][kept],
        false_positive_rate=false_rate[kept],
        recall=recall[kept],
        precision=precision[kept],
        auc=float(np.trapezoid(np.append(0.0, recall), np.append(0.0, false_rate))),
        average_precision=float((np.diff(recall, prepend=0.0) * precision).sum()),
    )


def calibration(happened: Flags, probability: Floats, weight: Floats) -> Calibration:
    bins = np.minimum(probability * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.int64)
    counts = np.bincount(bins)
    used = counts > 0
    total = np.bincount(bins, weight)[used]
    predicted = np.bincount(bins, weight * probability)[used] / total
    observed = np.bincount(bins, weight * happened)[used] / total
    error = np.average(np.abs(predicted - observed), weights=total)
    return Calibration(predicted, observed, counts[used], float(error))


def leads(y: Indices, per_class: Floats) -> Floats:
    """How far each row's true class is ahead of its best rival."""
    is_true = y[:, None] == np.arange(per_class.shape[1])
    lead: Floats = per_class[is_true] - np.where(is_true, -np.inf, per_class).max(axis=1)
    return lead


def vote_margins(model: Model, y: Indices, scores: Floats) -> Floats:
    """The true class's lead in score, as a share of the largest lead that the leaves allow.

    For voting trees this is the margin of Schapire and others: the lead over the sum of α.
    """
    forest = model.forest
    value = np.where((forest.feature == LEAF)[:, None], forest.value, 0.0)
    starts = forest.tree_start[: -1 : model.trees_per_round]
    highest = np.maximum.reduceat(value.max(axis=1), starts).clip(min=0)
    lowest = np.minimum.reduceat(value.min(axis=1), starts).clip(max=0)
    if model.n_classes == 2:
        lead, widest = np.where(y == 1, 1, -1) * scores[:, 0], np.maximum(highest, -lowest)
    else:
        lead, widest = leads(y, scores), highest - lowest
    return np.clip(lead / (float((widest * model.round_weight).sum()) or 1.0), -1.0, 1.0)
