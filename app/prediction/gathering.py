"""Scores the few rows of many requests in one call, without making any of them wait for more."""

import asyncio

import numpy as np

from stumpwise.core.arrays import Floats, Matrix
from stumpwise.core.scoring.predictor import Predictor

# Up to here, calling a predictor costs more than its work on the rows.
MAX_ROWS = 8


class Gatherer:
    """Gathers the requests of one turn of the event loop. No row's result depends on another's."""

    def __init__(self) -> None:
        self._waiting: dict[Predictor, list[tuple[Matrix, asyncio.Future[Floats]]]] = {}
        self._loop: asyncio.AbstractEventLoop | None = None

    def outputs(self, predictor: Predictor, X: Matrix) -> asyncio.Future[Floats]:
        """The future of `predictor.outputs(X)`, in C order."""
        loop = self._loop = self._loop or asyncio.get_running_loop()
        if predictor not in self._waiting:
            self._waiting[predictor] = []
            loop.call_soon(self._score, predictor)
        future = loop.create_future()
        self._waiting[predictor].append((X, future))
        return future

    def _score(self, predictor: Predictor) -> None:
        waiting = [each for each in self._waiting.pop(predictor) if not each[1].cancelled()]
        try:
            together = np.concatenate([X for X, _ in waiting], dtype=np.float64)
            outputs, start = np.ascontiguousarray(predictor.outputs(together)), 0
        except Exception as error:
            for _, future in waiting:
                future.set_exception(error)
            return
        for X, future in waiting:
            future.set_result(outputs[start : start + len(X)])
            start += len(X)
