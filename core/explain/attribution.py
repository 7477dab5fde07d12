"""Each row's score, taken apart into a base and a contribution from every feature."""

from dataclasses import dataclass

import numpy as np

from stumpwise.core.arrays import Floats, Matrix
from stumpwise.core.explain.shapley import shapley_values
from stumpwise.core.model import Model
from stumpwise.core.scoring.predictor import probabilities


@dataclass(frozen=True)
class Attribution:
    """For each row, base + the sum of contributions = score.

    The score of a quantity is the prediction. With classes it is the predicted class's input
    to the softmax, which for two classes is its log-odds.
    """

    base: Floats
    contributions: Floats  # rows × features
    score: Floats


def attribute(model: Model, X: Matrix, scores: Floats, n_threads: int = 1) -> Attribution:
    """Explain `scores`, which the model's predictor gave for `X`."""
    if model.n_classes == 0:
        mean, contributions = shapley_values(model, X, 0, n_threads)
        attribution = Attribution(np.full(len(X), mean), contributions, scores[:, 0])
        return _shifted_to_median(attribution) if model.combine == "median" else attribution
    predicted = probabilities(model, scores).argmax(axis=1)
    if model.n_classes == 2:
        mean, contributions = shapley_values(model, X, 0, n_threads)
        scale = np.where(predicted == 1, model.score_scale, -model.score_scale)
        return Attribution(scale * mean, scale[:, None] * contributions, scale * scores[:, 0])
    # Taking one class at a time lets the kernel skip every subtree that never speaks for it.
    base, contributions = np.empty(len(X)), np.empty(X.shape)
    for code in np.unique(predicted).tolist():
        rows = predicted == code
        base[rows], contributions[rows] = shapley_values(model, X[rows], code, n_threads)
    score = scores[np.arange(len(X)), predicted]
    return Attribution(*(model.score_scale * part for part in (base, contributions, score)))


def _shifted_to_median(of_mean: Attribution) -> Attribution:
    """Share the gap from the trees' mean to their median by the size of each contribution.

    A feature that does nothing still gets 0. Where no feature does anything, the base takes it.
    """
    base, contributions, median = of_mean.base, of_mean.contributions, of_mean.score
    gap = median - base - contributions.sum(axis=1)
    sizes = np.abs(contributions)
    total = sizes.sum(axis=1)
    shares = sizes / np.where(total > 0, total, 1.0)[:, None]
    return Attribution(
        np.where(total > 0, base, median), contributions + gap[:, None] * shares, median
    )
