"""The peer of `serving`: FastAPI and LightGBM, in the fastest of the usual ways to write it.

Its routes are `async`, which is much faster than `def`; its answers have a model, which spares
FastAPI's slow encoder; records do not pass through pandas. It has no key, metrics or access log.
"""

import io
import os

import lightgbm
import numpy as np
import pandas as pd
from fastapi import FastAPI, Request, Response
from numpy.typing import NDArray
from pydantic import BaseModel


class Lists(BaseModel):
    rows: list[list[float]]


class Records(BaseModel):
    rows: list[dict[str, float]]


class Answer(BaseModel):
    predictions: list[int]
    probabilities: list[list[float]]


def create_app() -> FastAPI:
    app = FastAPI()
    booster = lightgbm.Booster(model_file=os.environ["PEER_MODEL"])
    names = booster.feature_name()

    def probabilities(X: NDArray[np.float64]) -> NDArray[np.float64]:
        positive = booster.predict(X, num_threads=1)
        return np.column_stack([1 - positive, positive])

    def answer(rows: list[list[float]]) -> Answer:
        shares = probabilities(np.array(rows))
        return Answer(predictions=shares.argmax(axis=1).tolist(), probabilities=shares.tolist())

    @app.post("/lists")
    async def lists(body: Lists) -> Answer:
        return answer(body.rows)

    @app.post("/records")
    async def records(body: Records) -> Answer:
        return answer([[record[name] for name in names] for record in body.rows])

    @app.post("/csv")
    async def csv(request: Request) -> Response:
        shares = probabilities(pd.read_csv(io.BytesIO(await request.body()))[names].to_numpy())
        scored = pd.DataFrame(shares).assign(prediction=shares.argmax(axis=1))
        return Response(scored.to_csv(index=False), media_type="text/csv")

    @app.get("/health")
    async def health() -> None:
        pass

    return app
