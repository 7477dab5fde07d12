"""A model's trees in the form that the explaining kernels take."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stumpwise.core.arrays import BitSets, Flags, Floats, Indices, Ints
from stumpwise.core.jit import inlined
from stumpwise.core.model import Model


class Trees(NamedTuple):
    """The arrays of `Forest`, with each tree's weight in the sum that makes a score."""

    start: Ints
    weight: Floats
    feature: Indices
    threshold: Floats
    left: Indices
    missing_left: Flags
    category_set: Indices
    category_sets: BitSets
    cover: Indices
    column: Indices
    value: Floats


def trees_of(model: Model) -> Trees:
    """The model as a sum of trees. A median has no such form, and gives its mean."""
    forest = model.forest
    total = 1.0 if model.combine == "sum" else model.round_weight.sum()
    return Trees(
        _frozen(forest.tree_start),
        model.tree_weight / total,
        *[_frozen(getattr(forest, name)) for name in Trees._fields[2:]],
    )


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    """numba compiles anew for each layout, and for read-only arrays, so all are made alike."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


@inlined
def leaf_output(trees: Trees, leaf: int, score: int) -> float:
    position = score - trees.column[leaf]
    return trees.value[leaf, position] if 0 <= position < trees.value.shape[1] else 0.0


@inlined
def left_share(trees: Trees, left: int) -> float:
    """The share of its parent's training rows that reached the left child `left`."""
    on_left: float = trees.cover[left]
    on_right: float = trees.cover[left + 1]
    return on_left / (on_left + on_right)
