"""Finding the leaves that rows reach, by walking or by sweeping, whichever costs less."""

import numpy as np

from stumpwise.core.arrays import Indices, Matrix, as_bytes
from stumpwise.core.model import Model
from stumpwise.core.scoring import deep, sweeps
from stumpwise.core.scoring.blocks import BLOCK, Layout, block_size

# Planning sweeps costs about as much as they save on this many rows.
_ROWS_BEFORE_PLANNING = 1000
# In steps of a walk: ranking one value, and one step of a sweep over a whole block.
_RANKING_COST = 3
_SWEEPING_COST = 4
_BLOCK_BYTES_AT_ONCE = 2 << 20


class Router:
    """Threads may share one. At worst two of them make the same plan."""

    def __init__(self, model: Model, layout: Layout, walks: deep.Walks) -> None:
        self._model, self._layout, self._walks = model, layout, walks
        self._may_sweep = np.diff(model.forest.tree_start).max() < 2 * sweeps.MOST_LEAVES
        self._steps_per_tree = float(walks.depths.mean())
        self._sweeps: sweeps.Sweeps | None = None
        self._n_rows = 0
        self._rows_at_once = BLOCK * max(1, _BLOCK_BYTES_AT_ONCE // (8 * block_size(layout)))

    @property
    def nbytes(self) -> int:
        """Of the walks, and about what the sweeps may come to."""
        planned = 8 * len(self._model.forest.feature) + 2048 * len(self._layout.features)
        return sum(array.nbytes for array in self._walks) + planned * bool(self._may_sweep)

    def leaves(self, X: Matrix, n_trees: int) -> Indices:
        """Trees × rows, as positions in the forest's arrays."""
        leaves = np.empty((n_trees, len(X)), dtype=np.int32)
        if plan := self._sweeps_if_cheaper(len(X), n_trees):
            sweeps.find_leaves(plan, as_bytes(X), sweeps.empty_block(plan), leaves)
        elif len(X) > self._rows_at_once:
            for start in range(0, len(X), self._rows_at_once):
                rows = slice(start, start + self._rows_at_once)
                leaves[:, rows] = self._walk(X[rows], np.empty_like(leaves[:, rows], order="C"))
        else:
            self._walk(X, leaves)
        return leaves

    def _walk(self, X: Matrix, leaves: Indices) -> Indices:
        blocks = np.empty((-(-len(X) // BLOCK), block_size(self._layout)))
        deep.find_leaves(self._layout, self._walks, as_bytes(X), blocks, leaves)
        return leaves

    def _sweeps_if_cheaper(self, n_rows: int, n_trees: int) -> sweeps.Sweeps | None:
        if not self._may_sweep or n_rows < BLOCK // 8:
            return None
        self._n_rows += n_rows
        if self._n_rows < _ROWS_BEFORE_PLANNING:
            return None
        plan = self._sweeps = self._sweeps or sweeps.plan_sweeps(self._model)
        cost = _RANKING_COST * n_rows * len(plan.columns.feature)
        cost += _SWEEPING_COST * -(-n_rows // BLOCK) * int(plan.step_start[n_trees])
        return plan if cost < n_rows * n_trees * self._steps_per_tree else None
