"""From the grower's tree to a `Forest`: the kernel saves trees, and Python collects them."""

from collections.abc import Sequence

import numpy as np

from stumpwise.core.arrays import Floats, Records
from stumpwise.core.binning import Features
from stumpwise.core.boosting.state import FILLED, SAVED_NODE, SAVED_TREE, Saved
from stumpwise.core.growing.state import Grower
from stumpwise.core.jit import routine
from stumpwise.core.model import LEAF, NUMERIC, Forest

# As a `column`: each leaf adds to the score of its own vote.
OWN_VOTE = -1


def make_saved(n_trees: int, n_nodes: int, width: int) -> Saved:
    return Saved(
        trees=np.zeros(n_trees, dtype=SAVED_TREE),
        nodes=np.empty(n_nodes, dtype=SAVED_NODE),
        value=np.empty((n_nodes, width)),
        left_bins=np.empty((n_nodes // 2, 4), dtype=np.int64),
        filled=np.zeros(1, dtype=FILLED),
    )


@routine
def save_tree(saved: Saved, grower: Grower, value: Floats, column: int, total: float) -> None:
    """`total` is the root's weight, in the units of the gains."""
    tree, filled, n_nodes = grower.tree, saved.filled[0], grower.status[0].n_nodes
    next_child = 1
    for i in range(n_nodes):
        at, position = tree.visit[i], filled.n_nodes + i
        node, out = tree.nodes[at], saved.nodes[position]
        out.feature, out.cover, out.gain = node.feature, node.stop - node.start, node.gain / total
        leaf = node.feature == LEAF
        for k in range(value.shape[1]):
            saved.value[position, k] = value[at, k] if leaf else 0.0
        if leaf:
            out.threshold, out.left, out.missing_left = 0.0, 0, False
            out.column = tree.vote[at] if column == OWN_VOTE else column
            continue
        out.threshold, out.left, out.missing_left = node.threshold, next_child, node.missing_left
        out.column = max(column, 0)
        next_child += 2
        if grower.features.categorical[node.feature]:
            for word in range(4):
                saved.left_bins[filled.n_sets, word] = node.left_bins[word]
            filled.n_sets += 1
    saved.trees[filled.n_trees].n_nodes = n_nodes
    filled.n_trees += 1
    filled.n_nodes += n_nodes


def collect(saved: Saved, features: Features) -> tuple[Forest, Records]:
    """Empty `saved` into a forest and its trees' records."""
    n_trees, n_nodes, n_sets = saved.filled[0].item()
    saved.filled[0] = 0
    nodes, trees = saved.nodes[:n_nodes], saved.trees[:n_trees].copy()
    feature, missing_left = nodes["feature"].copy(), nodes["missing_left"].copy()
    category_set = np.full(n_nodes, NUMERIC, dtype=np.int32)
    category_sets = saved.left_bins[:n_sets].astype(np.uint64)
    if n_sets:
        splits = np.flatnonzero(features.categorical[feature] & (feature != LEAF))
        category_set[splits] = np.arange(n_sets)
        # Codes without a bin of their own were fitted as missing.
        binned = np.packbits(~np.isnan(features.upper), axis=1, bitorder="little").view(np.uint64)
        unbinned = ~binned[feature[splits]]
        category_sets = category_sets & ~unbinned | unbinned * missing_left[splits, None]
    return Forest(
        tree_start=np.append(0, trees["n_nodes"].cumsum()),
        feature=feature,
        threshold=nodes["threshold"].copy(),
        left=nodes["left"].copy(),
        missing_left=missing_left,
        category_set=category_set,
        category_sets=category_sets,
        cover=nodes["cover"].copy(),
        gain=nodes["gain"].astype(np.float32),
        column=nodes["column"].copy(),
        value=saved.value[:n_nodes].copy(),
    ), trees


def join(forests: Sequence[Forest]) -> Forest:
    if len(forests) == 1:
        return forests[0]
    arrays = {
        name: np.concatenate([getattr(forest, name) for forest in forests])
        for name in Forest.__dataclass_fields__
    }
    sizes = np.concatenate([np.diff(forest.tree_start) for forest in forests])
    arrays["tree_start"] = np.append(0, sizes.cumsum())
    by_category = arrays["category_set"] != NUMERIC
    arrays["category_set"][by_category] = np.arange(len(arrays["category_sets"]))
    return Forest(**arrays)
