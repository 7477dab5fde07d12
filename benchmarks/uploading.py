"""POST /train from the first byte to the model: a large CSV file, and ten rows."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import lightgbm
import pandas as pd
import polars as pl

from benchmarks.harness import Result, best_time, report, synthetic
from benchmarks.servers import stumpwise_server
from stumpwise.core.threads import available_threads

_ROWS = 375_000  # with 28 features and six decimals, 100 MB
_ROUNDS = 200
_RUNS = 3
_TEN_ROWS = {"name": "ten", "X": [[x] for x in range(10)], "y": [1, 1, 1, 0, 0, 0, 1, 1, 1, 0]}


def run() -> list[Result]:
    with TemporaryDirectory() as folder, stumpwise_server() as server:
        path = Path(folder) / "table.csv"
        X, y = synthetic(_ROWS)
        pl.DataFrame(X).with_columns(y=y).write_csv(path, float_precision=6)
        small = _ten_rows(server.client)
        return [*(_large_file(server.client, path, depth) for depth in (1, 3)), small]


def _large_file(client: httpx.Client, path: Path, depth: int) -> Result:
    options = {"algorithm": "samme", "max_depth": depth, "n_estimators": _ROUNDS}
    query = httpx.QueryParams(target="y", test_fraction=0, wait=600).merge(
        {name: str(value) for name, value in options.items()}
    )
    models, boosters = [], []

    def upload() -> None:
        answer = client.post("/train", params=query, content=_blocks(path))
        models.append(answer.raise_for_status().json()["model"])

    def in_process() -> None:
        frame = pd.read_csv(path)
        target = frame.pop("y")
        settings = {"objective": "binary", "max_depth": depth, "num_leaves": 2**depth}
        settings |= {"num_threads": available_threads(), "verbose": -1}
        boosters.append(lightgbm.train(settings, lightgbm.Dataset(frame, target), _ROUNDS))

    seconds = best_time(upload, budget=60, at_most=_RUNS)
    peer_seconds = best_time(in_process, budget=60, at_most=_RUNS)
    frame = pd.read_csv(path)
    target = frame.pop("y")
    accuracy = models[0]["metrics"]["train"]["accuracy"]
    peer_accuracy = ((boosters[0].predict(frame) > 0.5) == target).mean()
    return Result(
        f"`POST /train`, a {path.stat().st_size / 1e6:.0f} MB CSV, depth {depth}",
        seconds,
        "pandas + LightGBM in process",
        peer_seconds,
        2,
        f"training accuracy {accuracy:.3f}, peer {peer_accuracy:.3f}",
    )


def _ten_rows(client: httpx.Client) -> Result:
    """With the defaults, and as a further version, which waits for other processes' leases."""
    times = []
    for _ in range(21):
        start = time.perf_counter()
        client.post("/train", json=_TEN_ROWS).raise_for_status()
        times.append(time.perf_counter() - start)
    note = f"median of 20; slowest {max(times[1:]) * 1000:.0f} ms"
    return Result("`POST /train`, ten rows, warm", median(times[1:]), "bound", 0.2, 1, note)


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(2**20):
            yield block


if __name__ == "__main__":
    report(run())
