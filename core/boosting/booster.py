"""A fit in progress, which Python advances a batch of rounds at a time."""

import time
from collections.abc import Callable
from typing import Literal

import numpy as np

from stumpwise.core.arrays import Floats, Records
from stumpwise.core.boosting import state
from stumpwise.core.boosting.loop import boost
from stumpwise.core.boosting.saving import collect, join, make_saved
from stumpwise.core.boosting.setup import Table, prepare
from stumpwise.core.boosting.tracing import make_tracer, read_trace
from stumpwise.core.growing.state import make_scratch
from stumpwise.core.model import Forest, Model
from stumpwise.core.options import Options
from stumpwise.core.results import StopReason, Trace
from stumpwise.core.team import form_team
from stumpwise.core.threads import Crowding

_BATCH_SECONDS = 0.03
_BATCH_TREES = 1024
_BATCH_NODES = 1 << 16
# Below this many rows × features for each member, a team loses more than it gains.
_CELLS_PER_MEMBER = 10_000

_STOP_REASONS: dict[int, StopReason] = {
    state.PERFECT: "perfect_fit",
    state.LAST: "no_better_than_chance",
    state.USELESS: "no_better_than_chance",
}


class Booster:
    """How the rounds are batched, and on how many threads, never changes the model."""

    def __init__(
        self, table: Table, options: Options, n_threads: int = 1, traced_rounds: int = 0
    ) -> None:
        bins = table.binned.bins
        self.options = options
        self.traces: list[Trace] = []
        self._team_size = max(1, min(n_threads, len(bins), bins.size // _CELLS_PER_MEMBER))
        self._run, self._grower = prepare(table, options, self._team_size)
        self._per_round = self._run.plan.trees_per_round
        self._traced_trees = traced_rounds * self._per_round
        self._tracer = make_tracer(self._run, self._grower, traced_rounds > 0)
        self._scratch = [make_scratch(self._grower) for _ in range(self._team_size)]
        n_nodes, width = self._run.value.shape
        self._saved = make_saved(_BATCH_TREES, n_nodes + _BATCH_NODES, width)
        self._crowding = Crowding()
        self._forests: list[Forest] = []
        self._records: list[Records] = []

    @property
    def n_rounds(self) -> int:
        """Whole rounds that are kept."""
        status = self._run.status[0]
        return int(status["n_trees"] // self._per_round - (status["outcome"] == state.USELESS))

    @property
    def stop_reason(self) -> StopReason | None:
        """Why no more rounds can be added, if that is so."""
        return _STOP_REASONS.get(int(self._run.status[0]["outcome"]))

    def advance(self, n_rounds: int, keep_going: Callable[[], bool] = lambda: True) -> None:
        """Run until there are `n_rounds`, asking `keep_going` between batches after the first."""
        while self.n_rounds < n_rounds and self.stop_reason is None:
            done = int(self._run.status[0]["n_trees"])
            tracing = done < self._traced_trees
            self._run_batch(done + 1 if tracing else n_rounds * self._per_round, tracing)
            forest, records = collect(self._saved, self._grower.features)
            self._forests.append(forest)
            self._records.append(records)
            if tracing:
                self.traces.append(read_trace(self._run, self._grower, self._tracer, done))
            if not keep_going() and self.n_rounds:
                return

    def _run_batch(self, n_trees: int, tracing: bool) -> None:
        size = 1 if tracing else self._crowding.team_size(self._team_size)
        team = form_team(size, len(self._run.hardness))
        pause_at = time.clock_gettime(time.CLOCK_MONOTONIC) + _BATCH_SECONDS
        self._run.status["paused"] = False
        shared = self._run, self._grower, self._saved, self._tracer

        def work(member: int) -> None:
            boost(*shared, self._scratch[member], team[member], n_trees, pause_at, tracing)

        self._crowding.run(work, size)

    def history(self) -> tuple[Floats, Floats, Floats]:
        """Each round's error, α and seconds, the round that was thrown away included."""
        trees = np.concatenate(self._records)
        rounds = trees[: len(trees) - len(trees) % self._per_round].reshape(-1, self._per_round)
        return rounds["error"].mean(axis=1), rounds["alpha"][:, 0], rounds["seconds"].sum(axis=1)

    def hardness(self) -> Floats:
        total = float(self._run.hardness.sum())
        if total == 0:
            return np.ones(len(self._run.hardness))
        return self._run.hardness / total / self._run.first_weights

    def model(self) -> Model:
        """The rounds so far, with the scale that the variant's own theory gives its scores."""
        self._forests = [join(self._forests)]
        plan, aggregate = self._run.plan, self.options.aggregate
        round_weight = self.history()[1][: self.n_rounds].copy()
        if aggregate == "majority":
            round_weight[:] = 1
            if self.stop_reason == "perfect_fit":
                round_weight[-1] = self.n_rounds
        combine: Literal["sum", "mean", "median"] = "sum"
        if aggregate == "mean" or aggregate == "median":
            combine = aggregate
        scale = {state.REAL: 1 / max(1, plan.n_classes - 1), state.GENTLE: 2.0, state.TEXTBOOK: 2.0}
        return Model(
            forest=self._forests[0].first(self.n_rounds * self._per_round),
            round_weight=round_weight,
            trees_per_round=self._per_round,
            combine=combine,
            n_classes=plan.n_classes,
            categorical=self._grower.features.categorical,
            score_scale=scale.get(plan.algorithm, 1.0) if plan.n_classes else 1.0,
        )
