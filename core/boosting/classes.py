"""The variants whose trees are fitted to classes: `samme`, `real` and `gentle`."""

import math

from stumpwise.core.arrays import Floats
from stumpwise.core.boosting.state import KEPT, USELESS, Run, Verdict
from stumpwise.core.boosting.verdicts import CHANCE_TOLERANCE, by_confidence, output_votes, perfect
from stumpwise.core.boosting.weights import ONE, multiply_by_leaf, wrong_share
from stumpwise.core.exponential import exp
from stumpwise.core.growing.state import Grower, Scratch
from stumpwise.core.intrinsics import pointer
from stumpwise.core.jit import inlined, routine
from stumpwise.core.model import LEAF
from stumpwise.core.team import Team, leads, own_rows, wait

# Keeps α, and so exp(α) at any learning rate, finite.
_SMALLEST_ERROR = 1e-100


@routine
def samme(run: Run, grower: Grower, scratch: Scratch, team: Team, weights: Floats) -> Verdict:
    """Zhu, Zou, Rosset and Hastie's SAMME; with two classes, AdaBoost.M1."""
    n_classes, error = run.plan.n_classes, wrong_share(grower, team, weights)
    if error >= 1 - 1 / n_classes - CHANCE_TOLERANCE:
        return Verdict(USELESS, error, 0.0)
    if error == 0:
        verdict, factor = perfect(run), 1.0
    else:
        odds = (1 - error) / max(error, _SMALLEST_ERROR) * (n_classes - 1)
        verdict = Verdict(KEPT, error, run.plan.learning_rate * math.log(odds))
        factor = math.exp(verdict.alpha)
    if leads(team):
        output_votes(run, grower, 1.0, factor)
    multiply_by_leaf(run, grower, scratch, team, weights)
    return verdict


@routine
def real(run: Run, grower: Grower, scratch: Scratch, team: Team, weights: Floats) -> Verdict:
    """Real AdaBoost, and SAMME.R beyond two classes: a leaf gives its smoothed log-odds."""
    error, smoothing = wrong_share(grower, team, weights), 1 / len(weights)
    if run.plan.n_classes > 2:
        if leads(team):
            _output_log_shares(run, grower, smoothing)
        wait(team)
        start, stop = own_rows(team, len(weights))
        label, leaf = pointer(grower.rows.label, 0), pointer(grower.rows.leaf, 0)
        value, weight, width = pointer(run.value, 0), pointer(weights, 0), run.plan.n_classes
        rate = run.plan.learning_rate / (width - 1)
        for row in range(start, stop):
            weight[row] *= exp(-rate * value[leaf[row] * width + label[row]])
        return by_confidence(run, grower, error)
    if leads(team):
        for at in grower.tree.visit[: grower.status[0].n_nodes]:
            voted, other = _two_masses(grower, at)
            # The score is h₁ - h₀, twice the paper's half log-odds.
            lead = math.log((voted + smoothing) / (other + smoothing))
            _output_lead(run, grower, at, lead, lead / 2)
    multiply_by_leaf(run, grower, scratch, team, weights)
    return by_confidence(run, grower, error)


@routine
def single_out(run: Run, grower: Grower, team: Team, code: int) -> None:
    """`gentle` beyond two classes: the next tree is for one class against the rest."""
    start, stop = own_rows(team, len(run.classes))
    label, classes = pointer(grower.rows.label, start), pointer(run.classes, start)
    for i in range(stop - start):
        label[i] = classes[i] == code


@routine
def gentle(run: Run, grower: Grower, scratch: Scratch, team: Team, weights: Floats) -> Verdict:
    """Gentle AdaBoost: a leaf gives its mean of y = ±1, for which least squares is Gini."""
    error = wrong_share(grower, team, weights)
    if leads(team):
        for at in grower.tree.visit[: grower.status[0].n_nodes]:
            voted, other = _two_masses(grower, at)
            mean = (voted - other) / (voted + other)
            _output_lead(run, grower, at, mean, mean)
    multiply_by_leaf(run, grower, scratch, team, weights)
    return by_confidence(run, grower, error)


@inlined
def _two_masses(grower: Grower, at: int) -> tuple[float, float]:
    mass, vote, unit = grower.tree.nodes[at].mass, grower.tree.vote[at], grower.status[0].unit
    return mass[0] * unit[vote] / ONE, mass[1] * unit[1 - vote] / ONE


@inlined
def _output_lead(run: Run, grower: Grower, at: int, lead: float, margin: float) -> None:
    """A leaf's output towards its vote, and the margin that this gives its right rows."""
    run.value[at, 0] = lead if grower.tree.vote[at] else -lead
    run.factor[at, 1] = math.exp(run.plan.learning_rate * margin)
    run.factor[at, 0] = 1 / run.factor[at, 1]


@routine
def _output_log_shares(run: Run, grower: Grower, smoothing: float) -> None:
    """h_k = (K - 1)(ln p_k - mean ln p)."""
    rows, visit, width = (
        grower.rows,
        grower.tree.visit[: grower.status[0].n_nodes],
        len(run.value[0]),
    )
    value = pointer(run.value, 0)
    for at in visit:
        for k in range(width):
            value[at * width + k] = 0.0
    for row in range(len(rows.leaf)):
        value[rows.leaf[row] * width + rows.label[row]] += rows.weight[row]
    for at in visit:
        if grower.tree.nodes[at].feature != LEAF:
            continue
        output, mean = pointer(run.value, at * width), 0.0
        for k in range(width):
            if output[k] > 0:
                output[k] = math.log1p(output[k] / (ONE * smoothing))
                mean += output[k] / width
        for k in range(width):
            output[k] = (width - 1) * (output[k] - mean)
