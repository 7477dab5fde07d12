"""Threads that run one kernel together.

Every member follows the same path through the code, takes its share of each loop, and meets the
others at `wait`. Only the leader writes what all of them read. Meeting costs a fraction of a
microsecond, where handing work to a pool costs fifty, so even small nodes can be shared.
"""

import time
from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import Floats, Ints
from stumpwise.core.intrinsics import clock_gettime, fetch_add, load_acquire, pointer, sched_yield
from stumpwise.core.jit import inlined, routine

# Floats are summed chunk by chunk and then in the chunks' order, whatever the team's size.
CHUNK = 512
_CACHE_LINE = 16  # in int64, with the neighbour that processors fetch along
# A few microseconds. A member that waits longer may be in its partner's way.
_SPINS_BEFORE_YIELD = 10_000
_CLOCK = time.CLOCK_MONOTONIC


class Team(NamedTuple):
    member: int
    size: int
    arrivals: Ints
    counts: Ints  # members × cache line
    sums: Floats  # chunks × 2


def form_team(size: int, n_rows: int) -> list[Team]:
    arrivals = np.zeros(2 * _CACHE_LINE, dtype=np.int64)
    counts = np.zeros((size, _CACHE_LINE), dtype=np.int64)
    sums = np.zeros((-(-n_rows // CHUNK), 2))
    return [Team(member, size, arrivals, counts, sums) for member in range(size)]


@routine
def wait(team: Team) -> None:
    """Return once every member has come here."""
    if team.size == 1:
        return
    everyone = (fetch_add(team.arrivals, _CACHE_LINE, 1) // team.size + 1) * team.size
    spins = 0
    while load_acquire(team.arrivals, _CACHE_LINE) < everyone:
        spins += 1
        if spins > _SPINS_BEFORE_YIELD:
            sched_yield()


@inlined
def leads(team: Team) -> bool:
    return team.member == 0


@inlined
def share(team: Team, start: int, stop: int) -> tuple[int, int]:
    """This member's part of a range."""
    n = stop - start
    return start + n * team.member // team.size, start + n * (team.member + 1) // team.size


@inlined
def own_chunks(team: Team) -> range:
    first, last = share(team, 0, len(team.sums))
    return range(first, last)


@inlined
def chunk_rows(chunk: int, n_rows: int) -> tuple[int, int]:
    return chunk * CHUNK, min((chunk + 1) * CHUNK, n_rows)


@inlined
def own_rows(team: Team, n_rows: int) -> tuple[int, int]:
    """The rows of this member's chunks."""
    first, last = share(team, 0, len(team.sums))
    return min(first * CHUNK, n_rows), min(last * CHUNK, n_rows)


@routine
def add_chunks(team: Team) -> tuple[float, float]:
    """The totals of the two numbers that the members left in `sums` for each of their chunks."""
    wait(team)
    first = second = 0.0
    for chunk in range(len(team.sums)):
        first += team.sums[chunk, 0]
        second += team.sums[chunk, 1]
    wait(team)
    return first, second


@routine
def add_counts(team: Team, count: int) -> tuple[int, int]:
    """The sum of `count` over the members before this one, and over all."""
    team.counts[team.member, 0] = count
    wait(team)
    before = total = 0
    for member in range(team.size):
        before += team.counts[member, 0] * (member < team.member)
        total += team.counts[member, 0]
    wait(team)
    return before, total


@routine
def now(team: Team) -> float:
    """Seconds on the clock of `time.clock_gettime(time.CLOCK_MONOTONIC)`."""
    reading = pointer(team.counts, team.member * _CACHE_LINE + 2)
    clock_gettime(_CLOCK, reading)
    return float(reading[0] + reading[1] * 1e-9)


@routine
def largest(team: Team, value: float) -> float:
    """The largest of the members' values, none of which is negative."""
    # Such floats are in the same order as their bits.
    team.counts[team.member, 0] = np.float64(value).view(np.int64)
    wait(team)
    bits = 0
    for member in range(team.size):
        bits = max(bits, team.counts[member, 0])
    wait(team)
    return float(np.int64(bits).view(np.float64))
