"""Row weights: floats that hold the truth, and the grower's fixed-point copy of them.

With two classes a row weighs its float times its class's *unit*. Multiplying most of a class is
then a change of unit, and only the other rows are touched, in the root histogram too. For a
stump those are the rows on its smaller side.
"""

from stumpwise.core.arrays import Floats
from stumpwise.core.boosting.state import LOGIT, REWEIGHT, Run
from stumpwise.core.growing import histogram
from stumpwise.core.growing.state import Grower, Rules, Scratch
from stumpwise.core.intrinsics import choose, pointer
from stumpwise.core.jit import inlined, routine, summing
from stumpwise.core.model import LEAF
from stumpwise.core.team import (
    Team,
    add_chunks,
    chunk_rows,
    leads,
    own_chunks,
    own_rows,
    share,
    wait,
)

# A total weight of 1 in fixed point, with room in an int64 to drift by a factor of 8.
ONE = 2.0**58
_DRIFT = 8.0
# No row's weight reaches 0, so that any row can come back.
_LIGHTEST = 1e-250
# A light row of a quantity still needs bits to say what its target is.
_LIGHTEST_QUANTITY = 1 << 20


@inlined
def fixed(rules: Rules, weight: float) -> int:
    """The final 1 counts the row, and keeps the lightest row in sight."""
    least = max(_LIGHTEST_QUANTITY, rules.count_mask + 1) if rules.quantity else 0
    return (max(int(weight * ONE), least) & ~rules.count_mask) + 1


@inlined
def _units(grower: Grower) -> tuple[float, float]:
    return grower.status[0].unit[0], grower.status[0].unit[1]


@inlined
def updates_root(run: Run) -> bool:
    plan = run.plan
    return plan.n_classes == 2 and plan.sampling == REWEIGHT and plan.algorithm != LOGIT


@routine
def normalise(weights: Floats, team: Team) -> None:
    _sum_chunks(weights, team)
    scale = 1 / add_chunks(team)[0]
    start, stop = own_rows(team, len(weights))
    own = pointer(weights, start)
    for i in range(stop - start):
        own[i] = choose(own[i] * scale > _LIGHTEST, own[i] * scale, _LIGHTEST)


@summing
def _sum_chunks(weights: Floats, team: Team) -> None:
    for chunk in own_chunks(team):
        start, stop = chunk_rows(chunk, len(weights))
        total, some = 0.0, pointer(weights, start)
        for i in range(stop - start):
            total += some[i]
        team.sums[chunk, 0] = total


@routine
def weigh_all_rows(run: Run, grower: Grower, team: Team, weights: Floats) -> None:
    """Normalise the weights, and hand them to the grower."""
    status = grower.status[0]
    if status.root_ready and updates_root(run):
        if leads(team):
            status.unit[0] /= run.status[0].weight_sum
            status.unit[1] /= run.status[0].weight_sum
    else:
        normalise(weights, team)
        start, stop = own_rows(team, len(weights))
        own, out = pointer(weights, start), pointer(grower.rows.weight, start)
        for i in range(stop - start):
            out[i] = fixed(grower.rules, own[i])
        if leads(team):
            status.root_ready, status.n_sampled_rows = False, len(weights)
    if leads(team):
        run.status[0].weight_sum = 1.0
    wait(team)


@summing
def wrong_share(grower: Grower, team: Team, weights: Floats) -> float:
    """The share of the weight on rows that are not of their leaf's heaviest class."""
    vote, (unit0, unit1) = pointer(grower.tree.vote, 0), _units(grower)
    for chunk in own_chunks(team):
        start, stop = chunk_rows(chunk, len(weights))
        label, leaf = pointer(grower.rows.label, start), pointer(grower.rows.leaf, start)
        wrong, total, some = 0.0, 0.0, pointer(weights, start)
        for i in range(stop - start):
            weight = some[i] * choose(label[i] == 1, unit1, unit0)
            wrong += choose(vote[leaf[i]] != label[i], weight, 0.0)
            total += weight
        team.sums[chunk, 0], team.sums[chunk, 1] = wrong, total
    wrong, total = add_chunks(team)
    return wrong / total


