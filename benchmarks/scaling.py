"""How fitting grows with rows and rounds, and shrinks with threads. Stumpwise is its own peer."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.harness import Result, best_time, peak_bytes, report
from benchmarks.shapes import Shape
from stumpwise.core.fitting import fit
from stumpwise.core.threads import available_threads
from stumpwise.core.training import warm_up


def run() -> Iterator[Result]:
    warm_up()
    for depth in (1, 3):
        small = Shape(depth=depth, n_rows=1_000_000)
        yield _tenfold(small, replace(small, n_rows=10_000_000), "rows")
    yield _tenfold(Shape(), Shape(n_rounds=2000), "rounds")
    for shape in (Shape(depth=1), Shape(depth=3), Shape(depth=8)):
        one, every = _measure(shape, 1)[0], _measure(shape)[0]
        yield Result(f"Fit {shape}, {available_threads()} threads", every, "one thread", one, None)


def _tenfold(small: Shape, large: Shape, what: str) -> Result:
    """A ratio of 1 is linear growth."""
    (small_seconds, small_share), (seconds, share) = _measure(small), _measure(large)
    note = f"memory {share:.2f}× the float32 table, against {small_share:.2f}×"
    return Result(
        f"Fit {large}", seconds, f"10 × a tenth of the {what}", 10 * small_seconds, None, note
    )


def _measure(shape: Shape, n_threads: int | None = None) -> tuple[float, float]:
    train = shape.tables()[0]
    seconds = best_time(lambda: fit(train, shape.options, n_threads=n_threads), budget=3)
    return seconds, peak_bytes(lambda: fit(train, shape.options)) / train.X.nbytes


if __name__ == "__main__":
    report(run())
