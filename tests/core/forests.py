"""Random models, and the slowest possible way of scoring them."""

import numpy as np

from stumpwise.core.model import LEAF, NUMERIC, Forest, Model

CATEGORICAL = np.array([False, True, False, False, True])


def random_rows(random, n_rows):
    X = random.integers(-4, 5, (n_rows, len(CATEGORICAL))) / 2
    X[:, CATEGORICAL] = random.choice([0, 1, 2, 62, 63, 64, 130, 254, 255, -1, 0.5], (n_rows, 2))
    X[random.random(X.shape) < 0.15] = np.nan
    return X


def random_model(
    random, *, depth, n_classes, combine="sum", width=1, per_round=1, n_rounds=9, share_split=0.85
):
    starts, nodes = [0], []
    for _ in range(n_rounds * per_round):
        levels = [0]
        for level in levels:
            splits = level < depth and random.random() < share_split
            nodes.append((random.integers(len(CATEGORICAL)) if splits else LEAF, len(levels)))
            levels += [level + 1] * 2 * splits
        starts.append(len(nodes))
    feature, left = np.array(nodes, dtype=np.int32).T.copy()
    by_category = CATEGORICAL[feature] & (feature != LEAF)
    n_columns = n_classes if n_classes > 2 and width == 1 else 1
    sets = random.integers(0, 2**64, (by_category.sum(), 4), dtype=np.uint64)
    # Half are as on a feature of few categories: the high codes all go one way.
    sets[::2, 1:] = (sets[::2, :1].view(np.int64) >> 63).view(np.uint64)
    forest = Forest(
        tree_start=np.array(starts),
        feature=feature,
        threshold=random.choice([-1, -0.25, 0, 0.5, np.inf], len(nodes)),
        left=left,
        missing_left=random.random(len(nodes)) < 0.5,
        category_set=np.where(by_category, by_category.cumsum() - 1, NUMERIC).astype(np.int32),
        category_sets=sets,
        cover=np.ones(len(nodes), dtype=np.int32),
        gain=np.zeros(len(nodes), dtype=np.float32),
        column=random.integers(n_columns, size=len(nodes), dtype=np.int32),
        value=random.normal(size=(len(nodes), width)).round(1),
    )
    weight = random.choice([0.5, 1.0, 1.5], n_rounds)
    return Model(forest, weight, per_round, combine, n_classes, CATEGORICAL)


def naive_leaf(forest, tree, row):
    root = node = forest.tree_start[tree]
    while forest.feature[node] != LEAF:
        x, category_set = row[forest.feature[node]], forest.category_set[node]
        if np.isnan(x) or (category_set != NUMERIC and x not in range(255)):
            left = forest.missing_left[node]
        elif category_set == NUMERIC:
            left = x <= forest.threshold[node]
        else:
            left = int(forest.category_sets[category_set, int(x) // 64]) >> int(x) % 64 & 1
        node = root + forest.left[node] + (not left)
    return node


def naive_scores(model, row):
    forest, weights = model.forest, model.tree_weight
    leaves = [naive_leaf(forest, tree, row) for tree in range(len(forest))]
    if model.combine == "median":
        outputs = forest.value[leaves, 0]
        return [min(v for v in outputs if weights[outputs <= v].sum() >= weights.sum() / 2)]
    scores = np.zeros(model.n_scores)
    for leaf, weight in zip(leaves, weights, strict=True):
        column = forest.column[leaf]
        scores[column : column + forest.value.shape[1]] += weight * forest.value[leaf]
    return scores / weights.sum() if model.combine == "mean" else scores
