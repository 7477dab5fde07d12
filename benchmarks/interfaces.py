"""The estimators, model files, the client and the command line, each beside its natural peer."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import xgboost

import stumpwise
from benchmarks.harness import OURS, Result, against_fastest, best_time, in_turns, report, synthetic
from benchmarks.servers import Server, stumpwise_server
from benchmarks.serving import (
    DEPTH,
    N_FEATURES,
    NAMES,
    ROUNDS,
    labelled_csv,
    peer_server,
    train_model,
)
from stumpwise.core.threads import available_threads
from stumpwise.sklearn import AdaBoostClassifier

_STUMPWISE = str(Path(sys.executable).with_name("stumpwise"))
_TRAINING_SCRIPT = f"""
import lightgbm, pandas
frame = pandas.read_csv("rows.csv")
options = dict(objective="binary", max_depth={DEPTH}, num_leaves={2**DEPTH}, verbose=-1)
rows = lightgbm.Dataset(frame.drop(columns="y"), frame["y"])
lightgbm.train(options, rows, {ROUNDS}).save_model("peer.txt")
"""
_PREDICTING_SCRIPT = """
import lightgbm, pandas
p = lightgbm.Booster(model_file="peer.txt").predict(pandas.read_csv("rows.csv").drop(columns="y"))
pandas.DataFrame({"prediction": (p > 0.5) + 0, "p0": 1 - p, "p1": p}).to_csv("out.csv", index=False)
"""


def run() -> list[Result]:
    return [*estimators(), *model_files(), *over_http()]


def estimators() -> Iterator[Result]:
    for work, n_rows, depth, shape in (
        ("100,000 × 28, stumps", 100_000, 1, np.asarray),
        ("2,000 × 28, depth 3", 2_000, 3, np.asarray),
        ("a frame of 100,000 × 28 with categories and gaps, depth 3", 100_000, 3, _mixed_frame),
    ):
        numbers, y = synthetic(n_rows + 10_000, N_FEATURES)
        X, X_test = shape(numbers)[:n_rows], shape(numbers)[n_rows:]
        models = _classifiers(depth, ROUNDS)
        times = _times({name: partial(m.fit, X, y[:n_rows]) for name, m in models.items()})
        scores = (f"{name} {m.score(X_test, y[n_rows:]):.3f}" for name, m in models.items())
        yield _compared(f"Estimator `fit`, {work}", times, f"accuracy: {', '.join(scores)}")
        for count, rows in (("one row", X_test[:1]), ("10,000 rows", X_test)):
            times = _times({name: partial(m.predict_proba, rows) for name, m in models.items()})
            yield _compared(f"Its `predict_proba`, {count}", times)


def model_files() -> Iterator[Result]:
    """From a file to a first prediction, which is when a model is ready."""
    X, y = synthetic(30_000, N_FEATURES)
    for depth, rounds in ((3, ROUNDS), (12, 100)):
        ours, light, extreme = _classifiers(depth, rounds).values()
        ours.fit(X, y)
        # Leaves as small as ours, so that the models are of much the same size.
        light.set_params(min_child_samples=1).fit(X, y)
        extreme.set_params(min_child_weight=0, reg_lambda=0, learning_rate=0.1).fit(X, y)
        with TemporaryDirectory() as folder:
            paths = [f"{folder}/model.{ending}" for ending in ("stumpwise", "txt", "ubj")]
            ours.model_.save(paths[0])
            light.booster_.save_model(paths[1])
            extreme.save_model(paths[2])
            times = _times(_loaders(paths, X[:1]))
        n_nodes = {
            OURS: len(ours.model_.bundle.model.forest.feature),
            "LightGBM": len(light.booster_.trees_to_dataframe()),
            "XGBoost": sum(tree.count("\n") for tree in extreme.get_booster().get_dump()),
        }
        note = "nodes: " + ", ".join(f"{name} {count:,}" for name, count in n_nodes.items())
        yield _compared(f"Load {rounds} trees of depth {depth} and predict a row", times, note)


def over_http() -> Iterator[Result]:
    with stumpwise_server() as server:
        url = str(server.client.base_url)
        key = server.client.headers["Authorization"].removeprefix("Bearer ")
        train_model(server)
        with stumpwise.Client(url, key) as client, peer_server() as peer:
            yield from _client(client, peer)
        yield from _history(server)
        yield from _commands({"STUMPWISE_URL": url, "STUMPWISE_API_KEY": key})


def _client(client: stumpwise.Client, peer: Server) -> Iterator[Result]:
    X, _ = synthetic(20_000, N_FEATURES, seed=1)

    def ask_peer(rows: Any) -> object:
        return peer.client.post("/lists", json={"rows": np.asarray(rows).tolist()}).json()

    for work, rows, target in (
        ("one row", X[:1].tolist(), None),
        ("a matrix of 20,000 rows", X, 2.0),
        ("a frame of 20,000 rows", pd.DataFrame(X, columns=NAMES), 2.0),
    ):
        ours, theirs = partial(client.predict, "m", rows), partial(ask_peer, rows)
        times = _times({OURS: ours, "httpx + FastAPI + LightGBM": theirs})
        yield against_fastest(f"`Client.predict`, {work}", times, target)


def _history(server: Server) -> Iterator[Result]:
    """No peer has these pages, so they stand beside the lightest request that there is."""

    def get(path: str) -> Callable[[], object]:
        return lambda: server.client.get(path).raise_for_status()

    for work, path in (
        (f"A page of {ROUNDS} rounds", f"/models/m/rounds?limit={ROUNDS}"),
        ("One round in full", f"/models/m/rounds/{ROUNDS}"),
    ):
        yield against_fastest(work, _times({OURS: get(path), "`/health`": get("/health")}), None)


def _commands(variables: dict[str, str]) -> Iterator[Result]:
    with TemporaryDirectory() as folder:

        def time_of(*command: str) -> float:
            environment = {**os.environ, **variables}
            start = partial(subprocess.check_output, command, cwd=folder, env=environment)
            return best_time(start, budget=4, at_most=3)

        Path(folder, "rows.csv").write_bytes(labelled_csv(100_000))
        options = f"--algorithm samme --max-depth {DEPTH} --n-estimators {ROUNDS} --test-fraction 0"
        for command, script in (
            (f"train rows.csv --target y --name c {options}", _TRAINING_SCRIPT),
            ("predict c rows.csv -o out.csv", _PREDICTING_SCRIPT),
        ):
            work = f"`stumpwise {command.split()[0]}`, a CSV of 100,000 × 28"
            ours, theirs = (
                time_of(_STUMPWISE, *command.split()),
                time_of(sys.executable, "-c", script),
            )
            yield Result(work, ours, "a pandas + LightGBM script", theirs, 2.0)
        ours, theirs = (
            time_of(_STUMPWISE, "--help"),
            time_of(sys.executable, "-m", "uvicorn", "--help"),
        )
        yield Result("`stumpwise --help`", ours, "`uvicorn --help`", theirs, None)


def _classifiers(depth: int, rounds: int) -> dict[str, Any]:
    shared: dict[str, Any] = {
        "n_estimators": rounds,
        "max_depth": depth,
        "n_jobs": available_threads(),
    }
    return {
        OURS: AdaBoostClassifier(algorithm="samme", **shared),
        "LightGBM": lightgbm.LGBMClassifier(num_leaves=2**depth, verbose=-1, **shared),
        "XGBoost": xgboost.XGBClassifier(tree_method="hist", enable_categorical=True, **shared),
    }


def _loaders(paths: list[str], row: Any) -> dict[str, Callable[[], object]]:
    return {
        OURS: lambda: stumpwise.load(paths[0]).predict(row),
        "LightGBM": lambda: lightgbm.Booster(model_file=paths[1]).predict(row),
        "XGBoost": lambda: xgboost.Booster(model_file=paths[2]).inplace_predict(row),
    }


def _mixed_frame(X: Any) -> Any:
    frame = pd.DataFrame(X, columns=NAMES).mask(np.random.default_rng(0).random(X.shape) < 0.05)
    labels = [f"c{number}" for number in range(12)]
    return frame.assign(
        **{name: pd.qcut(frame[name], 12, labels).cat.as_unordered() for name in NAMES[:7]}
    )


def _times(works: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    return in_turns(works, budget=0.6)


def _compared(work: str, times: dict[str, float], note: str = "") -> Result:
    return against_fastest(work, times, 2.0, note)


if __name__ == "__main__":
    report(run())
