"""A model made ready for scoring rows."""

import copy
from collections.abc import Callable
from typing import Self

import numpy as np

from stumpwise.core.arrays import Floats, Indices, Ints, Matrix, as_bytes
from stumpwise.core.data import Data
from stumpwise.core.metrics import Metrics, class_metrics, quantity_metrics
from stumpwise.core.model import Model
from stumpwise.core.scoring import median, stages, sweeps
from stumpwise.core.scoring.blocks import BLOCK
from stumpwise.core.scoring.routing import ROWS_BEFORE_PLANNING, Router
from stumpwise.core.scoring.samples import chain_model
from stumpwise.core.scoring.softmax import softmax
from stumpwise.core.structure import first_fault
from stumpwise.core.threads import run_in_slices

# Rows are taken in chunks whose trees × rows fit the processor's second-level cache.
_CHUNK_CELLS = 1 << 16
# A forest that does not fit is fetched anew for each chunk, so its chunks grow with it.
_NODES_A_CELL = 2
# Waking a thread takes about as long as this many splits on one row.
_STEPS_PER_THREAD = 1_000_000
# A tree's part in finding a median takes about as long as this many.
_MEDIAN_STEPS = 10


class Predictor:
    """Prepared once, then safe on any number of threads, which never change a result."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._router = router = Router(model)
        self._steps_per_tree = router.depth * (1 if router.shallow else 8)
        self._steps_per_tree += _MEDIAN_STEPS * (model.combine == "median")
        self._round_weight = model.round_weight.astype(np.float64)

    def first(self, n_rounds: int) -> Self:
        """The predictor of the first `n_rounds` rounds, without preparing again."""
        shorter = copy.copy(self)
        shorter.model = self.model.first(n_rounds)
        shorter._round_weight = self._round_weight[:n_rounds]
        return shorter

    @property
    def steps_per_row(self) -> int:
        """The work of scoring one row, in vectorised splits."""
        return len(self.model.forest) * self._steps_per_tree

    @property
    def nbytes(self) -> int:
        """The memory that this holds besides its model."""
        return self._router.nbytes

    def scores(self, X: Matrix, n_threads: int = 1) -> Floats:
        """Rows × scores; `Model` says what they mean."""
        X, model = self._take_in(X), self.model
        by_median = model.combine == "median"
        score = self._medians if by_median else self._sums
        unchunked = self._router.selects(len(X)) and not by_median
        parts = self._in_chunks(lambda rows: score(X[rows]), len(X), n_threads, unchunked)
        scores = (parts[0] if len(parts) == 1 else np.hstack(parts)).T
        return scores / self._round_weight.cumsum()[-1] if model.combine == "mean" else scores

    def probabilities(self, X: Matrix, n_threads: int = 1) -> Floats:
        X = self._take_in(X)

        def shares(rows: slice) -> Floats:
            return _shares(self.model, self._sums(X[rows]))

        parts = self._in_chunks(shares, len(X), n_threads, self._router.selects(len(X)))
        return parts[0] if len(parts) == 1 else np.vstack(parts)

    def predict(self, X: Matrix, n_threads: int = 1) -> Ints | Floats:
        """The most probable class's code, or the quantity."""
        if self.model.n_classes:
            codes: Ints = self.probabilities(X, n_threads).argmax(axis=1)
            return codes
        return self.scores(X, n_threads)[:, 0]

    def measure(self, data: Data, n_threads: int = 1) -> Metrics:
        return measure(data, self.outputs(data.X, n_threads))

    def outputs(self, X: Matrix, n_threads: int = 1) -> Floats:
        """Probabilities, rows × classes, or one quantity a row."""
        if self.model.n_classes:
            return self.probabilities(X, n_threads)
        return self.scores(X, n_threads)[:, 0]

    def leaves(self, X: Matrix) -> Indices:
        """Rows × trees: the leaf that each row reaches, as a position in the forest's arrays."""
        return self._leaves(self._take_in(X)).T

    def staged_scores(self, X: Matrix) -> Floats:
        """Rows × rounds × scores: the scores after each round."""
        X, model = self._take_in(X), self.model
        if model.n_scores == 1:
            return self._staged_single_score(X)[:, :, None]
        leaves, router = self._leaves(X).T, self._router
        steps = np.zeros((*leaves.shape, model.n_scores))
        columns = router.column[leaves][..., None] + np.arange(router.value.shape[1])
        amounts = router.value[leaves] * router.weight[: leaves.shape[1], None]
        np.put_along_axis(steps, columns, amounts, axis=2)
        return steps.cumsum(axis=1)[:, model.trees_per_round - 1 :: model.trees_per_round]

    def staged_losses(self, data: Data, n_threads: int = 1) -> Floats:
        """After each round: the weighted share of wrong classes, or the mean squared error."""
        X, model = self._take_in(data.X), self.model
        y = data.y.astype(np.float64)
        weight = np.ones(len(y)) if data.weight is None else data.weight / float(data.weight.max())
        outputs = self._router.column, self._router.value, self._router.weight

        def losses(rows: slice) -> Floats:
            if not model.n_classes:
                residuals = self._staged_single_score(X[rows]) - y[rows, None]
                squares: Floats = np.einsum("r,rk,rk->k", weight[rows], residuals, residuals)
                return squares
            leaves, errors = self._leaves(X[rows]), np.zeros(model.n_rounds)
            n_rows = leaves.shape[1]
            scores, work = np.zeros((model.n_scores, n_rows)), np.empty((2, n_rows))
            stages.add_errors(leaves, *outputs, y[rows], weight[rows], scores, work, errors)
            return errors

        total: Floats = np.sum(self._in_chunks(losses, len(X), n_threads), axis=0)
        return total / float(weight.sum())

    def _take_in(self, X: Matrix) -> Matrix:
        X = self.model.checked(X)
        self._router.expect(len(X))
        return X

    def _in_chunks(
        self, work: Callable[[slice], Floats], n_rows: int, n_threads: int, unchunked: bool = False
    ) -> list[Floats]:
        """`work` on consecutive runs of rows; `unchunked` makes that one run a thread."""
        if n_rows <= BLOCK:
            return [work(slice(0, n_rows))]
        n_trees = len(self.model.forest)
        n_threads = min(n_threads, 1 + n_rows * n_trees * self._steps_per_tree // _STEPS_PER_THREAD)
        cells = max(_CHUNK_CELLS, len(self.model.forest.feature) // _NODES_A_CELL)
        size = -(-n_rows // n_threads) if unchunked else BLOCK * -(-cells // BLOCK // n_trees)
        if size >= n_rows:
            return [work(slice(0, n_rows))]
        chunks = [slice(start, start + size) for start in range(0, n_rows, size)]
        results: dict[int, list[Floats]] = {}

        def run(start: int, stop: int) -> None:
            results[start] = [work(chunk) for chunk in chunks[start:stop]]

        run_in_slices(run, len(chunks), n_threads)
        return [result for start in sorted(results) for result in results[start]]

    def _leaves(self, X: Matrix) -> Indices:
        return self._router.leaves(X, len(self.model.forest))

    def _sums(self, X: Matrix, apart: bool = False) -> Floats:
        return self._router.sums(X, len(self.model.forest), apart)

    def _medians(self, X: Matrix) -> Floats:
        out, work = np.empty(len(X)), median.empty_work(len(self._round_weight))
        median.weighted_medians(self._sums(X, apart=True), self._round_weight, work, out)
        return out[None]

    def _staged_single_score(self, X: Matrix) -> Floats:
        outputs, weight = np.ascontiguousarray(self._sums(X, apart=True).T), self._round_weight
        if self.model.combine != "median":
            sums = outputs.cumsum(axis=1)
            return sums / weight.cumsum() if self.model.combine == "mean" else sums
        out, links = np.empty_like(outputs), np.empty((3, len(weight) + 2), dtype=np.int64)
        median.running_medians(outputs, outputs.argsort(axis=1), weight, links, out)
        return out


def probabilities(model: Model, scores: Floats) -> Floats:
    """The probabilities, in the last axis, of scores in the last axis."""
    by_score = np.ascontiguousarray(scores.reshape(-1, model.n_scores).T)
    return _shares(model, by_score).reshape(*scores.shape[:-1], model.n_classes)


def _shares(model: Model, by_score: Floats) -> Floats:
    shares = np.empty((by_score.shape[1], model.n_classes))
    softmax(by_score, float(model.score_scale), shares)
    return shares


def measure(data: Data, outputs: Floats) -> Metrics:
    """The metrics of `Predictor.outputs` on the rows of `data`."""
    if data.n_classes:
        return class_metrics(data.y.astype(np.int32), outputs, data.weight)
    return quantity_metrics(data.y.astype(np.float64), outputs, data.weight)


def warm_up() -> None:
    """Compile or load every scoring kernel, so that no later call waits for it."""
    X = np.zeros((1, 1))
    voter = Predictor(chain_model(1, n_classes=2, combine="sum"))
    first_fault(voter.model)
    voter.probabilities(X)
    voter.probabilities(np.zeros((ROWS_BEFORE_PLANNING, 1)))
    voter.staged_losses(Data(X, np.zeros(1, dtype=np.int32), 2, voter.model.categorical))
    plan = sweeps.plan_sweeps(voter.model)
    sweeps.find_leaves(plan, as_bytes(X), sweeps.empty_block(plan), np.empty((1, 1), np.int32))
    middle = Predictor(chain_model(1, n_classes=0, combine="median"))
    middle.scores(X)
    middle.staged_scores(X)
