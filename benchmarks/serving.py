"""Predictions over HTTP, against FastAPI and LightGBM on a model of the same size.

Each server has one process and 16 connections from wrk. Stumpwise has a key and its metrics on.
"""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import lightgbm
import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmarks.harness import Result, report, synthetic
from benchmarks.servers import Server, load, running, stumpwise_server
from stumpwise.core.threads import available_threads

ROUNDS, DEPTH, N_FEATURES, N_TRAINING_ROWS = 200, 3, 28, 20_000
TRAIN = f"/train?target=y&algorithm=samme&n_estimators={ROUNDS}&max_depth={DEPTH}&wait=600"
JSON = {"Content-Type": "application/json"}
NAMES = [f"x{position}" for position in range(N_FEATURES)]

_SECONDS, _REPEATS = 1, 3
_PEER = "FastAPI + LightGBM"


@dataclass(frozen=True)
class Call:
    path: str
    body: bytes
    headers: Mapping[str, str]


def run() -> list[Result]:
    X, _ = synthetic(1000, N_FEATURES, seed=1)
    results = []
    with stumpwise_server() as ours, peer_server() as peer:
        train_model(ours)
        for work, n_rows, our_call, peer_call, target in _cases(X):
            # In turns, so that a slow spell of the machine falls on both.
            turns = [(_time(ours, our_call), _time(peer, peer_call)) for _ in range(_REPEATS)]
            seconds, peer_seconds = np.min(turns, axis=0).tolist()
            note = f"{n_rows / seconds:,.0f} rows a second, against {n_rows / peer_seconds:,.0f}"
            results.append(Result(work, seconds, _PEER, peer_seconds, target, note))
        one_worker = min(_time(ours, _lists(X)) for _ in range(_REPEATS))
    return [*results, _scaling(_lists(X), one_worker)]


def train_model(server: Server) -> None:
    """Train the model `m`."""
    body = labelled_csv(N_TRAINING_ROWS)
    answer = server.client.post(f"{TRAIN}&name=m", content=body)
    if answer.status_code != 201 or answer.json()["model"]["n_rounds"] != ROUNDS:
        raise RuntimeError(f"The model is not as large as its peer's: {answer.text[:500]}")


def labelled_csv(n_rows: int) -> bytes:
    X, y = synthetic(n_rows, N_FEATURES)
    return pl.DataFrame(X, NAMES).with_columns(y=pl.Series(y)).write_csv().encode()


def json_rows(rows: object) -> bytes:
    return json.dumps({"model": "m", "rows": rows}).encode()


def _cases(X: NDArray[np.float32]) -> Iterator[tuple[str, int, Call, Call, float | None]]:
    for count, rows, target in (("one row", X[:1], 2.5), ("1,000 rows", X, 4.0)):
        for form, ours in (("lists", _lists(rows)), ("records", _records(rows))):
            theirs = Call(f"/{form}", ours.body, JSON)
            yield f"`POST /predict`, {count}, JSON {form}", len(rows), ours, theirs, target
    text = pl.DataFrame(X, NAMES).write_csv().encode()
    csv = {"Content-Type": "text/csv", "Accept": "text/csv"}
    ours, theirs = Call("/predict?model=m", text, csv), Call("/csv", text, csv)
    yield "`POST /predict`, 1,000 rows, CSV in and out", len(X), ours, theirs, None
    theirs = Call("/lists", _lists(X).body, JSON)
    yield "V2 binary tensor, 1,000 rows (the peer takes JSON)", len(X), _tensor(X), theirs, 20.0


def _lists(X: NDArray[np.float32]) -> Call:
    return Call("/predict", json_rows(X.tolist()), JSON)


def _records(X: NDArray[np.float32]) -> Call:
    records = [dict(zip(NAMES, row, strict=True)) for row in X.tolist()]
    return Call("/predict", json_rows(records), JSON)


def _tensor(X: NDArray[np.float32]) -> Call:
    """As tritonclient sends it by default."""
    size = {"binary_data_size": X.nbytes}
    tensor = {"name": "rows", "shape": X.shape, "datatype": "FP32", "parameters": size}
    head = json.dumps({"inputs": [tensor], "parameters": {"binary_data_output": True}}).encode()
    headers = {"Inference-Header-Content-Length": str(len(head))}
    return Call("/v2/models/m/infer", head + X.tobytes(), headers)


def _time(server: Server, call: Call) -> float:
    return load(server, call.path, call.body, call.headers, seconds=_SECONDS).seconds_each


def _scaling(call: Call, one_worker: float) -> Result:
    workers = max(2, available_threads() - 1)
    with stumpwise_server("--workers", str(workers)) as server:
        train_model(server)
        seconds = min(_time(server, call) for _ in range(_REPEATS))
    work = f"`POST /predict`, 1,000 rows, `--workers {workers}`"
    note = f"wrk shares the {available_threads()} processors"
    return Result(work, seconds, "one worker", one_worker, None, note)


@contextmanager
def peer_server() -> Iterator[Server]:
    X, y = synthetic(N_TRAINING_ROWS, N_FEATURES)
    options = {"objective": "binary", "max_depth": DEPTH, "num_leaves": 2**DEPTH, "verbose": -1}
    booster = lightgbm.train(options, lightgbm.Dataset(X, y, feature_name=NAMES), ROUNDS)
    with TemporaryDirectory() as folder:
        model = Path(folder, "model.txt")
        booster.save_model(model)
        command = [sys.executable, "-m", "uvicorn", "benchmarks.serving_peer:create_app"]
        command += ["--factory", "--no-access-log", "--log-level=warning"]
        with running(command, {"PEER_MODEL": str(model)}, {}) as server:
            yield server


if __name__ == "__main__":
    report(run())
