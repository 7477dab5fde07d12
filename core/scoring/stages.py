"""The loss after every round, in one pass over the leaves."""

import numpy as np

from stumpwise.core.arrays import Floats, Indices
from stumpwise.core.intrinsics import choose, pointer
from stumpwise.core.jit import kernel
from stumpwise.core.scoring.deep import add_leaves


@kernel
def add_errors(
    leaves: Indices,
    column: Indices,
    value: Floats,
    tree_weight: Floats,
    y: Floats,
    weight: Floats,
    scores: Floats,
    work: Floats,
    errors: Floats,
) -> None:
    """Add the weight of the misclassified rows after each round to `errors`.

    `leaves` is trees × rows, `scores` is zeros of scores × rows, and `work` is 2 × rows.
    """
    n_rows, per_round = leaves.shape[1], len(leaves) // len(errors)
    best, label = pointer(work, 0), pointer(work, n_rows)
    truth, weights = pointer(y, 0), pointer(weight, 0)
    first_class = 1 if len(scores) == 1 else 0  # a lone score is class 1's lead over class 0
    for k in range(len(errors)):
        first, last = k * per_round, (k + 1) * per_round
        add_leaves(leaves[first:last], column, value, tree_weight[first:last], scores)
        floor = 0.0 if first_class else -np.inf
        for r in range(n_rows):
            best[r], label[r] = floor, 0.0
        for j in range(len(scores)):
            score, code = pointer(scores, j * n_rows), float(first_class + j)
            for r in range(n_rows):
                leads = score[r] > best[r]
                best[r], label[r] = choose(leads, score[r], best[r]), choose(leads, code, label[r])
        # Four sums, so that each addition need not wait for the last.
        a = b = c = d = 0.0
        for r in range(n_rows):
            a, b, c, d = b, c, d, a + choose(label[r] != truth[r], weights[r], 0.0)
        errors[k] += a + b + c + d
