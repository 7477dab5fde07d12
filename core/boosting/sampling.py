"""Drawing the rows that a tree is fitted on: weights laid end to end, and random numbers."""

import numpy as np

from stumpwise.core.arrays import Floats
from stumpwise.core.boosting.state import TEXTBOOK, UNDERSAMPLE, Run, Sampler
from stumpwise.core.boosting.weights import fixed, normalise
from stumpwise.core.chance import uniform
from stumpwise.core.growing.state import Grower
from stumpwise.core.intrinsics import advance, choose, count_of_16_below, pointer
from stumpwise.core.jit import inlined, routine
from stumpwise.core.team import (
    Team,
    add_counts,
    chunk_rows,
    leads,
    own_chunks,
    own_rows,
    share,
    wait,
)


@routine
def sample_rows(run: Run, grower: Grower, team: Team, weights: Floats, seed: int) -> None:
    """Normalise the weights, draw a sample by them, and hand it to the grower."""
    sampler, textbook = run.sampler, run.plan.algorithm == TEXTBOOK
    # textbook fits its first tree on the table as it is.
    number = run.status[0].n_trees // run.plan.trees_per_round - textbook
    normalise(weights, team)
    start, stop = share(team, 0, len(sampler.picks))
    if number < 0:
        for i in range(start, stop):
            sampler.picks[i] = i
    else:
        _lay_buckets(sampler, team, weights, run.plan.sampling == UNDERSAMPLE)
        if number < len(sampler.replayed) and sampler.replays_positions[number]:
            for i in range(start, stop):
                sampler.picks[i] = int(sampler.replayed[number, i])
        else:
            replays = number < len(sampler.replayed)
            for i in range(start, stop):
                sampler.draws[i] = sampler.replayed[number, i] if replays else uniform(seed, i)
            _lay_guide(sampler, team)
            _pick(sampler, start, stop)
    wait(team)
    _count_copies(sampler, grower, team)
    if textbook and leads(team):
        _replace_table(run, grower, weights)
    wait(team)


@routine
def _lay_buckets(sampler: Sampler, team: Team, weights: Floats, by_class: bool) -> None:
    buckets, table, weight = pointer(sampler.buckets, 0), sampler.table, pointer(weights, 0)
    wait(team)
    for chunk in own_chunks(team):
        start, stop = chunk_rows(chunk, len(weights))
        total = 0.0
        for position in range(start, stop):
            total += weight[table[position] if by_class else position]
            buckets[position] = total
        team.sums[chunk, 0] = total
    wait(team)
    before, own = 0.0, own_chunks(team)
    for chunk in range(own.stop):
        if chunk >= own.start:
            start, stop = chunk_rows(chunk, len(weights))
            for position in range(start, stop):
                buckets[position] += before
        before += team.sums[chunk, 0]
    wait(team)


@inlined
def _stratum(sampler: Sampler, stratum: int) -> tuple[int, int, float, float]:
    """A class's positions and its stretch of the buckets. Plain resampling has one stratum."""
    first, last = sampler.class_start[stratum], sampler.class_start[stratum + 1]
    low = sampler.buckets[first - 1] if first else 0.0
    return first, last, low, sampler.buckets[last - 1] - low


@routine
def _lay_guide(sampler: Sampler, team: Team) -> None:
    """For each equal part of [0, 1], a number of buckets that surely end in earlier parts."""
    guide, n_parts = pointer(sampler.guide, 0), len(sampler.guide) - 1
    first, last = share(team, 0, n_parts + 1)
    for part in range(first, last):
        guide[part] = 0
    wait(team)
    start, stop = own_rows(team, len(sampler.table))
    buckets = pointer(sampler.buckets, 0)
    # Where two members write to one part, either position will do.
    for position in range(start, stop):
        guide[_part_of(buckets[position], n_parts) + 1] = position + 1
    wait(team)
    reached = 0
    while first and not reached:
        first -= 1
        reached = guide[first]
    for part in range(first, last):
        guide[part] = reached = max(reached, guide[part])
    wait(team)


@inlined
def _part_of(point: float, n_parts: int) -> int:
    return min(int(point * n_parts), n_parts - 1)


@routine
def _pick(sampler: Sampler, start: int, stop: int) -> None:
    """Each draw picks the first position whose bucket ends above it."""
    each = len(sampler.picks) // (len(sampler.class_start) - 1)
    buckets, guide = pointer(sampler.buckets, 0), pointer(sampler.guide, 0)
    draws, picks = pointer(sampler.draws, 0), pointer(sampler.picks, 0)
    while start < stop:
        first, last, low, width = _stratum(sampler, start // each)
        end = min(stop, (start // each + 1) * each)
        for i in range(start, end):
            picks[i] = guide[_part_of(low + draws[i] * width, len(sampler.guide) - 1)]
        for i in range(start, end):
            point = np.float64(abs(low + draws[i] * width))
            just_above = np.int64(point.view(np.int64) + 1).view(np.float64)
            position, n_passed = np.int64(picks[i]), 16
            while n_passed == 16:
                n_passed = count_of_16_below(advance(buckets, position), just_above)
                position += n_passed
            picks[i] = min(max(position, first), last - 1)
        start = end


@routine
def _count_copies(sampler: Sampler, grower: Grower, team: Team) -> None:
    """Give each row the weight of its copies. A class keeps its weight, however few its rows."""
    start, stop = own_rows(team, len(sampler.table))
    amount, table = pointer(grower.rows.weight, 0), pointer(sampler.table, 0)
    for row in range(start, stop):
        amount[row] = 0
    n_strata = len(sampler.class_start) - 1
    each = len(sampler.picks) // n_strata
    for stratum in range(n_strata if start < stop else 0):
        mass = _stratum(sampler, stratum)[3] if n_strata > 1 else 1.0
        one, picks = fixed(grower.rules, mass / each), pointer(sampler.picks, stratum * each)
        for i in range(each):
            row = table[picks[i]]
            own = (row >= start) & (row < stop)
            amount[choose(own, row, start)] += one * own
    drawn, n_drawn = pointer(grower.rows.spare, start), 0
    for row in range(start, stop):
        drawn[n_drawn] = row
        n_drawn += amount[row] > 0
    before, total = add_counts(team, n_drawn)
    sample = pointer(grower.sample, before)
    for i in range(n_drawn):
        sample[i] = drawn[i]
    if leads(team):
        grower.status[0].root_ready, grower.status[0].n_sampled_rows = False, total


@routine
def _replace_table(run: Run, grower: Grower, weights: Floats) -> None:
    """textbook: the picks become the table, and each copy keeps its row's weight."""
    table, picks, rows, kept = run.sampler.table, run.sampler.picks, grower.rows.order, run.work[0]
    for i in range(len(table)):
        rows[i], kept[i] = table[picks[i]], weights[picks[i]]
    for i in range(len(table)):
        table[i], weights[i] = rows[i], kept[i]
