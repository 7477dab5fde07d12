"""From scores to probabilities."""

import numpy as np

from stumpwise.core.arrays import Floats
from stumpwise.core.exponential import exp
from stumpwise.core.intrinsics import choose, local, pointer
from stumpwise.core.jit import kernel
from stumpwise.core.scoring.blocks import BLOCK


@kernel
def softmax(scores: Floats, scale: float, out: Floats) -> None:
    """Scores × rows to rows × classes. A lone score is the second class's lead over the first."""
    n_rows, n_classes = out.shape
    peak, total, odds = local(np.float64, BLOCK), local(np.float64, BLOCK), local(np.float64, BLOCK)
    for start in range(0, n_rows, BLOCK):
        n, shares = min(BLOCK, n_rows - start), pointer(out, start * n_classes)
        if len(scores) == 1:
            score = pointer(scores, start)
            for r in range(n):
                against = exp(-scale * score[r])
                shares[2 * r], shares[2 * r + 1] = against / (1 + against), 1 / (1 + against)
            continue
        for r in range(n):
            peak[r], total[r] = -np.inf, 0.0
        for k in range(n_classes):
            score = pointer(scores, k * n_rows + start)
            for r in range(n):
                peak[r] = choose(score[r] > peak[r], score[r], peak[r])
        for k in range(n_classes):
            score = pointer(scores, k * n_rows + start)
            for r in range(n):
                odds[r] = exp(scale * (score[r] - peak[r]))
                total[r] += odds[r]
            for r in range(n):
                shares[r * n_classes + k] = odds[r]
        for r in range(n):
            for k in range(n_classes):
                shares[r * n_classes + k] /= total[r]
