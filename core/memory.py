"""How much memory training takes."""

from stumpwise.core.arrays import MAX_BINS
from stumpwise.core.options import Options


def memory_needed(n_rows: int, n_features: int, n_classes: int, options: Options) -> int:
    """A generous estimate, in bytes, of the peak while training on a float64 table.

    What the search may choose is not counted, since it keeps its own models within a budget.
    """
    # The table, as much again for the columns it is made from and for test rows, and its bins.
    table = n_rows * n_features * (8 + 8 + 2)
    # Weights, targets and positions; and scores, with the probabilities made from them.
    per_row = n_rows * (200 + 32 * n_classes)
    histograms = 3 * n_features * min(n_rows, MAX_BINS + 1) * max(2, n_classes) * 8
    leaves = min(2 ** (options.max_depth or 1), n_rows // (options.min_samples_leaf or 1) // 2 + 1)
    n_trees = options.n_estimators or 1
    node_bytes = 200  # in the model, its twin and their predictors
    if options.algorithm in ("gentle", "logit") and n_classes > 2:
        n_trees *= n_classes
    if options.algorithm == "real":
        node_bytes += 24 * n_classes
    # Boosted trees seldom fill more than a third of the leaves that their depth allows.
    return table + per_row + histograms + n_trees * leaves * 2 // 3 * node_bytes
