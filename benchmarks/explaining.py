"""Explanations against LightGBM's `pred_contrib`, on the very same trees.

    python -m benchmarks.explaining [FOLDER]

Given the folder that holds breast_cancer.csv.gz and datasets.json, it also measures how well the
hardest rows find flipped labels.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np

from benchmarks.harness import OURS, Result, against_fastest, in_turns, report, synthetic
from stumpwise.app.tables.options import ColumnChoices
from stumpwise.app.tables.preparing import prepare
from stumpwise.app.tables.reading.files import read_table
from stumpwise.core.arrays import Floats
from stumpwise.core.explain.attribution import Attribution, attribute
from stumpwise.core.fitting import fit
from stumpwise.core.model import LEAF, NUMERIC, Forest, Model
from stumpwise.core.options import Options
from stumpwise.core.scoring.predictor import Predictor

# Depth, rounds, and the rows of a batch.
SHAPES = ((1, 200, 1000), (3, 200, 1000), (8, 100, 128), (14, 20, 128))
FLIPPED = 0.05


def run() -> list[Result]:
    return [result for shape in SHAPES for result in _compare(*shape)]


def _compare(depth: int, n_rounds: int, n_rows: int) -> Iterator[Result]:
    X, y = synthetic(20_000)
    parameters = {
        "objective": "binary",
        "max_depth": depth,
        "num_leaves": min(2**depth, 2048),
        "min_data_in_leaf": 3,
        "verbose": -1,
    }
    booster = lightgbm.train(parameters, lightgbm.Dataset(X, y), n_rounds)
    predictor = Predictor(_same_trees(booster, X.shape[1]))
    for rows in (X[:n_rows].astype(np.float64), X[:1].astype(np.float64)):
        ours = partial(_explain, predictor, rows)
        theirs = partial(booster.predict, rows, pred_contrib=True, num_threads=1)
        # LightGBM explains class 1, and Stumpwise the predicted class.
        sign = np.where(predictor.predict(rows) == 1, 1.0, -1.0)[:, None]
        difference = np.abs(sign * ours().contributions - np.asarray(theirs())[:, :-1]).max()
        yield against_fastest(
            f"Explain {len(rows):,} × {X.shape[1]}, {n_rounds} trees of depth {depth}, one thread",
            in_turns({OURS: ours, "LightGBM": theirs}, budget=0.3),
            target=2,
            note=f"largest difference {difference:.0e}",
        )


def _explain(predictor: Predictor, X: Floats) -> Attribution:
    return attribute(predictor.model, X, predictor.scores(X))


def _same_trees(booster: Any, n_features: int) -> Model:
    starts, nodes, lefts = [0], [], []
    for tree in booster.dump_model()["tree_info"]:
        queue = [tree["tree_structure"]]
        for node in queue:
            lefts.append(len(queue))
            queue += [node[side] for side in ("left_child", "right_child") if side in node]
        nodes += queue
        starts.append(len(nodes))
    forest = Forest(
        tree_start=np.array(starts),
        feature=np.array([node.get("split_feature", LEAF) for node in nodes], np.int32),
        threshold=np.array([node.get("threshold", 0.0) for node in nodes]),
        left=np.array(lefts, np.int32),
        missing_left=np.zeros(len(nodes), np.bool_),
        category_set=np.full(len(nodes), NUMERIC, np.int32),
        category_sets=np.zeros((0, 4), np.uint64),
        cover=np.array([n.get("internal_count") or n["leaf_count"] for n in nodes], np.int32),
        gain=np.zeros(len(nodes), np.float32),
        column=np.zeros(len(nodes), np.int32),
        value=np.array([[node.get("leaf_value", 0.0)] for node in nodes]),
    )
    return Model(forest, np.ones(len(starts) - 1), 1, "sum", 2, np.zeros(n_features, np.bool_))


def flipped_among_hardest(folder: Path, name: str = "breast_cancer", n_seeds: int = 20) -> Floats:
    """For each seed, the share of flipped labels among as many hardest rows, by default options."""
    described = json.loads((folder / "datasets.json").read_text())
    target = next(each["target"] for each in described if each["name"] == name)
    table = read_table((folder / f"{name}.csv.gz").read_bytes())
    data = prepare(table, ColumnChoices(target=target), "classification").data
    shares = np.empty(n_seeds)
    for seed in range(n_seeds):
        flipped = np.random.default_rng(seed).permutation(len(data))[: round(FLIPPED * len(data))]
        y = data.y.astype(np.int32)
        y[flipped] = (y[flipped] + 1) % data.n_classes
        hardness = fit(replace(data, y=y), Options()).hardness
        hardest = np.argsort(-hardness, kind="stable")[: len(flipped)]
        shares[seed] = np.isin(hardest, flipped).mean()
    return shares


if __name__ == "__main__":
    report(run())
    if len(sys.argv) > 1:
        found = flipped_among_hardest(Path(sys.argv[1]))
        print(
            f"\nWith {FLIPPED:.0%} of breast_cancer's labels flipped, {found.mean():.1%} of as "
            f"many hardest rows are flipped ones (target 70%; {len(found)} seeds, "
            f"from {found.min():.0%} to {found.max():.0%})."
        )