@routine
def multiply_by_leaf(
    run: Run, grower: Grower, scratch: Scratch, team: Team, weights: Floats
) -> None:
    """Multiply each row by `run.factor` of its leaf, once the leader has written that."""
    wait(team)
    status = grower.status[0]
    unit0, unit1 = _units(grower)
    if updates_root(run):
        common0, mass0, bound0 = _common_factor(run, grower, 0)
        common1, mass1, bound1 = _common_factor(run, grower, 1)
        total = (mass0 * unit0 + mass1 * unit1) / ONE
        fits = bound0 / common0 + bound1 / common1 < _DRIFT * ONE
        if fits and max(unit0 * common0, unit1 * common1) < _DRIFT * total:
            _update_root(run, grower, scratch, team, weights, common0, common1)
            if leads(team):
                status.unit[0], status.unit[1] = unit0 * common0, unit1 * common1
                run.status[0].weight_sum = total
            return
    start, stop = own_rows(team, len(weights))
    label, leaf = pointer(grower.rows.label, start), pointer(grower.rows.leaf, start)
    vote, factor, own = (
        pointer(grower.tree.vote, 0),
        pointer(run.factor, 0),
        pointer(weights, start),
    )
    for i in range(stop - start):
        unit = choose(label[i] == 1, unit1, unit0)
        own[i] *= unit * factor[2 * leaf[i] + (vote[leaf[i]] != label[i])]
    wait(team)
    if leads(team):
        status.unit[0], status.unit[1], status.root_ready = 1.0, 1.0, False


@routine
def _common_factor(run: Run, grower: Grower, label: int) -> tuple[float, float, float]:
    """The factor of most of a class (Boyer-Moore), its new mass, and an upper bound on that."""
    tree, common, lead, mass, bound = grower.tree, 1.0, 0.0, 0.0, 0.0
    for at in tree.visit[: grower.status[0].n_nodes]:
        node = tree.nodes[at]
        if node.feature != LEAF:
            continue
        wrong = int(tree.vote[at] != label)
        factor, weight = run.factor[at, wrong], node.mass[wrong]
        lead += weight if factor == common else -weight
        if lead < 0:
            common, lead = factor, -lead
        mass += weight * factor
        if weight > 0:
            bound += (weight + (node.stop - node.start) * (grower.rules.count_mask + 1.0)) * factor
    return common, mass, bound


@routine
def _update_root(
    run: Run,
    grower: Grower,
    scratch: Scratch,
    team: Team,
    weights: Floats,
    common0: float,
    common1: float,
) -> None:
    rows, (start, stop) = grower.rows, own_rows(team, len(weights))
    label, leaf, amount = pointer(rows.label, 0), pointer(rows.leaf, 0), pointer(rows.weight, 0)
    vote, factors, weight = (
        pointer(grower.tree.vote, 0),
        pointer(run.factor, 0),
        pointer(weights, 0),
    )
    changed, changes, n_changed = pointer(rows.spare, start), pointer(run.changes, start), 0
    # Every member writes the same here, and so need not wait for another.
    differs = pointer(run.differs, 0)
    for at in grower.tree.visit[: grower.status[0].n_nodes]:
        differs[2 * at] = factors[2 * at + (vote[at] != 0)] != common0
        differs[2 * at + 1] = factors[2 * at + (vote[at] != 1)] != common1
    for row in range(start, stop):
        changed[n_changed] = row
        n_changed += differs[2 * leaf[row] + label[row]]
    per_common0, per_common1 = 1 / common0, 1 / common1
    for i in range(n_changed):
        row = changed[i]
        factor = factors[2 * leaf[row] + (vote[leaf[row]] != label[row])]
        new = weight[row] * factor * choose(label[row] == 1, per_common1, per_common0)
        weight[row] = new = choose(new > _LIGHTEST, new, _LIGHTEST)
        changes[i] = fixed(grower.rules, new) - amount[row]
        amount[row] += changes[i]
    team.counts[team.member, 0], team.counts[team.member, 1] = start, n_changed
    wait(team)
    first, last = share(team, 0, len(rows.bins))
    for member in range(team.size):
        start, n_changed = team.counts[member, 0], team.counts[member, 1]
        changed, changes = pointer(rows.spare, start), pointer(run.changes, start)
        histogram.add_rows(grower, scratch, 0, first, last, changed, n_changed, changes, False)


@routine
def note_hardness(run: Run, grower: Grower, team: Team, weights: Floats) -> None:
    start, stop = own_rows(team, len(weights))
    own, hardness = pointer(weights, start), pointer(run.hardness, start)
    label, (unit0, unit1) = pointer(grower.rows.label, start), _units(grower)
    if grower.rules.quantity:
        for i in range(stop - start):
            hardness[i] += own[i]
    else:
        for i in range(stop - start):
            hardness[i] += own[i] * choose(label[i] == 1, unit1, unit0)
