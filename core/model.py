"""A fitted model, as plain arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from stumpwise.core.arrays import BitSets, Flags, Floats, Indices, Ints, Matrix, as_matrix
from stumpwise.core.errors import DataError

LEAF = -1
NUMERIC = -1


@dataclass(frozen=True)
class Forest:
    """Trees laid end to end. Tree t holds the nodes from `tree_start[t]` to `tree_start[t + 1]`.

    A tree's root comes first, and children come after their parent. A row goes left when

    - its value is missing (NaN, or no category code) and `missing_left` is set;
    - the split is numeric and its value is at most `threshold`, which is +inf in a split
      that only asks "missing or not";
    - the split is categorical and the bit of its code is set in the node's category set.

    A leaf adds its row of `value` to the scores, starting at the score numbered `column`.
    """

    tree_start: Ints
    feature: Indices  # LEAF at a leaf
    threshold: Floats
    left: Indices  # counted from the tree's root; the right child is the next node
    missing_left: Flags
    category_set: Indices  # a row of `category_sets`, or NUMERIC
    category_sets: BitSets  # sets × 4; code c is bit c % 64 of word c // 64
    cover: Indices  # how many distinct training rows reached the node; at least 1
    gain: NDArray[np.float32]  # the fall in impurity, times the node's share of the weight
    column: Indices
    value: Floats  # nodes × 1, or nodes × classes for `real` with over two classes

    def __len__(self) -> int:
        return len(self.tree_start) - 1

    def nodes(self, tree: int) -> slice:
        return slice(int(self.tree_start[tree]), int(self.tree_start[tree + 1]))

    def first(self, n_trees: int) -> Forest:
        end = self.tree_start[n_trees]
        arrays = {name: getattr(self, name)[:end] for name in NODE_ARRAYS}
        n_sets = arrays["category_set"].max(initial=NUMERIC) + 1
        return Forest(
            tree_start=self.tree_start[: n_trees + 1],
            category_sets=self.category_sets[:n_sets],
            **arrays,
        )


NODE_ARRAYS = (
    "feature",
    "threshold",
    "left",
    "missing_left",
    "category_set",
    "cover",
    "gain",
    "column",
    "value",
)


class Trees(NamedTuple):
    """A `Forest` as kernels take it, with each tree's weight in the sum that makes a score."""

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


@dataclass(frozen=True)
class Model:
    """A forest, and the rule that turns its leaves into scores and probabilities.

    A quantity has one score, the prediction. Two classes have one score, positive for class 1,
    whose probability is sigmoid(`score_scale` · score). More classes have a score each, and
    the probabilities are softmax(`score_scale` · scores). Ties go to the first class.

    `combine` says how the trees' outputs, weighted by their `round_weight`, make a score: their
    sum (always, for classes), their mean, or their median, which is the first sorted output
    whose cumulative weight reaches half. A voting leaf has the value 1 in its class's column,
    or ±1 where there are two classes.
    """

    forest: Forest
    round_weight: Floats  # positive
    trees_per_round: int  # 1, or one for each class
    combine: Literal["sum", "mean", "median"]
    n_classes: int  # 0 for a quantity
    categorical: Flags  # one for each feature
    score_scale: float = 1.0
    calibrated: bool = False

    @property
    def n_rounds(self) -> int:
        return len(self.round_weight)

    @property
    def n_features(self) -> int:
        return len(self.categorical)

    @property
    def n_scores(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    @property
    def tree_weight(self) -> Floats:
        return np.repeat(self.round_weight, self.trees_per_round)

    @cached_property
    def most_nodes(self) -> int:
        """Of any one tree."""
        start = self.forest.tree_start
        return int((start[1:] - start[:-1]).max(initial=1))

    @cached_property
    def trees(self) -> Trees:
        """The model as a sum of trees. A median has no such form, and gives its mean."""
        total = 1.0 if self.combine == "sum" else self.round_weight.sum()
        arrays = (getattr(self.forest, name) for name in Trees._fields[2:])
        return Trees(
            _frozen(self.forest.tree_start), self.tree_weight / total, *map(_frozen, arrays)
        )

    def checked(self, X: Matrix) -> Matrix:
        """`X` as kernels take it. They check no bounds, so its width must be the model's."""
        if X.ndim != 2 or X.shape[1] != self.n_features:
            raise DataError(f"The model takes rows of {self.n_features} features.")
        return as_matrix(X)

    def first(self, n_rounds: int) -> Self:
        """The model of the first `n_rounds` rounds, sharing this one's arrays."""
        return replace(
            self,
            forest=self.forest.first(n_rounds * self.trees_per_round),
            round_weight=self.round_weight[:n_rounds],
        )


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    """numba compiles anew for each layout, and for read-only arrays, so all are made alike."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view
