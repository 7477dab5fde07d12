"""The procedure that tutorials work by hand. Its weights belong to the resampled table's rows."""

import math

from stumpwise.core.arrays import Floats
from stumpwise.core.boosting.state import KEPT, USELESS, Run, Verdict
from stumpwise.core.boosting.verdicts import output_means, output_votes, perfect
from stumpwise.core.growing.state import Grower
from stumpwise.core.jit import inlined, routine
from stumpwise.core.team import Team, add_counts, leads, own_rows


@routine
def textbook(run: Run, grower: Grower, team: Team, weights: Floats) -> Verdict:
    if grower.rules.quantity:
        output_means(run, grower, team, 1.0)
    elif leads(team):
        output_votes(run, grower, 1.0, 1.0)
    start, stop = own_rows(team, len(weights))
    table, wrong, n_wrong = run.sampler.table, run.work[0], 0
    for i in range(start, stop):
        wrong[i] = _is_wrong(run, grower, table[i])
        n_wrong += int(wrong[i])
    total_error = add_counts(team, n_wrong)[1] / len(weights)
    if total_error == 0:
        return perfect(run)
    if total_error >= 0.5:
        return Verdict(USELESS, total_error, 0.0)
    alpha = run.plan.learning_rate * math.log((1 - total_error) / total_error) / 2
    up, down = math.exp(alpha), math.exp(-alpha)
    for i in range(start, stop):
        weights[i] *= up if wrong[i] else down
    return Verdict(KEPT, total_error, alpha)


@inlined
def _is_wrong(run: Run, grower: Grower, row: int) -> bool:
    rows, plan = grower.rows, run.plan
    if grower.rules.quantity:
        residual = rows.target[row] - run.value[rows.leaf[row], 0]
        return bool(abs(residual) > plan.tolerance + plan.negligible)
    return bool(grower.tree.vote[rows.leaf[row]] != rows.label[row])


@routine
def note_table_hardness(run: Run, weights: Floats) -> None:
    total = 0.0
    for weight in weights:
        total += weight
    for i, row in enumerate(run.sampler.table):
        run.hardness[row] += weights[i] / total
