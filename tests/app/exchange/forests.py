"""Random models of every shape, and rows that sit on their thresholds."""

import numpy as np

from stumpwise.core.model import LEAF, NUMERIC, Forest, Model

# name: classes, trees a round, scores a leaf, combine
SHAPES = {
    "two classes": (2, 1, 1, "sum"),
    "votes": (4, 1, 1, "sum"),
    "a tree a class": (3, 3, 1, "sum"),
    "a score a class": (3, 1, 3, "sum"),
    "mean": (0, 1, 1, "mean"),
    "median": (0, 1, 1, "median"),
}
# Most cannot be told apart, or written, in float32.
THRESHOLDS = [-1e300, -0.1, 0.0, 1e-320, 0.1, 0.1 + 1e-16, 16777216.5, 16777217.5, np.inf]


def random_model(shape, n_categories, *, seed, n_rounds=12, depth=5, thresholds=None):
    """`n_categories` has an entry for each feature, 0 for a number; so may `thresholds`."""
    random = np.random.default_rng(seed)
    n_classes, trees_per_round, width, combine = SHAPES[shape]
    nodes, sets, tree_start = [], [], [0]
    for tree in range(n_rounds * trees_per_round):
        levels, lefts = [0], []
        for level in levels:
            lefts.append(len(levels) if level < depth and random.random() < 0.8 else LEAF)
            levels += [level + 1] * (2 if lefts[-1] != LEAF else 0)
        covers = [1] * len(lefts)
        for node, left in reversed(list(enumerate(lefts))):
            covers[node] = 1 if left == LEAF else covers[left] + covers[left + 1]
        for left, cover in zip(lefts, covers, strict=True):
            feature = LEAF if left == LEAF else random.integers(len(n_categories))
            by_set = feature != LEAF and n_categories[feature] > 0
            if by_set:
                bits = random.random(256) < 0.4
                sets.append(np.packbits(bits, bitorder="little").view(np.uint64))
            votes = shape == "votes"
            column = random.integers(n_classes) if votes else tree % trees_per_round
            value = np.ones(1) if votes else random.normal(size=width)
            category_set = len(sets) - 1 if by_set else NUMERIC
            nodes.append((feature, left, category_set, cover, column, value))
        tree_start.append(len(nodes))
    *indices, value = zip(*nodes, strict=True)
    feature, left, category_set, cover, column = np.array(indices, np.int32)
    forest = Forest(
        tree_start=np.array(tree_start),
        feature=feature,
        threshold=np.array(
            [random.choice(thresholds[f] if thresholds else THRESHOLDS) for f in feature]
        ),
        left=left,
        missing_left=random.random(len(nodes)) < 0.5,
        category_set=category_set,
        category_sets=np.array(sets, np.uint64).reshape(-1, 4),
        cover=cover,
        gain=random.random(len(nodes), np.float32),
        column=column,
        value=np.array(value),
    )
    return Model(
        forest=forest,
        round_weight=random.uniform(0.1, 2, n_rounds),
        trees_per_round=trees_per_round,
        combine=combine,
        n_classes=n_classes,
        categorical=np.array(n_categories) > 0,
        score_scale=0.7 if n_classes else 1.0,
    )


def random_rows(n_categories, *, seed, n_rows=400):
    """Values on each threshold and on both its neighbours, category codes, and gaps."""
    random = np.random.default_rng(seed)
    finite = np.array(THRESHOLDS[:-1])
    numbers = np.concatenate([finite, np.nextafter(finite, np.inf), np.nextafter(finite, -np.inf)])
    X = np.column_stack([random.choice(n or numbers, n_rows) for n in n_categories]).astype(float)
    X[random.random(X.shape) < 0.15] = np.nan
    return X
