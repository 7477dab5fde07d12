"""Sending rows through the trees by walks, selects or sweeps, whichever costs less."""

from functools import cached_property

import numpy as np

from stumpwise.core.arrays import Floats, Indices, Matrix, as_bytes
from stumpwise.core.model import Model
from stumpwise.core.scoring import deep, shallow, sweeps
from stumpwise.core.scoring.blocks import BLOCK, n_columns
from stumpwise.core.scoring.walks import STRIDE, plan_walks

# Fewer rows leave most lanes of a select empty.
_LEAST_ROWS_TO_SELECT = 6
# A plan costs about as much as it saves on this many rows.
ROWS_BEFORE_PLANNING = 1000
# In steps of a walk: ranking one value, and one step of a sweep over a whole block.
_RANKING_COST = 3
_SWEEPING_COST = 4
_BLOCK_BYTES_AT_ONCE = 2 << 20


class Router:
    """Threads may share one. At worst two of them make the same plan."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._layout, self._walks = plan_walks(model)
        self.depth = int(self._walks.depths.max())
        self.shallow = self.depth <= shallow.DEPTH
        self.column, self.value = model.trees.column, model.trees.value
        # What each tree's output is multiplied by.
        self.weight = np.ones(len(model.forest)) if model.combine == "median" else model.tree_weight
        self._may_sweep = model.most_nodes < 2 * sweeps.MOST_LEAVES
        self._n_rows = 0
        self._block_size = n_columns(self._layout) * STRIDE
        self._rows_at_once = BLOCK * max(1, _BLOCK_BYTES_AT_ONCE // (8 * self._block_size))

    @property
    def nbytes(self) -> int:
        """Of the walks, and about what the other plans may come to."""
        model = self._model
        for_sweeps = 8 * len(model.forest.feature) + 2048 * len(self._layout.features)
        touched = min(model.n_scores // model.trees_per_round, shallow.N_LEAVES)
        for_selects = len(model.forest) * max(touched, len(self.value[0])) * shallow.PASS_BYTES
        walks = sum(array.nbytes for array in self._walks)
        return int(walks + for_sweeps * self._may_sweep + for_selects * self.shallow)

    def expect(self, n_rows: int) -> None:
        """Count a call's rows, once, towards the point at which plans pay."""
        if n_rows >= _LEAST_ROWS_TO_SELECT:
            self._n_rows += n_rows

    def selects(self, n_rows: int) -> bool:
        """Whether `sums` would use selects, which need no memory for each tree and row."""
        planned = self.shallow and self._n_rows >= ROWS_BEFORE_PLANNING
        return planned and n_rows >= _LEAST_ROWS_TO_SELECT

    def sums(self, X: Matrix, n_trees: int, apart: bool = False) -> Floats:
        """Scores × rows or, kept `apart`, each tree's lone output × rows."""
        shape = (n_trees if apart else self._model.n_scores, len(X))
        if self.selects(len(X)):
            out, block = np.empty(shape), shallow.empty_block(self._layout, shape[0])
            shallow.sum_passes(self._layout, self._selects, n_trees, as_bytes(X), block, apart, out)
        elif apart:
            out = self.value.ravel().take(self.leaves(X, n_trees))
            out *= self.weight[:n_trees, None]
        else:
            out = np.zeros(shape)
            deep.add_leaves(self.leaves(X, n_trees), self.column, self.value, self.weight, out)
        return out

    def leaves(self, X: Matrix, n_trees: int) -> Indices:
        """Trees × rows, as positions in the forest's arrays."""
        leaves = np.empty((n_trees, len(X)), dtype=np.int32)
        if self._sweeps_are_cheaper(len(X), n_trees):
            sweeps.find_leaves(self._sweeps, as_bytes(X), sweeps.empty_block(self._sweeps), leaves)
        elif len(X) > self._rows_at_once:
            for start in range(0, len(X), self._rows_at_once):
                rows = slice(start, start + self._rows_at_once)
                leaves[:, rows] = self._walk(X[rows], np.empty_like(leaves[:, rows], order="C"))
        else:
            self._walk(X, leaves)
        return leaves

    def _walk(self, X: Matrix, leaves: Indices) -> Indices:
        blocks = np.empty((-(-len(X) // BLOCK), self._block_size))
        deep.find_leaves(self._layout, self._walks, as_bytes(X), blocks, leaves)
        return leaves

    @cached_property
    def _selects(self) -> shallow.Selects:
        return shallow.plan_selects(self._layout, self._walks, self.column, self.value, self.weight)

    @cached_property
    def _sweeps(self) -> sweeps.Sweeps:
        return sweeps.plan_sweeps(self._model)

    def _sweeps_are_cheaper(self, n_rows: int, n_trees: int) -> bool:
        if n_rows < BLOCK // 8 or not self._may_sweep or self._n_rows < ROWS_BEFORE_PLANNING:
            return False
        cost = _RANKING_COST * n_rows * len(self._sweeps.columns.feature)
        cost += _SWEEPING_COST * -(-n_rows // BLOCK) * int(self._sweeps.step_start[n_trees])
        return cost < n_rows * int(self._walks.depths[:n_trees].sum())
