import asyncio

import numpy as np
import pytest

from stumpwise.app.prediction.gathering import Gatherer
from stumpwise.core.errors import DataError
from stumpwise.core.scoring.predictor import Predictor
from tests.app.exchange.forests import SHAPES, random_model, random_rows

COLUMNS = [0, 0, 5]


@pytest.mark.parametrize("depth", [2, 6])
def test_each_request_gets_exactly_what_it_would_alone(depth):
    predictors = [Predictor(random_model(shape, COLUMNS, seed=0, depth=depth)) for shape in SHAPES]
    batches = np.split(random_rows(COLUMNS, seed=0, n_rows=300), np.cumsum([1, 3, 1, 8] * 20))
    requests = [(predictor, X) for X in batches for predictor in predictors]

    async def ask_at_once():
        gatherer = Gatherer()
        gatherer.outputs(*requests[0]).cancel()  # its client has gone
        return await asyncio.gather(*(gatherer.outputs(*request) for request in requests))

    for (predictor, X), outputs in zip(requests, asyncio.run(ask_at_once()), strict=True):
        np.testing.assert_array_equal(outputs, predictor.outputs(X))


def test_a_failure_reaches_those_who_wait():
    async def ask():
        await Gatherer().outputs(Predictor(random_model("mean", COLUMNS, seed=0)), np.zeros((1, 9)))

    with pytest.raises(DataError):
        asyncio.run(ask())
