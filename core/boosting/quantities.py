"""The regression variants, `r2` and `rt`."""

import math

import numpy as np

from stumpwise.core.arrays import Floats
from stumpwise.core.boosting.state import EXPONENTIAL, KEPT, LAST, SQUARE, USELESS, Run, Verdict
from stumpwise.core.boosting.verdicts import CHANCE_TOLERANCE, output_means, perfect
from stumpwise.core.exponential import exp
from stumpwise.core.growing.state import Grower
from stumpwise.core.intrinsics import Pointer, choose, pointer, pointer_as
from stumpwise.core.jit import routine, summing
from stumpwise.core.team import Team, add_chunks, chunk_rows, largest, own_chunks, own_rows

_SMALLEST_ERROR = 1e-100


@routine
def r2(run: Run, grower: Grower, team: Team, weights: Floats) -> Verdict:
    """Drucker's AdaBoost.R2: a row's loss is its residual as a share of the largest."""
    loss, n_rows, worst = _residuals(run, grower, team)
    if worst <= run.plan.negligible:
        return perfect(run)
    for i in range(n_rows):
        loss[i] /= worst
    if run.plan.loss == SQUARE:
        for i in range(n_rows):
            loss[i] *= loss[i]
    elif run.plan.loss == EXPONENTIAL:
        for i in range(n_rows):
            loss[i] = 1 - exp(-loss[i])
    error = _mean_loss(run, team, weights)
    if error >= 0.5 - CHANCE_TOLERANCE:
        return _too_weak(run, error)
    alpha = run.plan.learning_rate * math.log((1 - error) / max(error, _SMALLEST_ERROR))
    _shrink(team, weights, loss, alpha)
    return Verdict(KEPT, error, alpha)


@routine
def rt(run: Run, grower: Grower, team: Team, weights: Floats) -> Verdict:
    """Solomatine and Shrestha's AdaBoost.RT: a row is wrong past a relative error; β = e²."""
    plan, (loss, n_rows, _) = run.plan, _residuals(run, grower, team)
    target = pointer(grower.rows.target, own_rows(team, len(weights))[0])
    for i in range(n_rows):
        size = choose(target[i] == 0, plan.typical_target, abs(target[i]))
        loss[i] = loss[i] > plan.tolerance * size + plan.negligible
    error = _mean_loss(run, team, weights)
    if error == 0:
        return perfect(run)
    if error >= 1 - CHANCE_TOLERANCE:
        return Verdict(USELESS, error, 0.0)
    alpha = -2 * plan.learning_rate * math.log(max(error, _SMALLEST_ERROR))
    _shrink(team, weights, loss, alpha)
    return Verdict(KEPT, error, alpha)


@routine
def _too_weak(run: Run, error: float) -> Verdict:
    """A first tree is kept, however weak: alone, its weight does not matter."""
    return Verdict(USELESS, error, 0.0) if run.status[0].n_trees else Verdict(LAST, error, 1.0)


@routine
def _residuals(run: Run, grower: Grower, team: Team) -> tuple[Pointer, int, float]:
    """The sizes of this member's residuals, their number, and the largest of all members'."""
    output_means(run, grower, team, 1.0)
    start, stop = own_rows(team, len(run.hardness))
    target, leaf = pointer(grower.rows.target, start), pointer(grower.rows.leaf, start)
    sizes, value = pointer(run.work, start), pointer(run.value, 0)
    for i in range(stop - start):
        sizes[i] = abs(target[i] - value[leaf[i]])
    # As integers, whose maximum vectorises.
    bits, worst = pointer_as(run.work[0][start:], np.int64), 0
    for i in range(stop - start):
        worst = max(worst, bits[i])
    return sizes, stop - start, largest(team, np.int64(worst).view(np.float64))


@summing
def _mean_loss(run: Run, team: Team, weights: Floats) -> float:
    for chunk in own_chunks(team):
        start, stop = chunk_rows(chunk, len(weights))
        weight, loss, total = pointer(weights, start), pointer(run.work, start), 0.0
        for i in range(stop - start):
            total += weight[i] * loss[i]
        team.sums[chunk, 0] = total
    return add_chunks(team)[0]


@routine
def _shrink(team: Team, weights: Floats, loss: Pointer, alpha: float) -> None:
    """w ← w · β^(v(1 - L)), where α = v ln(1/β)."""
    start, stop = own_rows(team, len(weights))
    weight = pointer(weights, start)
    for i in range(stop - start):
        weight[i] *= exp(alpha * (loss[i] - 1))
