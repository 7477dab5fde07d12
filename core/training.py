"""Fitting a model on every row, and measuring it through a twin that never saw the test rows."""

from dataclasses import dataclass, replace

import numpy as np

from stumpwise.core.arrays import Floats, Ints
from stumpwise.core.data import Data, Subset
from stumpwise.core.errors import DataError, OptionError
from stumpwise.core.fitting import bin_table, checked, fit_choice, with_row_numbers
from stumpwise.core.metrics import Metrics
from stumpwise.core.options import Options
from stumpwise.core.results import Fit, OnProgress
from stumpwise.core.scoring import predictor as scoring
from stumpwise.core.scoring.predictor import Predictor, measure
from stumpwise.core.supervision import Supervisor, learning_curve
from stumpwise.core.tuning.search import choose
from stumpwise.core.tuning.splits import held_out, keeping_copies_together

DEFAULT_TEST_FRACTION = 0.2
LEAST_ROWS_FOR_A_TEST = 50
# On taller tables, the score after each round is measured on a sample.
CURVE_ROWS = 50_000


@dataclass(frozen=True)
class Training:
    fit: Fit
    train_metrics: Metrics
    test_metrics: Metrics | None
    # Accuracy, or RMSE, after each round. The twin may have stopped sooner than the model.
    train_curve: Floats
    test_curve: Floats | None
    test_fraction: float
    test_rows: Ints | None  # of the training data, unless the test rows were given apart
    test_outputs: Floats | None  # probabilities or predictions


def train(
    data: Data,
    options: Options,
    *,
    test_fraction: float | None = None,
    test: Data | None = None,
    n_threads: int | None = None,
    on_progress: OnProgress | None = None,
) -> Training:
    """With `test` rows of the caller's own, the model itself is measured and there is no twin."""
    supervisor = Supervisor.start(n_threads, options.max_seconds, on_progress)
    present, rows = checked(data, options)
    fraction = _test_fraction(test_fraction, present, options, test)
    twin, test_rows = None, None
    if fraction:
        held = keeping_copies_together(
            present, lambda y: held_out(y, present.n_classes, fraction, options.random_state)
        )
        if held.all() or not held.any():
            raise DataError(
                f"test_fraction={fraction:g} cannot split {len(present)} rows into rows to train "
                "on and rows to test, since each class keeps a row. Change it, or set it to 0."
            )
        test_rows = np.flatnonzero(held)
        test, rest = present.take(test_rows), Subset(present, np.flatnonzero(~held))
        table = bin_table(rest, supervisor)
        choice = choose(rest, table, options, supervisor.with_share(0.4))
        twin = fit_choice(rest, table, choice, supervisor.with_share(0.35), stage="test", test=test)
        if twin.options != choice.options:  # time ran out: the model keeps to its twin's rounds
            choice = replace(choice, options=twin.options, why_these_rounds="max_seconds")
        del rest
        table = bin_table(present, supervisor)
    else:
        table = bin_table(present, supervisor)
        choice = choose(present, table, options, supervisor.with_share(0.5))
    served = fit_choice(
        present,
        table,
        choice,
        supervisor.with_share(0.8),
        stage="final",
        trace=True,
        test=None if twin else test,
    )
    del table

    n_threads, predictor = supervisor.n_threads, Predictor(served.model)
    train_metrics = predictor.measure(present, n_threads)
    train_curve = learning_curve(predictor, present.sample(CURVE_ROWS), n_threads)
    test_metrics = test_curve = test_outputs = None
    if test is not None:
        if twin:
            predictor = Predictor(twin.model).first(min(twin.model.n_rounds, served.model.n_rounds))
        test_outputs = predictor.outputs(test.X, n_threads)
        test_metrics = measure(test, test_outputs)
        test_curve = learning_curve(predictor, test.sample(CURVE_ROWS), n_threads)
    return Training(
        fit=with_row_numbers(served, rows, len(data)),
        train_metrics=train_metrics,
        test_metrics=test_metrics,
        train_curve=train_curve,
        test_curve=test_curve,
        test_fraction=fraction,
        test_rows=test_rows if rows is None or test_rows is None else rows[test_rows],
        test_outputs=test_outputs,
    )


def _test_fraction(given: float | None, data: Data, options: Options, test: Data | None) -> float:
    if given is None:
        enough = len(data) >= LEAST_ROWS_FOR_A_TEST
        return DEFAULT_TEST_FRACTION if enough and test is None and not options.draws else 0.0
    if not 0 <= given < 1:
        raise OptionError("test_fraction must be at least 0 and below 1.")
    if given and test is not None:
        raise OptionError("Give either test rows of your own or a test_fraction, not both.")
    if given and options.draws:
        raise OptionError("draws replays a table of every row, so test_fraction must be 0.")
    return given


def warm_up() -> None:
    """Compile or load every kernel that training uses, so that no job waits for it."""
    X, y = np.arange(4.0)[:, None], np.array([0, 0, 1, 1], dtype=np.int32)
    options = Options(algorithm="samme", max_depth=1, n_estimators=1)
    train(Data(X, y, 2, np.zeros(1, dtype=bool)), options)
    scoring.warm_up()  # Last, since on a first start the API process compiles these meanwhile.
