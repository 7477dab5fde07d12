"""Fitting in process, binning included, against LightGBM, XGBoost and scikit-learn."""

from collections.abc import Iterator
from typing import Any

from benchmarks import peers
from benchmarks.harness import OURS, Result, against_fastest, in_turns, peak_bytes, report, timed
from benchmarks.shapes import Shape
from stumpwise.core.fitting import fit
from stumpwise.core.scoring.predictor import Predictor
from stumpwise.core.training import warm_up

# Each with its target against the gradient boosters and, if it is timed, against scikit-learn.
CASES: list[tuple[Shape, float, float | None]] = [
    (Shape(depth=1), 6, 500),
    (Shape(depth=3), 3, 500),
    (Shape(depth=1, n_rows=1_000_000), 6, None),
    (Shape(depth=3, n_rows=1_000_000), 3, None),
    (Shape(depth=1, n_rows=2000), 2, None),
    (Shape(depth=3, n_rows=2000), 2, None),
    (Shape("real"), 2, None),
    (Shape("gentle"), 2, None),
    (Shape("logit"), 2, None),
    (Shape("textbook"), 2, None),
    (Shape("r2", n_classes=0), 2, 50),
    (Shape("rt", n_classes=0), 2, None),
    (Shape(depth=8), 2, 50),
    (Shape(depth=14, n_rounds=50), 2, None),
    (Shape("r2", depth=14, n_classes=0, n_rounds=50), 2, None),
    (Shape(n_rows=20_000, n_classes=26, n_rounds=100), 2, None),
    (Shape("logit", n_rows=20_000, n_classes=26, n_rounds=50), 2, None),
    (Shape(messy=True), 2, None),
    (Shape(n_rows=10_000, n_features=1000, n_rounds=100), 2, None),
    (Shape(n_rows=200, n_features=8), 2, None),
    (Shape("gentle", depth=5, n_rows=500_000, n_features=5, n_rounds=100), 2, None),
]
_SKLEARN_ROUNDS = 2


def run() -> Iterator[Result]:
    warm_up()
    for case in CASES:
        yield from _compare(*case)


def _compare(shape: Shape, target: float, sklearn_target: float | None) -> Iterator[Result]:
    train, test = shape.tables()
    fitted = fit(train, shape.options)
    # A variant that stops by itself is held against as many rounds as it ran.
    n_rounds = fitted.model.n_rounds
    models: dict[str, Any] = {}
    times = in_turns(
        {
            OURS: lambda: fit(train, shape.options),
            "LightGBM": lambda: models.update(
                light=peers.lightgbm_model(train, shape.depth, n_rounds).predict
            ),
            "XGBoost": lambda: models.update(
                extreme=peers.xgboost_model(train, shape.depth, n_rounds).inplace_predict
            ),
        },
        budget=1.5,
    )
    theirs = models["light" if times["LightGBM"] < times["XGBoost"] else "extreme"](test.X)
    ours = peers.error_of(Predictor(fitted.model).outputs(test.X), test)
    note = (
        f"{'error' if shape.n_classes else 'RMSE'} {ours:.3f} against "
        f"{peers.error_of(theirs, test):.3f}; "
        f"{peak_bytes(lambda: fit(train, shape.options)) / 1e6:,.0f} MB"
    )
    if n_rounds < shape.n_rounds:
        note += f"; stopped after {n_rounds} rounds"
    yield against_fastest(f"Fit {shape}", times, target, note)
    if sklearn_target:
        few = timed(lambda: peers.sklearn_adaboost(train, shape.depth, _SKLEARN_ROUNDS))[0]
        note = f"scaled from {_SKLEARN_ROUNDS} rounds"
        scaled = few * n_rounds / _SKLEARN_ROUNDS
        yield Result("The same", times[OURS], "scikit-learn", scaled, sklearn_target, note)


if __name__ == "__main__":
    report(run())
