"""The boosting loop."""

from stumpwise.core.arrays import Floats
from stumpwise.core.boosting import classes, logit, quantities, textbook
from stumpwise.core.boosting.sampling import sample_rows
from stumpwise.core.boosting.saving import OWN_VOTE, save_tree
from stumpwise.core.boosting.state import (
    GENTLE,
    KEPT,
    LOGIT,
    PERFECT,
    R2,
    REAL,
    REWEIGHT,
    RT,
    SAMME,
    TEXTBOOK,
    USELESS,
    Run,
    Saved,
    Tracer,
    Verdict,
)
from stumpwise.core.boosting.verdicts import output_means, output_votes
from stumpwise.core.boosting.weights import ONE, note_hardness, weigh_all_rows
from stumpwise.core.chance import derive
from stumpwise.core.growing.grower import grow
from stumpwise.core.growing.large import ANY_FEATURE
from stumpwise.core.growing.state import Grower, Scratch
from stumpwise.core.jit import inlined, kernel, routine
from stumpwise.core.team import Team, leads, now, wait

# On tables taller than this, the rows' mean weights are taken from every eighth round.
_HARDNESS_EVERY_ROUND = 20_000


@kernel
def boost(
    run: Run,
    grower: Grower,
    saved: Saved,
    tracer: Tracer,
    scratch: Scratch,
    team: Team,
    n_trees: int,
    pause_at: float,
    tracing: bool,
) -> None:
    """Add trees until there are `n_trees`, training ends, `saved` is full or the time is up."""
    plan, status = run.plan, run.status[0]
    while status.n_trees < n_trees and status.outcome == KEPT and not status.paused:
        started, tree = now(team), status.n_trees % plan.trees_per_round
        weights = run.weights[tree % len(run.weights)]
        verdict, total = Verdict(USELESS, 0.0, 0.0), 1.0
        for attempt in range(plan.n_attempts):
            seed = derive(derive(plan.seed, status.n_trees), attempt)
            _set_task(run, grower, team, weights, tree, seed)
            # A traced round first grows a stump on each feature alone.
            for feature in range(0 if tracing else len(scratch.drawn), len(scratch.drawn) + 1):
                alone = feature < len(scratch.drawn)
                depth = 1 if alone else grower.rules.max_depth
                grow(grower, scratch, team, depth, feature if alone else ANY_FEATURE)
                total = _root_weight(grower)
                if alone:
                    _trace_stump(run, grower, tracer, team, weights, feature, total)
            verdict = _judge(run, grower, scratch, team, weights, tree)
            wait(team)
            if verdict.outcome != USELESS:
                break
        if leads(team):
            _record(run, grower, saved, verdict, tree, total)
            finished = now(team)
            saved.trees[saved.filled[0].n_trees - 1].seconds = finished - started
            status.paused = finished >= pause_at or _is_full(saved, grower)
        wait(team)


@inlined
def _set_task(run: Run, grower: Grower, team: Team, weights: Floats, tree: int, seed: int) -> None:
    """Give the grower the targets and the weights that the next tree is to fit."""
    plan = run.plan
    if plan.algorithm == LOGIT:
        logit.set_response(run, grower, team, tree)
    elif plan.trees_per_round > 1:
        classes.single_out(run, grower, team, tree)
    if leads(team):
        grower.status[0].seed = derive(seed, 0)
    if plan.sampling == REWEIGHT:
        weigh_all_rows(run, grower, team, weights)
    else:
        sample_rows(run, grower, team, weights, derive(seed, 1))
    number = run.status[0].n_trees // plan.trees_per_round
    if plan.algorithm == TEXTBOOK:
        if leads(team):
            textbook.note_table_hardness(run, weights)
    elif plan.algorithm != LOGIT and (len(weights) <= _HARDNESS_EVERY_ROUND or number % 8 == 1):
        note_hardness(run, grower, team, weights)


@inlined
def _judge(
    run: Run, grower: Grower, scratch: Scratch, team: Team, weights: Floats, tree: int
) -> Verdict:
    """Score the tree, write its leaves' outputs, and move the weights."""
    algorithm = run.plan.algorithm
    if algorithm == SAMME:
        return classes.samme(run, grower, scratch, team, weights)
    if algorithm == REAL:
        return classes.real(run, grower, scratch, team, weights)
    if algorithm == GENTLE:
        return classes.gentle(run, grower, scratch, team, weights)
    if algorithm == LOGIT:
        return logit.logit(run, grower, team, tree)
    if algorithm == R2:
        return quantities.r2(run, grower, team, weights)
    if algorithm == RT:
        return quantities.rt(run, grower, team, weights)
    return textbook.textbook(run, grower, team, weights)


@routine
def _record(
    run: Run, grower: Grower, saved: Saved, verdict: Verdict, tree: int, total: float
) -> None:
    """Save the tree. A round of several trees is judged as a whole, after the last."""
    plan, status = run.plan, run.status[0]
    votes = plan.algorithm in (SAMME, TEXTBOOK) and plan.n_classes > 2
    record = saved.trees[saved.filled[0].n_trees]
    record.error, record.alpha = verdict.error, verdict.alpha
    save_tree(saved, grower, run.value, OWN_VOTE if votes else tree, total)
    status.n_trees += 1
    status.alpha_sum += verdict.alpha
    status.round_useful = verdict.outcome != USELESS or (tree > 0 and status.round_useful)
    status.round_perfect = verdict.error == 0 and (tree == 0 or status.round_perfect)
    if tree < plan.trees_per_round - 1:
        return
    if not status.round_useful:
        status.outcome = USELESS
    elif status.round_perfect and plan.stop_when_perfect and status.n_trees == tree + 1:
        status.outcome = (
            PERFECT  # even where leaves carry the confidence: later trees would repeat it
        )
    elif verdict.outcome != USELESS:
        status.outcome = verdict.outcome


@inlined
def _root_weight(grower: Grower) -> float:
    mass, unit = grower.tree.nodes[0].mass, grower.status[0].unit
    vote = min(grower.tree.vote[0], 1)
    return float(mass[0] * unit[vote] + mass[1] * unit[1 - vote])


@inlined
def _is_full(saved: Saved, grower: Grower) -> bool:
    filled = saved.filled[0]
    no_room = filled.n_nodes + len(grower.tree.nodes) > len(saved.nodes)
    return bool(no_room or filled.n_trees == len(saved.trees))


@routine
def _trace_stump(
    run: Run,
    grower: Grower,
    tracer: Tracer,
    team: Team,
    weights: Floats,
    feature: int,
    total: float,
) -> None:
    if grower.rules.quantity:
        output_means(run, grower, team, 1.0)
    if leads(team):
        filled = tracer.stumps.filled[0]
        if feature == 0:
            filled.n_trees = filled.n_nodes = filled.n_sets = 0
            for row in range(len(weights)):
                second = not grower.rules.quantity and grower.rows.label[row] == 1
                unit = grower.status[0].unit[int(second)]
                tracer.weights[0, row] = weights[row] * unit
                tracer.weights[1, row] = grower.rows.weight[row] * unit / ONE
        if not grower.rules.quantity:
            output_votes(run, grower, 1.0, 1.0)
        many = grower.rules.n_channels > 2
        save_tree(tracer.stumps, grower, run.value, OWN_VOTE if many else 0, total)
    wait(team)
