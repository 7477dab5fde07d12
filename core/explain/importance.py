"""How much a model relies on each feature."""

import numpy as np

from stumpwise.core.arrays import Floats
from stumpwise.core.model import LEAF, Model


def feature_importance(model: Model) -> Floats:
    """Each feature's share of the fall in impurity. The shares sum to 1, or are all 0.

    As in scikit-learn, a tree shares its α among its splits. Where the leaves carry the
    confidence, α is multiplied by their mean size, so that late and timid trees count for little.
    """
    forest = model.forest
    importance = np.zeros(model.n_features)
    for tree, weight in enumerate(model.tree_weight):
        nodes = forest.nodes(tree)
        feature = forest.feature[nodes]
        splits = feature != LEAF
        gain = forest.gain[nodes][splits].clip(0).astype(np.float64)
        if not gain.any():
            continue
        if model.combine == "sum":
            size = np.abs(forest.value[nodes][~splits]).mean(axis=1)
            cover = forest.cover[nodes]
            weight *= (size * (cover[~splits] / cover[0])).sum()
        importance += np.bincount(feature[splits], gain * (weight / gain.sum()), model.n_features)
    total = float(importance.sum())
    return importance / total if total > 0 else importance
