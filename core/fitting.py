"""Fitting one model: check the request, choose what it leaves out, and boost."""

from dataclasses import replace

import numpy as np

from stumpwise.core.arrays import Ints, as_matrix
from stumpwise.core.binning import bin_matrix
from stumpwise.core.boosting.booster import Booster
from stumpwise.core.boosting.setup import Table, trees_per_round
from stumpwise.core.data import Data, Subset
from stumpwise.core.errors import DataError, OptionError
from stumpwise.core.options import Options
from stumpwise.core.results import Curve, Fit, OnProgress, Stage
from stumpwise.core.scoring.predictor import Predictor
from stumpwise.core.supervision import Supervisor, live_curve
from stumpwise.core.tuning.calibration import tempered_scale
from stumpwise.core.tuning.search import Choice, choose

# Rounds are traced on tables of up to this many rows, and under `textbook` on any table, while
# rows × trees and features × trees stay within the limits.
TRACED_ROWS = 1000
TRACED_ROW_TREES = 100_000
TRACED_FEATURE_TREES = 20_000
# Squares of larger targets, summed over the rows, would overflow.
MAX_TARGET = 1e100
_TEMPERING_ROWS = 256


def fit(
    data: Data,
    options: Options,
    *,
    n_threads: int | None = None,
    trace: bool = False,
    on_progress: OnProgress | None = None,
) -> Fit:
    """The same data and options give the same model, on any number of threads."""
    supervisor = Supervisor.start(n_threads, options.max_seconds, on_progress)
    present, rows = checked(data, options)
    table = bin_table(present, supervisor)
    choice = choose(present, table, options, supervisor.with_share(0.6))
    fitted = fit_choice(present, table, choice, supervisor, stage="final", trace=trace)
    return with_row_numbers(fitted, rows, len(data))


def checked(data: Data, options: Options) -> tuple[Data, Ints | None]:
    """The rows that have weight, in the types that kernels take; and which, if not all."""
    options.check(data.task)
    rows = None if data.weight is None or data.weight.all() else np.flatnonzero(data.weight)
    if rows is not None:
        data = data.take(rows)
    if not len(data):
        raise DataError("There is nothing to learn from: no row has a weight above zero.")
    if not data.X.shape[1]:
        raise DataError("There is nothing to learn from: the table has no features.")
    if data.n_classes:
        if data.y.min() < 0 or data.y.max() >= data.n_classes:
            raise DataError(f"Class codes must run from 0 to {data.n_classes - 1}.")
        if data.y.min() == data.y.max():
            raise DataError("The target has only one class. Training needs at least two.")
    elif not (np.abs(data.y) <= MAX_TARGET).all():
        row = int(np.argmin(np.abs(data.y) <= MAX_TARGET))
        raise DataError(
            f"The target is {data.y[row]:g} in row {(row if rows is None else rows[row]) + 1}. "
            f"It must be a number between -{MAX_TARGET:g} and {MAX_TARGET:g}."
        )
    if options.algorithm == "textbook" and data.weight is not None and np.ptp(data.weight):
        raise OptionError("textbook starts every row at the weight 1/n, so it takes no weights.")
    return replace(data, X=as_matrix(data.X)), rows


def bin_table(data: Data | Subset, supervisor: Supervisor) -> Table:
    whole, rows = (data.whole, data.rows) if isinstance(data, Subset) else (data, None)
    binned = bin_matrix(whole.X, whole.categorical, supervisor.n_threads, rows)
    return Table(binned, data.y, data.n_classes, data.weight)


def fit_choice(
    data: Data | Subset,
    table: Table,
    choice: Choice,
    supervisor: Supervisor,
    *,
    stage: Stage,
    trace: bool = False,
    test: Data | None = None,
) -> Fit:
    """Boost on `data`, binned as `table`. `test` is only shown in the live curve."""
    options, wanted = choice.options, int(choice.options.n_estimators or 1)
    traced_rounds = _traced_rounds(data, options) if trace else 0
    booster = Booster(table, options, supervisor.n_threads, traced_rounds)

    def curve() -> Curve | None:
        return live_curve(booster.model(), data, test) if booster.n_rounds else None

    def keep_going() -> bool:
        supervisor.report(stage, booster.n_rounds, wanted, curve)
        return supervisor.has_time

    booster.advance(wanted, keep_going)
    errors, alphas, seconds = booster.history()
    if not booster.n_rounds:
        raise DataError(_why_nothing_was_learnt(data, options, errors[0]))
    model, n_rounds = booster.model(), booster.n_rounds
    cut_short = booster.stop_reason is None and n_rounds < wanted
    sharpness = choice.sharpness_after(n_rounds if cut_short else wanted)
    if sharpness is not None:
        scale = sharpness / float(model.round_weight.sum())
        model = replace(model, score_scale=scale, calibrated=True)
    elif data.n_classes:
        scores = Predictor(model).scores(data.sample(_TEMPERING_ROWS).X)
        perfect = booster.stop_reason == "perfect_fit"
        model = replace(model, score_scale=tempered_scale(model, scores, perfect=perfect))
    return Fit(
        model=model,
        options=replace(options, n_estimators=n_rounds) if cut_short else options,
        stop_reason=booster.stop_reason
        or ("max_seconds" if cut_short else choice.why_these_rounds),
        errors=errors[:n_rounds],
        alphas=alphas[:n_rounds].copy(),
        seconds=seconds[:n_rounds],
        hardness=booster.hardness(),
        search=choice.search,
        traces=booster.traces[: len(model.forest)],
    )


def with_row_numbers(fitted: Fit, rows: Ints | None, n_rows: int) -> Fit:
    """A fit on `rows` of some data, speaking of that data's rows."""
    if rows is None:
        return fitted
    hardness, numbers = np.zeros(n_rows), rows.astype(np.int32)
    hardness[rows] = fitted.hardness
    traces = [
        replace(trace, rows=numbers[trace.rows], fitted_rows=numbers[trace.fitted_rows])
        for trace in fitted.traces
    ]
    return replace(fitted, hardness=hardness, traces=traces)


def _traced_rounds(data: Data | Subset, options: Options) -> int:
    if len(data) > TRACED_ROWS and options.algorithm != "textbook":
        return 0
    n_trees = min(TRACED_ROW_TREES // len(data), TRACED_FEATURE_TREES // data.n_features)
    return n_trees // trees_per_round(options.algorithm, data.n_classes)


def _why_nothing_was_learnt(data: Data | Subset, options: Options, error: float) -> str:
    deeper = f"Try a max_depth above {options.max_depth}"
    if not data.n_classes:
        name = "margin" if options.algorithm == "textbook" else "threshold"
        return (
            f"The first tree misses {error:.0%} of the rows by more than the {name} of "
            f"{getattr(options, name):g}, which is too many to boost. {deeper}, or a wider {name}."
        )
    if options.algorithm == "textbook":
        return (
            f"The first tree gets {error:.0%} of the rows wrong, and textbook needs under half, "
            f"or it is no better than chance. {deeper}, or algorithm=samme."
        )
    return (
        f"No split beats chance: the best first tree of depth {options.max_depth} gets "
        f"{error:.0%} of the rows wrong. {deeper}, or features that say more about the target."
    )
