"""What the variants have in common when they judge a tree."""

import math

from stumpwise.core.boosting.state import KEPT, PERFECT, USELESS, Run, Verdict
from stumpwise.core.growing.state import Grower
from stumpwise.core.jit import inlined, routine
from stumpwise.core.model import LEAF
from stumpwise.core.team import Team, leads, wait

# An error this close to chance is chance.
CHANCE_TOLERANCE = 1e-10
_PERFECT_ALPHA = math.log(1e10)
_NEGLIGIBLE_OUTPUT = 1e-10


@inlined
def perfect(run: Run) -> Verdict:
    """A tree with no error outvotes all before it; to go on, it counts as half a row wrong."""
    if run.plan.stop_when_perfect:
        return Verdict(PERFECT, 0.0, run.status[0].alpha_sum + _PERFECT_ALPHA)
    odds = 2 * len(run.hardness) * max(1, run.plan.n_classes - 1)
    return Verdict(KEPT, 0.0, run.plan.learning_rate * math.log(odds))


@routine
def by_confidence(run: Run, grower: Grower, error: float) -> Verdict:
    """Where leaves carry their own confidence, a tree is useless only if none has any."""
    for at in grower.tree.visit[: grower.status[0].n_nodes]:
        if grower.tree.nodes[at].feature == LEAF:
            for output in run.value[at]:
                if abs(output) > _NEGLIGIBLE_OUTPUT:
                    return Verdict(KEPT, error, run.plan.learning_rate)
    return Verdict(USELESS, error, run.plan.learning_rate)


@routine
def output_votes(run: Run, grower: Grower, right: float, wrong: float) -> None:
    """Each leaf votes, with ±1 between two classes; and its rows get these factors."""
    for at in grower.tree.visit[: grower.status[0].n_nodes]:
        run.value[at, 0] = -1.0 if run.plan.n_classes == 2 and grower.tree.vote[at] == 0 else 1.0
        run.factor[at, 0], run.factor[at, 1] = right, wrong


@routine
def output_means(run: Run, grower: Grower, team: Team, scale: float) -> None:
    if leads(team):
        for at in grower.tree.visit[: grower.status[0].n_nodes]:
            run.value[at, 0] = scale * grower.tree.nodes[at].mean
    wait(team)
