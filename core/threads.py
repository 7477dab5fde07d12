"""A plain thread pool for kernels that release the GIL."""

import math
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path

# Threads start only when none is idle. The cap is never meant to bind: members of a team wait
# for each other, so they must all run at once.
_MAX_THREADS = 4096


@cache
def available_threads() -> int:
    """The processors that this process may use, within its container's CPU quota."""
    processors = os.process_cpu_count() or 1
    return min(processors, cpu_quota(Path("/sys/fs/cgroup")) or processors)


def cpu_quota(cgroup: Path) -> int | None:
    """The limit in whole processors under cgroup v2 or v1, if there is one."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        if (cgroup / names[0]).exists():
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            return math.ceil(int(quota) / int(period)) if quota.isdigit() else None
    return None


def run_together(work: Callable[[int], object], n_threads: int) -> None:
    """Call `work(0)` to `work(n_threads - 1)` at the same time, the first on this thread."""
    if n_threads == 1:
        work(0)
        return
    others = [_pool(os.getpid()).submit(work, thread) for thread in range(1, n_threads)]
    try:
        work(0)
    finally:
        wait(others)
    for other in others:
        other.result()


class Crowding:
    """Shrinks a team while other work has the processors, which would stall it at every step."""

    _LEAST_SHARE = 0.75  # of the wall time, for each member to have been running
    _SHORTEST_TRIAL = 0.01
    _STRIKES = 2  # crowded runs in a row, since one may be a passing hiccup
    _PATIENCE = 8  # times the length of the crowded run

    def __init__(self) -> None:
        self._limit, self._until, self._strikes = 1, 0.0, 0

    def team_size(self, wanted: int) -> int:
        return min(wanted, self._limit) if time.monotonic() < self._until else wanted

    def run(self, work: Callable[[int], object], size: int) -> None:
        running = [0.0] * size

        def timed(member: int) -> None:
            before = time.thread_time()
            work(member)
            running[member] = time.thread_time() - before

        start = time.monotonic()
        run_together(timed, size)
        wall = time.monotonic() - start
        if size == 1 or wall < self._SHORTEST_TRIAL:
            return
        self._strikes = self._strikes + 1 if min(running) < self._LEAST_SHARE * wall else 0
        if self._strikes >= self._STRIKES:
            self._limit, self._until = size // 2, start + wall + self._PATIENCE * wall


def run_in_slices(work: Callable[[int, int], object], n_items: int, n_threads: int) -> None:
    """Call `work(start, stop)` on equal slices of `n_items`, one a thread."""
    n_slices = max(1, min(n_threads, n_items))
    run_together(lambda i: work(n_items * i // n_slices, n_items * (i + 1) // n_slices), n_slices)


@cache
def _pool(_process_id: int) -> ThreadPoolExecutor:
    """One pool a process, since a forked child inherits none of its parent's threads."""
    return ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix="stumpwise")
