"""The scale that turns scores into honest probabilities. It never changes a prediction."""

import math

import numpy as np

from stumpwise.core.arrays import Floats, Indices
from stumpwise.core.model import Model

# Without validation rows, the median training row is given at most these odds on its class.
_TEMPERED_ODDS = 100.0
_NEWTON_STEPS = 30


def tempered_scale(model: Model, scores: Floats, *, perfect: bool) -> float:
    """The variant's own scale, lowered if the training `scores` are surer than is believable.

    A `perfect` fit ended the rounds that would have made it sure, so it is raised to that limit.
    """
    top_two = np.sort(_all_classes(scores), axis=1)[:, -2:]
    lead = float(np.median(top_two[:, 1] - top_two[:, 0]))
    limit = math.log(_TEMPERED_ODDS * (model.n_classes - 1))
    if lead <= 0:
        return model.score_scale
    return limit / lead if perfect else min(model.score_scale, limit / lead)


def calibrate(scores: Floats, y: Indices, weight: Floats) -> tuple[float, Floats]:
    """The scale of least log loss on validation rows, and the probabilities that it gives.

    As in Platt's method the labels are softened by one row's worth, which keeps the scale
    finite when every row is right.
    """
    # Classes × rows, for which numpy's reductions are fastest.
    gaps = np.ascontiguousarray(_all_classes(scores).T)
    gaps -= gaps.max(axis=0)
    spread = -float(gaps.mean()) or 1.0
    gaps /= spread
    shares, doubt = weight / weight.sum(), 1 / (len(y) + 2)
    wanted = shares @ ((1 - doubt) * gaps[y, np.arange(len(y))] + doubt * gaps.mean(axis=0))
    scale = 2.0
    for _ in range(_NEWTON_STEPS):
        p = np.exp(scale * gaps)
        p /= p.sum(axis=0)
        expected = (p * gaps).sum(axis=0)
        curvature = shares @ ((p * gaps * gaps).sum(axis=0) - expected**2)
        step = float(wanted - shares @ expected) / max(float(curvature), 1e-300)
        if abs(step) < 1e-3 * scale or scale < 1e-3:
            break
        scale = min(max(scale + step, scale / 3), scale * 3)
    return scale / spread, p.T


def _all_classes(scores: Floats) -> Floats:
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores.copy()
