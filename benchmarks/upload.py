"""A 100 MB CSV file from upload to model, against pandas and LightGBM in process."""

import os
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import lightgbm
import pandas as pd
import polars as pl

from benchmarks.harness import Result, report, synthetic
from benchmarks.servers import stumpwise_server

N_ROWS = 375_000
N_TEST_ROWS = 20_000
ROUNDS = 200
REPEATS = 5


def run() -> list[Result]:
    X, y = synthetic(N_ROWS + N_TEST_ROWS)
    frame = pl.DataFrame(X).with_columns(y=pl.Series(y))
    with TemporaryDirectory() as folder, stumpwise_server() as server:
        train, test = Path(folder, "train.csv"), Path(folder, "test.csv")
        frame.head(N_ROWS).write_csv(train, float_precision=6)
        frame.tail(N_TEST_ROWS).write_csv(test, float_precision=6)
        _upload(server.client, test, depth=1, twin=False)  # waits for the worker to start
        return [result for depth in (1, 3) for result in _race(server.client, train, test, depth)]


def _race(client: httpx.Client, train: Path, test: Path, depth: int) -> list[Result]:
    contenders = {
        "peer": partial(_peer, train, depth),
        "one fit": partial(_upload, client, train, depth, twin=False),
        "with the held-out twin": partial(_upload, client, train, depth, twin=True),
    }
    seconds = dict.fromkeys(contenders, float("inf"))
    models = {}
    for _ in range(REPEATS):
        for name, work in contenders.items():
            start = time.perf_counter()
            models[name] = work()
            seconds[name] = min(seconds[name], time.perf_counter() - start)
    rows = pd.read_csv(test)
    peer_accuracy = ((models.pop("peer").predict(rows.drop(columns="y")) > 0.5) == rows.y).mean()
    megabytes = train.stat().st_size / 1e6
    return [
        Result(
            f"`POST /train`, {megabytes:.0f} MB of CSV, depth {depth}, {name}",
            seconds[name],
            "pandas + LightGBM",
            seconds["peer"],
            2,
            f"accuracy {_accuracy(client, ref, test):.3f} against {peer_accuracy:.3f}",
        )
        for name, ref in models.items()
    ]


def _upload(client: httpx.Client, path: Path, depth: int, *, twin: bool) -> str:
    options = {"target": "y", "algorithm": "samme", "max_depth": depth, "n_estimators": ROUNDS}
    options |= {"wait": 300} if twin else {"wait": 300, "test_fraction": 0}
    with path.open("rb") as file:
        answer = client.post("/train", params={k: str(v) for k, v in options.items()}, content=file)
    return str(answer.raise_for_status().json()["model"]["name"])


def _accuracy(client: httpx.Client, ref: str, test: Path) -> float:
    answer = client.post(f"/models/{ref}/evaluate", content=test.read_bytes())
    return float(answer.raise_for_status().json()["metrics"]["accuracy"])


def _peer(path: Path, depth: int) -> lightgbm.Booster:
    rows = pd.read_csv(path)
    labels = rows.pop("y")
    parameters = {
        "objective": "binary",
        "max_depth": depth,
        "num_leaves": 2**depth,
        "num_threads": os.process_cpu_count(),
        "verbose": -1,
    }
    return lightgbm.train(parameters, lightgbm.Dataset(rows, labels), ROUNDS)


if __name__ == "__main__":
    report(run())
