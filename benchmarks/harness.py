"""What every benchmark shares: timing, made-up tables and the table of results."""

import math
import time
import tracemalloc
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

OURS = "Stumpwise"
_TURNS = 3
# A slow spell can outlast three turns of short work.
_TURNS_OF_SHORT_WORK, _SHORT_SECONDS = 12, 0.05
# The peers' threads spin for a while after their work.
_SETTLING_SECONDS = 0.05


@dataclass(frozen=True)
class Result:
    """The seconds that Stumpwise and a peer took for the same work, in one run."""

    work: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float | None  # the ratio to reach
    note: str = ""  # accuracy, memory, or whatever else stands beside the time

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def timed[T](work: Callable[[], T], *, budget: float = 1.0, at_most: int = 200) -> tuple[float, T]:
    """The shortest of as many runs as fit in `budget` seconds, and what the last returned."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if sum(times) >= budget or len(times) >= at_most:
            return min(times), result


def best_time(work: Callable[[], object], *, budget: float = 1.0, at_most: int = 200) -> float:
    return timed(work, budget=budget, at_most=at_most)[0]


def in_turns(works: Mapping[str, Callable[[], object]], *, budget: float) -> dict[str, float]:
    """Each one's shortest run, taking turns so that a slow spell of the machine falls on all."""
    seconds = dict.fromkeys(works, math.inf)
    for turn in range(_TURNS_OF_SHORT_WORK):
        if turn >= _TURNS and max(seconds.values()) > _SHORT_SECONDS:
            break
        for name, work in works.items():
            time.sleep(_SETTLING_SECONDS)
            shortest = best_time(work, budget=budget / (_TURNS if turn < _TURNS else 10))
            seconds[name] = min(seconds[name], shortest)
    return seconds


def peak_bytes(work: Callable[[], object]) -> int:
    """The most memory that Python and numpy had reserved at once. Kernels reserve none."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def against_fastest(
    work: str, seconds: Mapping[str, float], target: float | None, note: str = ""
) -> Result:
    peer = min(seconds.keys() - {OURS}, key=seconds.__getitem__)
    return Result(work, seconds[OURS], peer, seconds[peer], target, note)


def synthetic(
    n_rows: int, n_features: int = 28, n_classes: int = 2, seed: int = 0
) -> tuple[NDArray[np.float32], NDArray[np.int32] | NDArray[np.float64]]:
    """Normal features, and a noisy target of slopes, waves and products; 0 classes: a quantity."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((n_rows, n_features), dtype=np.float32)
    used = X[:, :20]
    slopes, waves, products = random.standard_normal((3, used.shape[1]), dtype=np.float32)
    signal = used @ slopes + np.sin(2 * used) @ waves + (used * np.roll(used, 1, 1)) @ products / 2
    y = (signal / signal.std() + 0.3 * random.standard_normal(n_rows)).astype(np.float64)
    if n_classes == 0:
        return X, y
    cuts = np.quantile(y, np.arange(1, n_classes) / n_classes)
    return X, np.searchsorted(cuts, y).astype(np.int32)


def report(results: Iterable[Result]) -> None:
    """Print the results as a Markdown table, each as soon as it is known."""
    print("| Work | Stumpwise | Peer | Ratio | Target | Notes |\n|---|--:|---|--:|--:|---|")
    for result in results:
        missed = result.target is not None and result.ratio < result.target
        target = "" if result.target is None else f"{result.target:g}×"
        print(
            f"| {result.work} | {_duration(result.seconds)} "
            f"| {result.peer} {_duration(result.peer_seconds)} | {result.ratio:,.1f}× "
            f"| {target}{' missed' if missed else ''} | {result.note} |",
            flush=True,
        )


def _duration(seconds: float) -> str:
    unit, size = next((u for u in (("s", 1.0), ("ms", 1e-3)) if seconds >= u[1]), ("µs", 1e-6))
    value = seconds / size
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
