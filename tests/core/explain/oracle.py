"""Expected scores and Shapley values, straight from their definitions."""

from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np

from stumpwise.core.model import LEAF, NUMERIC
from tests.core.forests import random_model

KINDS = {
    "two classes": {"n_classes": 2},
    "votes": {"n_classes": 4},
    "a value for each class": {"n_classes": 3, "width": 3},
    "a tree for each class": {"n_classes": 3, "per_round": 3},
    "mean": {"n_classes": 0, "combine": "mean"},
}


def covered_model(random, **kind):
    """A random model whose leaves hold very different numbers of rows."""
    model = random_model(random, **kind)
    forest = model.forest
    cover = (10 ** random.uniform(0, 4, len(forest.cover))).astype(np.int32)
    roots = np.repeat(forest.tree_start[:-1], np.diff(forest.tree_start))
    for node in np.flatnonzero(forest.feature != LEAF)[::-1]:
        left = roots[node] + forest.left[node]
        cover[node] = cover[left] + cover[left + 1]
    scale = 0.7 if model.n_classes else 1.0
    return replace(model, forest=replace(forest, cover=cover), score_scale=scale)


def goes_left(forest, node, x):
    category_set = forest.category_set[node]
    if np.isnan(x) or (category_set != NUMERIC and x not in range(255)):
        return forest.missing_left[node]
    if category_set == NUMERIC:
        return x <= forest.threshold[node]
    return int(forest.category_sets[category_set, int(x) // 64]) >> int(x) % 64 & 1


def expected_scores(model, known):
    """The mean scores when only the features of the mapping `known` have a value."""
    forest, scores = model.forest, np.zeros(model.n_scores)

    def visit(root, node, weight):
        feature, left = forest.feature[node], root + forest.left[node]
        if feature == LEAF:
            column = forest.column[node]
            scores[column : column + forest.value.shape[1]] += weight * forest.value[node]
        elif feature in known:
            visit(root, left + (not goes_left(forest, node, known[feature])), weight)
        else:
            for child in (left, left + 1):
                visit(root, child, weight * forest.cover[child] / forest.cover[node])

    for root, weight in zip(forest.tree_start[:-1], model.tree_weight, strict=True):
        visit(root, root, weight)
    return scores if model.combine == "sum" else scores / model.round_weight.sum()


def brute_force(model, row):
    """Features × scores."""
    n = len(row)
    subsets = [frozenset(s) for size in range(n + 1) for s in combinations(range(n), size)]
    worth = {s: expected_scores(model, {j: row[j] for j in s}) for s in subsets}
    return np.array(
        [
            sum(
                (worth[s | {j}] - worth[s]) / (n * comb(n - 1, len(s))) for s in worth if j not in s
            )
            for j in range(n)
        ]
    )
