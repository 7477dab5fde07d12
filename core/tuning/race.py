"""Candidates run side by side, doubling their rounds, until each is beaten or stops improving."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial

from stumpwise.core.options import Options
from stumpwise.core.results import Curve
from stumpwise.core.supervision import Supervisor, live_curve
from stumpwise.core.tuning.contender import Contender, Fold

OUT_OF_TIME = "ran out of time"
_DROPPED = "dropped: too far behind"

_FIRST_LAP = 32
_MOST_ROUNDS = 2048
# No candidate goes on to a lap that would take its model past this many trees or nodes.
_MOST_TREES = 8192
_MOST_NODES = 2_000_000
# Deep trees mostly average out each other's noise, which is done long before shallow ones converge.
_DEEP = 10
_MOST_DEEP_ROUNDS = {"classification": 512, "regression": 256}
# Nobody stops for lack of progress before this many rounds, or while a doubling gains this share.
_PATIENCE = 128
_WORTHWHILE = 0.007
# A gain of less than this many rows' loss is noise, however large a share it is.
_WORTHWHILE_ROWS = 0.05
# A candidate is dropped when its last gain, made once more, would leave it this far behind.
_BEATEN = 1.01
# With the rounds given, the leader may yet overfit.
_BEATEN_AT_FIXED_ROUNDS = 1.15
# From this many rows, one fit at a time uses every thread; below, each fit has one.
_TEAM_ROWS = 50_000
_REPORT_SECONDS = 0.05


def race(options: list[Options], folds: list[Fold], supervisor: Supervisor) -> list[Contender]:
    """Every contender, retired, the best first."""
    together = len(folds[0].train.y) >= _TEAM_ROWS
    team_size, n_workers = (supervisor.n_threads, 1) if together else (1, supervisor.n_threads)
    field = [Contender(candidate, folds, team_size) for candidate in options]
    laps = _laps(options[0].n_estimators or _MOST_ROUNDS)

    def curve() -> Curve | None:
        model = min(field, key=_rank).model
        return None if model is None else live_curve(model, folds[0].shown, folds[0].validation)

    for lap, marks in enumerate(laps):
        running = [contender for contender in field if contender.outcome is None]
        if not running:
            break
        jobs = [partial(c.advance, fold, marks) for c in running for fold in range(len(folds))]
        _run(
            jobs, n_workers, supervisor, partial(supervisor.report, "search", lap, len(laps), curve)
        )
        for contender in running:
            contender.measure(marks)
        leading = min(field, key=_rank).best.loss
        for contender in running:
            outcome = _outcome(contender, marks[-1], leading, folds)
            if outcome is None and not supervisor.has_time:
                outcome = OUT_OF_TIME
            if outcome or lap == len(laps) - 1:
                contender.retire(outcome or "ran every round")
    return sorted(field, key=_rank)


def _rank(contender: Contender) -> tuple[bool, float]:
    """A dropped one's early loss says nothing of how it would do after the rounds asked for."""
    return contender.outcome == _DROPPED, contender.best.loss


def _laps(n_rounds: int) -> list[list[int]]:
    """For each lap, the rounds to measure at: steps of about √2."""
    marks = sorted({min(round(2 ** (step / 2)), n_rounds) for step in range(40)})
    first = sum(mark <= _FIRST_LAP for mark in marks)
    return [marks[:first]] + [marks[start : start + 2] for start in range(first, len(marks), 2)]


def _run(
    jobs: Sequence[Callable[[Callable[[], bool]], None]],
    n_workers: int,
    supervisor: Supervisor,
    report: Callable[[], None],
) -> None:
    """This thread only reports, so that a report which raises ends every job."""
    abandoned = threading.Event()

    def keep_going() -> bool:
        return supervisor.has_time and not abandoned.is_set()

    pool = ThreadPoolExecutor(n_workers)
    try:
        pending = {pool.submit(job, keep_going) for job in jobs}
        while pending:
            report()
            done, pending = wait(pending, _REPORT_SECONDS, FIRST_EXCEPTION)
            for job in done:
                job.result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def _outcome(contender: Contender, n_rounds: int, leading: float, folds: list[Fold]) -> str | None:
    """Why a contender should stop now, if it should."""
    if not contender.checkpoints or contender.model is None:
        return "its first tree was no better than chance"
    if contender.checkpoints[-1].n_rounds < n_rounds:
        return OUT_OF_TIME
    fixed, loss = contender.options.n_estimators is not None, contender.best.loss
    gain = max(0.0, contender.recent_gain)
    # Early gains say less about where a candidate is heading, so they count for more.
    hope = gain * max(1, _PATIENCE / n_rounds)
    if loss - hope > (_BEATEN_AT_FIXED_ROUNDS if fixed else _BEATEN) * leading:
        return _DROPPED
    if fixed:
        return None
    if contender.ended:
        return "boosting ended by itself"
    noise = 0.0
    if contender.model.n_classes:
        noise = _WORTHWHILE_ROWS / sum(len(fold.validation) for fold in folds)
    if n_rounds >= _PATIENCE and gain <= max(_WORTHWHILE * loss, noise):
        return "stopped improving"
    forest = contender.model.forest
    deep = (contender.options.max_depth or 1) > _DEEP
    enough = deep and n_rounds >= _MOST_DEEP_ROUNDS[folds[0].validation.task]
    if enough or 2 * len(forest) > _MOST_TREES or 2 * len(forest.feature) > _MOST_NODES:
        return "reached the limit on a model's size"
    return None
