"""What a training run is allowed, and whom it reports to."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stumpwise.core.arrays import Floats
from stumpwise.core.data import Data, Subset
from stumpwise.core.model import Model
from stumpwise.core.results import Curve, OnProgress, Progress, Stage
from stumpwise.core.scoring.predictor import Predictor
from stumpwise.core.threads import available_threads

LIVE_ROWS = 1000
_LIVE_POINTS = 200


@dataclass(frozen=True)
class Supervisor:
    n_threads: int
    deadline: float
    on_progress: OnProgress | None

    @classmethod
    def start(
        cls, n_threads: int | None, max_seconds: float | None, on_progress: OnProgress | None
    ) -> Self:
        deadline = time.monotonic() + (max_seconds or math.inf)
        return cls(n_threads or available_threads(), deadline, on_progress)

    def with_share(self, share: float) -> Self:
        """For a step that may take this share of the time that is left."""
        now = time.monotonic()
        return replace(self, deadline=now + share * (self.deadline - now))

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self.deadline

    def report(
        self, stage: Stage, done: int, total: int, curve: Callable[[], Curve | None]
    ) -> None:
        if self.on_progress is not None:
            self.on_progress(Progress(stage, done, total, curve))


def learning_curve(predictor: Predictor, data: Data, n_threads: int = 1) -> Floats:
    """Accuracy, or RMSE, after each round."""
    losses = predictor.staged_losses(data, n_threads)
    return np.clip(1 - losses, 0, 1) if data.n_classes else np.sqrt(losses)


def live_curve(model: Model, train: Data | Subset, test: Data | None) -> Curve:
    predictor = Predictor(model)
    shown = np.unique(np.linspace(0, model.n_rounds - 1, _LIVE_POINTS).astype(int))

    def points(data: Data | Subset) -> list[float]:
        return [float(score) for score in learning_curve(predictor, data.sample(LIVE_ROWS))[shown]]

    return Curve((shown + 1).tolist(), points(train), None if test is None else points(test))
