"""One candidate, fitted on every fold and measured on the rows that each fold left out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import Floats
from stumpwise.core.boosting.booster import Booster
from stumpwise.core.boosting.setup import Table
from stumpwise.core.data import Data
from stumpwise.core.model import Model
from stumpwise.core.options import Options
from stumpwise.core.scoring.predictor import Predictor
from stumpwise.core.tuning.calibration import calibrate

# A later checkpoint this close to the best is preferred: more trees vary less.
_AS_GOOD = 1.002


@dataclass(frozen=True)
class Fold:
    train: Table
    shown: Data  # some of the training rows, for the live curve
    validation: Data  # always with weights


class Checkpoint(NamedTuple):
    n_rounds: int
    loss: float  # the Brier score of the calibrated probabilities, or the mean squared error
    sharpness: float | None


class Contender:
    def __init__(self, options: Options, folds: list[Fold], n_threads: int) -> None:
        self.options, self._folds = options, folds
        self._boosters = [Booster(fold.train, options, n_threads) for fold in folds]
        self._scores: list[dict[int, Floats]] = [{} for _ in folds]
        self.checkpoints: list[Checkpoint] = []
        self.model: Model | None = None  # of the first fold, as last measured
        self.outcome: str | None = None  # why it left the race

    def advance(self, fold: int, marks: list[int], keep_going: Callable[[], bool]) -> None:
        """Boost one fold to the last of `marks`, and score its validation rows at each."""
        booster = self._boosters[fold]
        booster.advance(marks[-1], keep_going)
        if not booster.n_rounds:
            return
        whole = Predictor(booster.model())
        if fold == 0:
            self.model = whole.model
        for mark in marks:
            if mark <= booster.n_rounds or booster.stop_reason:
                predictor = whole.first(min(mark, booster.n_rounds))
                scores = predictor.scores(self._folds[fold].validation.X)
                # In units of the whole vote, which is what carries over to another fit.
                total = predictor.model.round_weight.sum() if predictor.model.n_classes else 1
                self._scores[fold][mark] = scores / total

    def measure(self, marks: list[int]) -> None:
        """Add a checkpoint for each of `marks` that every fold has reached."""
        rows = [fold.validation for fold in self._folds]
        y = np.concatenate([data.y for data in rows], dtype=np.float64)
        weight = np.concatenate([data.weight for data in rows if data.weight is not None])
        for mark in marks:
            if not all(mark in scores for scores in self._scores):
                break
            scores, sharpness = np.vstack([scores.pop(mark) for scores in self._scores]), None
            if rows[0].n_classes:
                codes = y.astype(np.int32)
                sharpness, errors = calibrate(scores, codes, weight)
                errors[np.arange(len(y)), codes] -= 1
            else:
                errors = scores - y[:, None]
            loss = float(np.average((errors**2).sum(axis=1), weights=weight))
            self.checkpoints.append(Checkpoint(mark, loss, sharpness))

    def retire(self, outcome: str) -> None:
        self.outcome, self._boosters = outcome, []

    @property
    def ended(self) -> bool:
        return all(booster.stop_reason for booster in self._boosters)

    @property
    def best(self) -> Checkpoint:
        if not self.checkpoints:
            return Checkpoint(0, math.inf, None)
        if self.options.n_estimators is not None:
            return self.checkpoints[-1]
        least = min(checkpoint.loss for checkpoint in self.checkpoints)
        return next(c for c in reversed(self.checkpoints) if c.loss <= least * _AS_GOOD)

    @property
    def recent_gain(self) -> float:
        """How far the loss has fallen since half as many rounds."""
        last = self.checkpoints[-1]
        earlier = [c.loss for c in self.checkpoints if 2 * c.n_rounds <= last.n_rounds]
        return earlier[-1] - last.loss if earlier else math.inf
