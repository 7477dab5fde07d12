"""Whether serving stays steady: latency beside a large job, memory over time, and a warm start.

These have a bound and no peer, so the bound stands in the peer's column.
"""

import http.client
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

from benchmarks.harness import Result, report, synthetic
from benchmarks.servers import Server, load, stumpwise_server
from benchmarks.serving import JSON, N_FEATURES, TRAIN, json_rows, labelled_csv, train_model

_N_ROWS = _N_REQUESTS = 1_000_000
_INTERVAL = 0.005
_ONE_ROW = json_rows(synthetic(2, N_FEATURES)[0][:1].tolist())


def run() -> list[Result]:
    return [latency_beside_a_job(), memory_over_requests(), warm_start()]


def latency_beside_a_job() -> Result:
    """One-row requests on a fixed schedule, so that a stall counts for all those it holds up."""
    with (
        stumpwise_server() as server,
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn")) as uploader,
    ):
        train_model(server)
        file = Path(folder, "rows.csv")
        uploader.submit(_write_rows, file).result()
        url, key = server.client.base_url, server.client.headers["authorization"]
        connection = http.client.HTTPConnection(url.host, url.port)
        _predict(connection, key)
        job = uploader.submit(_upload_and_train, str(url), key, file)
        latencies, due = [], time.perf_counter()
        while not job.done():
            time.sleep(max(0, due - time.perf_counter()))
            _predict(connection, key)
            latencies.append(time.perf_counter() - due)
            due += _INTERVAL
        connection.close()
        job.result()
        note = (
            f"{len(latencies):,} requests, {1 / _INTERVAL:.0f} a second; "
            f"median {np.median(latencies) * 1e3:.1f} ms, slowest {max(latencies) * 1e3:.0f} ms; "
            f"a file of {file.stat().st_size / 1e6:.0f} MB"
        )
    work = "One-row p99 while a million rows upload and train"
    return Result(work, float(np.quantile(latencies, 0.99)), "bound", 0.010, 1, note)


def memory_over_requests() -> Result:
    with stumpwise_server() as server:
        train_model(server)
        first = load(server, "/predict", _ONE_ROW, JSON, seconds=2)
        before, answered, last = _megabytes(server), 0, first
        while answered < _N_REQUESTS:
            last = load(server, "/predict", _ONE_ROW, JSON, seconds=2)
            answered += last.requests
        note = f"resident memory {before:.1f} MB, then {_megabytes(server):.1f} MB"
    work = f"One row, after {answered:,} requests"
    return Result(work, last.seconds_each, "at first", first.seconds_each, None, note)


def warm_start() -> Result:
    times = []
    for _ in range(3):
        started = time.perf_counter()
        with stumpwise_server() as server:
            server.client.get("/ready").raise_for_status()
            times.append(time.perf_counter() - started)
    return Result("From `stumpwise serve` to ready, warm", min(times), "bound", 3.0, 1)


def _predict(connection: http.client.HTTPConnection, key: str) -> None:
    connection.request("POST", "/predict", _ONE_ROW, {"Authorization": key})
    answer = connection.getresponse()
    text = answer.read()
    if answer.status != 200:
        raise RuntimeError(text.decode())


def _write_rows(file: Path) -> None:
    file.write_bytes(labelled_csv(_N_ROWS))


def _upload_and_train(url: str, key: str, file: Path) -> None:
    with file.open("rb") as rows:
        answer = httpx.post(
            url + TRAIN,
            files={"file": rows},
            headers={"Authorization": key},
            timeout=None,
            trust_env=False,
        )
    if answer.status_code != 201:
        raise RuntimeError(answer.text)


def _megabytes(server: Server) -> float:
    return float(server.process.memory_info().rss / 1e6)


if __name__ == "__main__":
    report(run())
