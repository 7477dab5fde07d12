"""LogitBoost (Friedman, Hastie and Tibshirani, 2000): Newton steps on the log loss."""

from stumpwise.core.boosting.state import Run, Verdict
from stumpwise.core.boosting.verdicts import by_confidence, output_means
from stumpwise.core.exponential import exp
from stumpwise.core.growing.state import Grower
from stumpwise.core.intrinsics import choose, pointer
from stumpwise.core.jit import routine, summing
from stumpwise.core.team import Team, add_chunks, chunk_rows, own_chunks, own_rows

MAX_RESPONSE = 4.0
_LEAST_VARIANCE = 1e-16


@routine
def set_response(run: Run, grower: Grower, team: Team, tree: int) -> None:
    """The round's `tree`-th tree fits z = (t - p) / p(1 - p), with the weights p(1 - p)."""
    start, stop = own_rows(team, len(run.classes))
    n_rows, many = stop - start, len(run.scores) > 1
    if many and tree == 0:
        _sum_odds(run, start, n_rows)
    score, classes = pointer(run.scores[tree], start), pointer(run.classes, start)
    peak, total = pointer(run.work[0], start), pointer(run.work[1], start)
    target, weight = pointer(grower.rows.target, start), pointer(run.weights, start)
    # `weight` first holds the probability of the answer that is wrong for the row.
    if many:
        for i in range(n_rows):
            p = exp(score[i] - peak[i]) / total[i]
            weight[i] = choose(classes[i] == tree, 1 - p, p)
    else:
        for i in range(n_rows):
            weight[i] = 1 / (1 + exp(choose(classes[i] == 1, score[i], -score[i])))
    first_weight, hardness = pointer(run.first_weights, start), pointer(run.hardness, start)
    for i in range(n_rows):
        hardness[i] += first_weight[i] * weight[i]
    code = tree if many else 1
    for i in range(n_rows):
        miss = weight[i]
        size = 1 / choose(1 - miss > 1 / MAX_RESPONSE, 1 - miss, 1 / MAX_RESPONSE)
        target[i] = choose(classes[i] == code, size, -size)
        weight[i] = first_weight[i] * (miss * (1 - miss) + _LEAST_VARIANCE)


@routine
def _sum_odds(run: Run, start: int, n_rows: int) -> None:
    """The softmax's shift and denominator, as the round starts."""
    peak, total = pointer(run.work[0], start), pointer(run.work[1], start)
    for i in range(n_rows):
        peak[i], total[i] = run.scores[0, start + i], 0.0
    for k in range(1, len(run.scores)):
        score = pointer(run.scores[k], start)
        for i in range(n_rows):
            peak[i] = choose(score[i] > peak[i], score[i], peak[i])
    for k in range(len(run.scores)):
        score = pointer(run.scores[k], start)
        for i in range(n_rows):
            total[i] += exp(score[i] - peak[i])


@routine
def logit(run: Run, grower: Grower, team: Team, tree: int) -> Verdict:
    """The paper also takes the mean of a round's trees from each, which no probability sees."""
    n_classes = run.plan.n_classes
    output_means(run, grower, team, (n_classes - 1) / n_classes if n_classes > 2 else 1.0)
    _add_scores(run, grower, team, tree)
    return by_confidence(run, grower, add_chunks(team)[0])


@summing
def _add_scores(run: Run, grower: Grower, team: Team, tree: int) -> None:
    value, rate = pointer(run.value, 0), run.plan.learning_rate
    for chunk in own_chunks(team):
        start, stop = chunk_rows(chunk, len(run.classes))
        score, leaf = pointer(run.scores[tree], start), pointer(grower.rows.leaf, start)
        target, weight = pointer(grower.rows.target, start), pointer(run.weights, start)
        wrong = 0.0
        for i in range(stop - start):
            output = value[leaf[i]]
            score[i] += rate * output
            wrong += choose((output > 0) != (target[i] > 0), weight[i], 0.0)
        team.sums[chunk, 0] = wrong
