"""Whether a forest's nodes make real trees. It takes indices that are known to be in range."""

import numpy as np

from stumpwise.core.arrays import Bytes, Indices
from stumpwise.core.intrinsics import pointer
from stumpwise.core.jit import kernel
from stumpwise.core.model import LEAF, NUMERIC, Model, Trees
from stumpwise.core.options import MAX_DEPTH

_FAULTS = (
    None,
    "a node has no parent",
    "a node's children are out of place",
    "a node has two parents",
    "a cover is not the sum of its children's",
    f"a tree is more than {MAX_DEPTH} levels deep",
    "a split does not suit the type of its feature",
    "a threshold is NaN",
)
_SOUND, _ORPHAN, _MISPLACED, _SHARED, _MISCOUNTED, _DEEP, _MISTYPED, _NAN = range(len(_FAULTS))
_UNREACHED = -1


def first_fault(model: Model) -> str | None:
    """Every node but a root must have one parent, which comes before it in the same tree."""
    levels = np.empty(model.most_nodes, np.int32)
    return _FAULTS[_find_fault(model.trees, model.categorical.astype(np.uint8), levels)]


@kernel
def _find_fault(trees: Trees, is_categorical: Bytes, levels: Indices) -> int:
    level, categorical = pointer(levels, 0), pointer(is_categorical, 0)
    for tree in range(len(trees.start) - 1):
        root, size = trees.start[tree], trees.start[tree + 1] - trees.start[tree]
        feature, children = pointer(trees.feature, root), pointer(trees.left, root)
        threshold, cover = pointer(trees.threshold, root), pointer(trees.cover, root)
        category_set = pointer(trees.category_set, root)
        for node in range(size):
            level[node] = _UNREACHED
        level[0] = 0
        for node in range(size):
            if level[node] == _UNREACHED:
                return _ORPHAN
            if feature[node] == LEAF:
                continue
            left, by_number = children[node], category_set[node] == NUMERIC
            if not node < left < size - 1:
                return _MISPLACED
            if level[left] != _UNREACHED or level[left + 1] != _UNREACHED:
                return _SHARED
            if np.int64(cover[left]) + cover[left + 1] != cover[node]:
                return _MISCOUNTED
            if level[node] == MAX_DEPTH:
                return _DEEP
            if by_number == (categorical[feature[node]] != 0):
                return _MISTYPED
            if by_number and np.isnan(threshold[node]):
                return _NAN
            level[left] = level[left + 1] = level[node] + 1
    return _SOUND
