"""The search for the options that a request leaves out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from stumpwise.core.boosting.booster import Booster
from stumpwise.core.boosting.setup import Table, class_factors, trees_per_round
from stumpwise.core.data import Data, Subset
from stumpwise.core.options import Options
from stumpwise.core.results import Search, StopReason, Trial
from stumpwise.core.scoring.predictor import Predictor
from stumpwise.core.supervision import LIVE_ROWS, Supervisor
from stumpwise.core.tuning import splits
from stumpwise.core.tuning.candidates import candidates, plain_candidates
from stumpwise.core.tuning.contender import Contender, Fold
from stumpwise.core.tuning.race import OUT_OF_TIME, race
from stumpwise.core.tuning.settling import settle

LEAST_ROWS_TO_VALIDATE = 30
# The search runs on a sample of a taller table.
_MOST_ROWS = 200_000
_N_FOLDS = 5
# As many of the folds are used as fit a budget of rows × features × trees a round, but always
# enough to validate on this many rows. A full-depth regression tree counts as several.
_FOLD_BUDGET = 600_000
_QUANTITY_COST = 8
_LEAST_VALIDATION_ROWS = 500


@dataclass(frozen=True)
class Choice:
    options: Options  # complete
    # At some numbers of rounds: the calibrated scale of the scores, times the rounds' weights.
    sharpness: Mapping[int, float] = field(default_factory=dict)
    search: Search | None = None
    why_these_rounds: StopReason = "n_estimators"

    def sharpness_after(self, n_rounds: int) -> float | None:
        """That of the nearest checkpoint, if one is near enough to speak for so many rounds."""
        near = [n for n in self.sharpness if n_rounds / 2 <= n <= 2 * n_rounds]
        return self.sharpness[min(near, key=lambda n: abs(n - n_rounds))] if near else None


def choose(data: Data | Subset, table: Table, options: Options, supervisor: Supervisor) -> Choice:
    """Complete `options` for `data`, which is binned as `table`."""
    exact = None not in (options.algorithm, options.max_depth, options.n_estimators)
    if exact and not options.calibrate:
        return Choice(settle(options, data, table))
    folds = (
        [] if len(data) < LEAST_ROWS_TO_VALIDATE or options.draws else _folds(data, table, options)
    )
    if not folds:
        return _choose_simplest(data.sample(len(data)), table, options)
    tried = [options] if exact else candidates(options, data)
    ranked = race([settle(candidate, data, table) for candidate in tried], folds, supervisor)
    winner, best = ranked[0], ranked[0].best
    if not best.n_rounds:  # the fit on every row will say why, or do better
        return _choose_simplest(data.sample(len(data)), table, options)
    why: StopReason = "max_seconds" if winner.outcome == OUT_OF_TIME else "best_validation"
    n_rounds = options.n_estimators or best.n_rounds
    checkpoints = winner.checkpoints if options.calibrate is not False else []
    return Choice(
        options=replace(winner.options, n_estimators=n_rounds),
        sharpness={c.n_rounds: c.sharpness for c in checkpoints if c.sharpness is not None},
        search=None if exact else _account(ranked, folds),
        why_these_rounds="n_estimators" if options.n_estimators else why,
    )


def _folds(data: Data | Subset, table: Table, options: Options) -> list[Fold]:
    rows, seed = np.arange(len(data)), options.random_state + 1
    if len(rows) > _MOST_ROWS:
        rows = rows[~splits.held_out(data.y, data.n_classes, 1 - _MOST_ROWS / len(rows), seed)]
    fold_of = splits.keeping_copies_together(
        data.sample(len(data)) if len(rows) == len(data) else data.take(rows),
        lambda y: splits.folds(y, data.n_classes, _N_FOLDS, seed),
    )
    # Rows count in validation as they do in training.
    class_weight = "balanced" if options.sampling == "undersample" else options.class_weight
    weight = class_factors(data.y, data.weight, data.n_classes, class_weight)
    trees = trees_per_round("logit", data.n_classes) if data.n_classes else _QUANTITY_COST
    affordable = _FOLD_BUDGET // (len(rows) * data.n_features * trees)
    needed = math.ceil(_N_FOLDS * _LEAST_VALIDATION_ROWS / len(rows))
    folds = []
    for fold in range(min(_N_FOLDS, max(affordable, needed))):
        train, validation = rows[fold_of != fold], rows[fold_of == fold]
        shown = data.take(train[:: math.ceil(len(train) / LIVE_ROWS)])
        if len(validation):
            weighed = replace(data.take(validation), weight=weight[validation])
            folds.append(Fold(table.take(train), shown, weighed))
    return folds


def _account(ranked: list[Contender], folds: list[Fold]) -> Search:
    classes = folds[0].validation.n_classes > 0
    metric = "Brier score" if classes else "RMSE"
    trials = [
        Trial(
            options=replace(contender.options, n_estimators=contender.best.n_rounds or None),
            rounds_run=contender.checkpoints[-1].n_rounds if contender.checkpoints else 0,
            loss=contender.best.loss ** (1 if classes else 0.5) if contender.checkpoints else None,
            outcome=str(contender.outcome),
        )
        for contender in ranked
    ]
    winner = trials[0]
    reason = (
        f"{winner.options.algorithm} at depth {winner.options.max_depth} had the lowest {metric} "
        f"on the validation rows: {winner.loss:.4g} after {winner.options.n_estimators} rounds"
    )
    if len(trials) > 1 and trials[1].loss is not None:
        reason += f", against {trials[1].loss:.4g} for the next best"
    n_rows = sum(len(fold.validation) for fold in folds)
    validation = f"{len(folds)} of {_N_FOLDS} stratified folds, {n_rows:,} rows in all"
    return Search(validation, metric, trials, f"{reason}.")


def _choose_simplest(data: Data, table: Table, options: Options) -> Choice:
    """With nothing to validate on: the shallowest trees that fit the rows best."""
    tried = [settle(candidate, data, table) for candidate in plain_candidates(options, data)]
    if len(tried) == 1:
        return Choice(tried[0])
    trials = []
    for candidate in tried:
        booster, loss = Booster(table, candidate), None
        booster.advance(candidate.n_estimators or 1)
        if booster.n_rounds:
            loss = float(Predictor(booster.model()).staged_losses(data)[-1])
        outcome = "ran every round" if booster.stop_reason is None else "boosting ended by itself"
        trials.append(Trial(candidate, booster.n_rounds, loss, outcome))
        if loss == 0:
            break
    trials.sort(key=lambda trial: math.inf if trial.loss is None else trial.loss)
    reason = (
        "There are too few rows to validate on, and depth "
        f"{trials[0].options.max_depth} is the least that fits them best."
    )
    return Choice(trials[0].options, search=Search("none", "training error", trials, reason))
