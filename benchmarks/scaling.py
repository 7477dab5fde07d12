"""How fitting grows with rows and rounds, and shrinks with threads. Stumpwise is its own peer."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchmarks.harness import Result, in_turns, peak_bytes, report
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
        work = partial(fit, shape.tables()[0], shape.options)
        one, every = in_turns({"one": partial(work, n_threads=1), "all": work}, budget=3).values()
        yield Result(f"Fit {shape}, {available_threads()} threads", every, "one thread", one, None)


def _tenfold(small: Shape, large: Shape, what: str) -> Result:
    """A ratio of 1 is linear growth. The small job runs ten times, to meet as many slow spells."""
    few, many = small.tables()[0], large.tables()[0]
    tenth, whole = partial(fit, few, small.options), partial(fit, many, large.options)
    times = in_turns({"tenths": lambda: [tenth() for _ in range(10)], "whole": whole}, budget=3)
    share, small_share = peak_bytes(whole) / many.X.nbytes, peak_bytes(tenth) / few.X.nbytes
    note = f"memory {share:.2f}× the float32 table, against {small_share:.2f}×"
    peer = f"10 × a tenth of the {what}"
    return Result(f"Fit {large}", times["whole"], peer, times["tenths"], None, note)


if __name__ == "__main__":
    report(run())
