"""Scoring rows in process, against XGBoost, LightGBM and ONNX Runtime on models as large."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks import peers
from benchmarks.harness import OURS, Result, against_fastest, in_turns, report
from benchmarks.shapes import Shape
from stumpwise.core.arrays import Matrix
from stumpwise.core.fitting import fit
from stumpwise.core.scoring.predictor import Predictor
from stumpwise.core.threads import available_threads

CASES = [
    (Shape(depth=1), 10),
    (Shape(depth=3), 10),
    (Shape(depth=3, messy=True), 10),
    (Shape(depth=3, n_classes=5), 10),
    (Shape("logit", depth=6), 2),
    (Shape(depth=8), 2),
    (Shape(depth=14, n_rounds=50), 2),
    (Shape("r2", depth=3, n_classes=0), 2),
    (Shape("r2", depth=14, n_classes=0, n_rounds=50), 2),
]
_BUDGET = 0.3


def run() -> Iterator[Result]:
    for shape, target in CASES:
        train = shape.tables()[0]
        model = fit(train, shape.options).model
        light = peers.lightgbm_model(train, shape.depth, model.n_rounds)
        scorers: dict[str, Callable[[Matrix], object]] = {
            OURS: partial(Predictor(model).outputs, n_threads=available_threads()),
            "LightGBM": light.predict,
            "XGBoost": peers.xgboost_model(train, shape.depth, model.n_rounds).inplace_predict,
            "ONNX Runtime": peers.onnx_runtime_scorer(light, shape.n_features),
        }
        for X in (train.X[:1000], train.X[:20_000]):
            times = in_turns({name: partial(f, X) for name, f in scorers.items()}, budget=_BUDGET)
            note = f"{times[OURS] / len(X) * 1e9:,.0f} ns a row"
            yield against_fastest(f"Score {len(X):,} rows: {shape}", times, target, note)


if __name__ == "__main__":
    report(run())
