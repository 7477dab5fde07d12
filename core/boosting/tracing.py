"""Reading a round's working out of the loop's state, just after its tree."""

import numpy as np

from stumpwise.core.arrays import Flags, Floats
from stumpwise.core.boosting.saving import collect, make_saved
from stumpwise.core.boosting.state import GENTLE, LOGIT, R2, REWEIGHT, TEXTBOOK, Run, Tracer
from stumpwise.core.growing.state import Grower
from stumpwise.core.results import Trace


def make_tracer(run: Run, grower: Grower, wanted: bool) -> Tracer:
    n_features, n_rows = grower.rows.bins.shape if wanted else (0, 0)
    return Tracer(make_saved(n_features, 3 * n_features, run.value.shape[1]), np.empty((2, n_rows)))


def read_trace(run: Run, grower: Grower, tracer: Tracer, tree: int) -> Trace:
    plan, sampler, textbook = run.plan, run.sampler, run.plan.algorithm == TEXTBOOK
    rows = sampler.table.copy() if textbook else np.arange(len(run.hardness), dtype=np.int32)
    fitted_rows, draws, picks = rows, None, None
    number = tree // plan.trees_per_round - textbook
    if plan.sampling != REWEIGHT and number >= 0:
        fitted_rows = rows if textbook else sampler.table[sampler.picks]
        picks = sampler.picks.copy() if textbook else fitted_rows
        replayed = number < len(sampler.replayed) and sampler.replays_positions[number]
        # Undersampling draws within each class, so its numbers do not point into the buckets.
        draws = None if replayed or len(sampler.class_start) > 2 else sampler.draws.copy()

    gains = tracer.stumps.nodes["gain"].copy()
    stumps = collect(tracer.stumps, grower.features)[0]
    leaves = grower.rows.leaf[rows]
    by_value = grower.rules.quantity or plan.algorithm == GENTLE
    outputs = run.value[leaves, 0] if by_value else grower.tree.vote[leaves].astype(np.float64)
    return Trace(
        rows=rows,
        fitted_rows=fitted_rows,
        draws=draws,
        picks=picks,
        stumps=stumps,
        stump_impurity=_impurity(run, grower, tracer.weights[1], gains[stumps.tree_start[:-1]]),
        outputs=outputs,
        wrong=_wrong(run, grower, outputs),
        weights_before=tracer.weights[0].copy(),
        weights_after=_weights_after(run, grower, tree % plan.trees_per_round),
    )


def _impurity(run: Run, grower: Grower, weights: Floats, gains: Floats) -> Floats:
    """The root's impurity less each gain, in the criterion's own units."""
    rules = grower.rules
    if rules.quantity:
        deviations = grower.rows.target - np.average(grower.rows.target, weights=weights)
        before = float(np.average(deviations**2, weights=weights))
        gains = gains * rules.target_span**2 / 2
    else:
        shares = np.bincount(grower.rows.label, weights) / weights.sum()
        shares = shares[shares > 0]
        before = float(-shares @ np.log2(shares) if rules.entropy else shares @ (1 - shares))
    after = np.where(before - gains > 1e-9 * before, before - gains, 0.0)
    return 2 * after if run.plan.algorithm == GENTLE else after  # the variance of ±1


def _wrong(run: Run, grower: Grower, outputs: Floats) -> Flags:
    """The rows that count against the tree. Under `r2`, every row that it misses at all."""
    algorithm, losses = run.plan.algorithm, run.work[0]
    if algorithm == LOGIT:
        wrong = (outputs > 0) != (grower.rows.target > 0)
    elif algorithm == R2:
        wrong = np.abs(outputs - grower.rows.target) > run.plan.negligible
    elif algorithm == TEXTBOOK or grower.rules.quantity:
        wrong = losses > 0
    else:
        wrong = grower.tree.vote[grower.rows.leaf] != grower.rows.label
    return np.asarray(wrong, dtype=bool)


def _weights_after(run: Run, grower: Grower, tree: int) -> Floats:
    if run.plan.algorithm == LOGIT:
        scores = run.scores if len(run.scores) > 1 else np.vstack([run.scores, 0 * run.scores])
        p = np.exp(scores[tree] - np.logaddexp.reduce(scores, axis=0))
        weights = run.first_weights * (p * (1 - p) + 1e-16)
    elif grower.rules.quantity:
        weights = run.weights[0]
    else:
        weights = run.weights[tree] * grower.status[0]["unit"][(grower.rows.label == 1) * 1]
    return np.array(weights, dtype=np.float64)
