"""Defaults on real tables: only the target and the task are given.

    python -m benchmarks.accuracy FOLDER [NAME ...]

FOLDER holds NAME.csv.gz files and a datasets.json that lists each one's name, target and task.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, tree
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline

from benchmarks.harness import OURS, Result, in_turns, report, timed
from stumpwise.app.tables.options import ColumnChoices
from stumpwise.app.tables.preparing import prepare
from stumpwise.app.tables.reading.files import read_table
from stumpwise.core.data import Data
from stumpwise.core.fitting import fit
from stumpwise.core.metrics import ClassMetrics, Metrics
from stumpwise.core.options import Options
from stumpwise.core.scoring.predictor import Predictor, measure
from stumpwise.core.threads import available_threads
from stumpwise.core.training import train, warm_up

_N_FOLDS = 5
_TREE_SIZES = [7, 31, 127]
# LightGBM's defaults diverge on this set's rarest classes, which would flatter every ratio.
_LEFT_OUT_OF_MEANS = {"shuttle"}
_PEERS = ["LightGBM", "one tree", "random forest", "scikit-learn AdaBoost"]


@dataclass
class Scores:
    """One model's mean error (or RMSE) and log loss over the folds."""

    folds: list[Metrics] = field(default_factory=list)

    @property
    def error(self) -> float:
        return float(
            np.mean([1 - m.accuracy if isinstance(m, ClassMetrics) else m.rmse for m in self.folds])
        )

    @property
    def log_loss(self) -> float:
        return float(np.mean([m.log_loss for m in self.folds if isinstance(m, ClassMetrics)]))


def data_sets(folder: Path, names: Sequence[str] = ()) -> Iterator[tuple[str, Data]]:
    for entry in json.loads((folder / "datasets.json").read_text()):
        if not names or entry["name"] in names:
            table = read_table((folder / f"{entry['name']}.csv.gz").read_bytes())
            yield (
                entry["name"],
                prepare(table, ColumnChoices(target=entry["target"]), entry["task"]).data,
            )


def run(folder: Path, names: Sequence[str] = ()) -> Iterator[Result]:
    """All of training (search, twin, model and metrics) against LightGBM's search and refit.

    Then each one's chosen model scores the table's rows.
    """
    warm_up()
    times = np.array([_times(data) for _, data in data_sets(folder, names)])
    for work, peer, (ours, theirs) in (
        ("Train with defaults", "LightGBM, 5-fold search", times[:, :2].T),
        ("Score each with its model", "LightGBM", times[:, 2:].T),
    ):
        note = f"faster on {np.count_nonzero(ours < theirs)} of them"
        summed = f"{work}, summed over {len(times)} real tables"
        yield Result(summed, ours.sum(), peer, theirs.sum(), 2, note)


def print_accuracy(folder: Path, names: Sequence[str] = ()) -> None:
    print(f"| Table | Stumpwise | {' | '.join(_PEERS)} | Error ratio | Log loss ratio |")
    print("|---|" + "--:|" * (len(_PEERS) + 3))
    ratios: dict[str, list[float]] = {"Classification error": [], "Log loss": [], "RMSE": []}
    for name, data in data_sets(folder, names):
        scores = _cross_validate(data)
        ours, light = scores["Stumpwise"], scores["LightGBM"]
        found = {"RMSE": ours.error / light.error}
        if data.n_classes:
            found = {
                "Classification error": found["RMSE"],
                "Log loss": ours.log_loss / light.log_loss,
            }
        for key, ratio in found.items():
            ratios[key] += [ratio] * (name not in _LEFT_OUT_OF_MEANS)
        errors = [
            f"{s.error:.2%}" if data.n_classes else f"{s.error:,.5g}" for s in scores.values()
        ]
        cells = [name, *errors, *(f"{ratio:.2f}" for ratio in found.values()), ""]
        print(f"| {' | '.join(cells[: len(_PEERS) + 4])} |", flush=True)
    for key, values in ratios.items():
        if values:
            mean = np.exp(np.mean(np.log(values)))
            print(f"\n{key}: {mean:.3f}× LightGBM's (geometric mean); worst {max(values):.2f}×")


def _cross_validate(data: Data) -> dict[str, Scores]:
    scores = {name: Scores() for name in ["Stumpwise", *_PEERS]}
    for train_rows, test_rows in _folds(data).split(data.X, data.y):
        rest, test = data.take(train_rows), data.take(test_rows)
        scores["Stumpwise"].folds.append(Predictor(fit(rest, Options()).model).measure(test))
        for name, model in zip(_PEERS, _peers(data), strict=True):
            model.fit(rest.X, rest.y, **(_categories(data) if name == "LightGBM" else {}))
            outputs = model.predict_proba(test.X) if data.n_classes else model.predict(test.X)
            scores[name].folds.append(measure(test, outputs))
    return scores


def _times(data: Data) -> tuple[float, float, float, float]:
    search = GridSearchCV(_peers(data)[0], {"num_leaves": _TREE_SIZES}, cv=_folds(data))
    seconds, training = timed(lambda: train(data, Options()), at_most=1)
    peer_seconds = timed(lambda: search.fit(data.X, data.y, **_categories(data)), at_most=1)[0]
    ours = partial(Predictor(training.fit.model).outputs, data.X, available_threads())
    theirs = partial(search.best_estimator_.booster_.predict, data.X)
    scoring = in_turns({OURS: ours, "LightGBM": theirs}, budget=0.1)
    return seconds, peer_seconds, scoring[OURS], scoring["LightGBM"]


def _folds(data: Data) -> Any:
    return (StratifiedKFold if data.n_classes else KFold)(_N_FOLDS, shuffle=True, random_state=0)


def _categories(data: Data) -> dict[str, list[int]]:
    return {"categorical_feature": np.flatnonzero(data.categorical).tolist()}


def _peers(data: Data) -> list[Any]:
    kind, threads = "Classifier" if data.n_classes else "Regressor", available_threads()
    return [
        (LGBMClassifier if data.n_classes else LGBMRegressor)(n_jobs=threads, verbose=-1),
        getattr(tree, f"DecisionTree{kind}")(random_state=0),
        getattr(ensemble, f"RandomForest{kind}")(random_state=0, n_jobs=threads),
        make_pipeline(SimpleImputer(), getattr(ensemble, f"AdaBoost{kind}")(random_state=0)),
    ]


if __name__ == "__main__":
    print_accuracy(Path(sys.argv[1]), sys.argv[2:])
    print()
    report(run(Path(sys.argv[1]), sys.argv[2:]))
