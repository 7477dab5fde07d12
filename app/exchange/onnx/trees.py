"""A model's trees as one TreeEnsemble operator, and the rule that combines them."""

from dataclasses import replace

import numpy as np

from stumpwise.app.exchange.onnx.graph import ML, Graph
from stumpwise.core.arrays import MAX_CATEGORIES, Floats, Indices, Ints
from stumpwise.core.model import LEAF, NUMERIC, Forest, Model
from stumpwise.core.scoring.median import HALF

# In the graph, category c is the number FIRST_CATEGORY + c, and a missing one comes after them
# all. ONNX Runtime rewrites sets of numbers up to 32, and then takes leaves that vote for
# different classes with the same weight for one leaf.
FIRST_CATEGORY = 100
MISSING_CATEGORY = FIRST_CATEGORY + MAX_CATEGORIES
_AT_MOST, _MEMBER = 0, 6


def with_short_sets(model: Model, n_categories: Ints) -> Model:
    """Sets also hold codes that no category has, for each of which ONNX would spend 8 bytes."""
    forest = model.forest
    splits = np.flatnonzero(forest.category_set != NUMERIC)
    exists = np.arange(MAX_CATEGORIES + 1) < n_categories[:, None]
    masks = np.packbits(exists, axis=1, bitorder="little").view(np.uint64)
    sets = forest.category_sets[forest.category_set[splits]] & masks[forest.feature[splits]]
    numbers = forest.category_set.copy()
    numbers[splits] = np.arange(len(splits))
    return replace(model, forest=replace(forest, category_set=numbers, category_sets=sets))


def quantities(graph: Graph, model: Model, features: str) -> str:
    """The predictions, one a row."""
    forest = model.forest
    if model.combine == "median":
        outputs = _ensemble(graph, forest, features, forest.value[:, 0], _tree_of_node(forest))
        return _weighted_median(graph, outputs, model.round_weight)
    shares = (model.round_weight / model.round_weight.sum())[_tree_of_node(forest)]
    total = _ensemble(graph, forest, features, shares * forest.value[:, 0], forest.column)
    return graph.apply("Squeeze", total, [1])


def probabilities(graph: Graph, model: Model, features: str) -> str:
    forest, tree = model.forest, _tree_of_node(model.forest)
    weight = model.tree_weight[tree]
    if forest.value.shape[1] == 1:
        # With two classes, the softmax of (0, score) is the sigmoid of the score.
        column = forest.column + (model.n_classes == 2)
        values = weight * forest.value[:, 0]
        scores = _ensemble(graph, forest, features, values, column, model.n_classes)
    else:
        # The operator's leaves hold one number, so each names its row in a table of scores.
        is_leaf = forest.feature == LEAF
        leaves = _ensemble(graph, forest, features, is_leaf.cumsum() - 1.0, tree)
        table = weight[is_leaf, None] * forest.value[is_leaf]
        rows = graph.apply("Gather", table, graph.cast(leaves, np.int64))
        scores = graph.apply("ReduceSum", rows, [1], keepdims=0)
    return graph.apply("Softmax", graph.apply("Mul", scores, model.score_scale), axis=1)


def _weighted_median(graph: Graph, outputs: str, weight: Floats) -> str:
    ascending, order = graph.apply_for(2, "TopK", outputs, [len(weight)], axis=1, largest=0)
    cumulative = graph.apply("CumSum", graph.apply("Gather", weight, order), 1)
    reached = graph.cast(graph.apply("GreaterOrEqual", cumulative, HALF * weight.sum()), np.int32)
    first = graph.apply("ArgMax", reached, axis=1)
    return graph.apply("Squeeze", graph.apply("GatherElements", ascending, first, axis=1), [1])


def _tree_of_node(forest: Forest) -> Ints:
    return np.repeat(np.arange(len(forest)), np.diff(forest.tree_start))


def _ensemble(
    graph: Graph,
    forest: Forest,
    features: str,
    values: Floats,
    columns: Indices | Ints,
    n_columns: int | None = None,
) -> str:
    """Rows × columns: the sum of the `values` of the leaves reached, each in its column."""
    is_leaf = forest.feature == LEAF
    # The operator lists splits and leaves apart, and starts every tree at a split. A lone leaf
    # gets a split that leads to it and to a copy: ONNX Runtime misreads two branches to one leaf.
    roots = forest.tree_start[:-1]
    lone = roots[is_leaf[roots]]
    splits = np.flatnonzero(~is_leaf)
    leaves = np.append(np.flatnonzero(is_leaf), lone)
    position = np.where(is_leaf, is_leaf.cumsum(), (~is_leaf).cumsum()) - 1
    copies = np.arange(len(leaves) - len(lone), len(leaves))
    root_positions = position[roots]
    root_positions[is_leaf[roots]] = len(splits) + np.arange(len(lone))

    left = roots[_tree_of_node(forest)[splits]] + forest.left[splits]
    by_set = forest.category_set[splits] != NUMERIC
    sets = {"membership_values": _members(forest, splits[by_set])} if by_set.any() else {}
    zeros, ones = np.zeros_like(lone), np.ones_like(lone)
    return graph.apply(
        "TreeEnsemble",
        features,
        domain=ML,
        n_targets=n_columns or int(columns.max()) + 1,
        tree_roots=root_positions.tolist(),
        nodes_featureids=np.append(forest.feature[splits], zeros).tolist(),
        nodes_modes=np.append(np.where(by_set, _MEMBER, _AT_MOST), zeros).astype(np.uint8),
        nodes_splits=np.append(np.where(by_set, 0.0, forest.threshold[splits]), zeros),
        nodes_missing_value_tracks_true=np.append(forest.missing_left[splits], zeros).tolist(),
        nodes_truenodeids=np.append(position[left], position[lone]).tolist(),
        nodes_trueleafs=np.append(is_leaf[left], ones).tolist(),
        nodes_falsenodeids=np.append(position[left + 1], copies).tolist(),
        nodes_falseleafs=np.append(is_leaf[left + 1], ones).tolist(),
        leaf_targetids=columns[leaves].tolist(),
        leaf_weights=values[leaves],
        **sets,
    )


def _members(forest: Forest, splits: Ints) -> Floats:
    """The categories that go left at each split, with a NaN after each split's."""
    words = forest.category_sets[forest.category_set[splits]]
    bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")[:, :MAX_CATEGORIES]
    missing = forest.missing_left[splits]
    empty = ~(bits.any(axis=1) | missing)  # not allowed, so it gets a number that no row has
    held = np.column_stack([bits, missing, empty, np.ones_like(empty)])
    numbers = np.append(np.arange(FIRST_CATEGORY, MISSING_CATEGORY + 2.0), np.nan)
    return numbers[held.nonzero()[1]]
