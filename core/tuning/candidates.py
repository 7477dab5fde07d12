"""The settings that the search tries: a few for each variant, from cautious to deep.

Noisy tables want shallow trees and small steps. Clean tables with many classes want deep trees,
made unlike each other by random features, cuts and samples.
"""

from dataclasses import replace
from typing import Any

from stumpwise.core.data import Data, Subset
from stumpwise.core.options import Algorithm, Options
from stumpwise.core.tuning.settling import fill

# Variants with a tree for each class are tried unasked only up to this many classes.
_MOST_CLASSES_FOR_LOGIT = 50
# A full-depth tree is held to about this many leaves, which bounds the model's size.
_MOST_LEAVES = 8000
_FULL_DEPTH = 24
_MANY_ROUNDS = 128
# Up to here a table is more likely an exercise than a sample.
_BY_HAND_ROWS = 14


def candidates(options: Options, data: Data | Subset) -> list[Options]:
    """What `options` gives is kept in every candidate."""
    allowed = [a for a in options.algorithms(data.task) if not options.conflict(a, data.task)]
    shapes = _shapes(data)
    if "logit" in allowed and "samme" in allowed and data.n_classes <= _MOST_CLASSES_FOR_LOGIT:
        tried = [("logit", shape) for shape in shapes["logit"]] + [("samme", shapes["samme"][-1])]
    else:
        tried = [(allowed[0], shape) for shape in shapes[allowed[0]]]
    if options.n_estimators is not None and allowed[0] != "textbook":
        # So few rounds may be asked for that small steps get nowhere.
        tried.append((tried[0][0], {"max_depth": 3}))
    if options.n_estimators and options.n_estimators > _MANY_ROUNDS and allowed[0] != "textbook":
        # Or so many that all but the smallest overfit.
        algorithm, shape = tried[1]
        rate = shape["learning_rate"] * _MANY_ROUNDS / (2 * options.n_estimators)
        tried.append((algorithm, {**shape, "learning_rate": float(f"{rate:.2g}")}))
    found: list[Options] = []
    for algorithm, shape in tried:
        candidate = fill(options, algorithm=algorithm, **shape)
        # One perfect tree is a worse model than many, where the next would be different.
        if candidate.splitter == "random" or (candidate.max_features or 1.0) != 1.0:
            candidate = fill(candidate, stop_when_perfect=False)
        if candidate not in found:
            found.append(candidate)
    return found


def plain_candidates(options: Options, data: Data) -> list[Options]:
    """For a table too small to validate on: the plain algorithm, from the simplest tree up.

    One that is no exercise gets many random trees, which are the safest guess.
    """
    unspecified = options == Options(random_state=options.random_state)
    if unspecified and len({row.tobytes() for row in data.X}) > _BY_HAND_ROWS:
        random = fill(options, splitter="random", sampling="reweight", stop_when_perfect=False)
        shape = {"max_depth": _FULL_DEPTH, "learning_rate": 0.1, "n_estimators": 100}
        if data.n_classes:
            return [fill(random, algorithm="samme", max_features=0.5, **shape)]
        return [fill(random, algorithm="r2", aggregate="mean", **shape)]
    algorithm = next(a for a in options.algorithms(data.task) if not options.conflict(a, data.task))
    by_hand = algorithm == "textbook"
    depths = (3,) if not data.n_classes else (1,) if by_hand or options.draws else (1, 2, 3, 6)
    n_rounds = len(options.draws) + by_hand if options.draws else 10 if by_hand else 50
    options = fill(options, algorithm=algorithm, n_estimators=n_rounds)
    return [options] if options.max_depth else [replace(options, max_depth=d) for d in depths]


def _shapes(data: Data | Subset) -> dict[Algorithm, list[dict[str, Any]]]:
    n_rows, n_features = len(data), data.n_features

    def shape(depth: int, rate: float, leaf: int, share: float, **more: Any) -> dict[str, Any]:
        # `leaf` is meant for some hundreds of rows or more.
        rows = max(1, min(leaf, leaf * n_rows // 400))
        if depth > 10:
            rows = max(rows, round(n_rows / _MOST_LEAVES))
        return {
            "max_depth": depth,
            "learning_rate": rate,
            "min_samples_leaf": rows,
            "min_category_rows": rows if depth <= 10 else 1,
            # At least two features to choose between.
            "max_features": share if share * n_features >= 2 else min(1.0, 2 / n_features),
            **more,
        }

    by_confidence = [
        shape(2, 0.2, 10, 1.0),
        shape(6, 0.1, 10, 0.35),
        shape(6, 0.15, 5, 0.5, splitter="random"),
    ]
    for_quantities = [
        shape(_FULL_DEPTH, 1.0, 1, 0.5, aggregate="mean"),
        shape(_FULL_DEPTH, 0.1, 3, 0.4, aggregate="mean"),
        shape(_FULL_DEPTH, 1.0, 1, 0.7, aggregate="mean", splitter="random"),
        shape(_FULL_DEPTH, 1.0, 1, 0.7, aggregate="median"),
        shape(4, 0.3, 5, 1.0, aggregate="median"),
        shape(4, 0.01, 40, 0.7, aggregate="mean"),
    ]
    return {
        "samme": [
            {"max_depth": 1},
            shape(5, 0.5, 1, 0.35),
            shape(_FULL_DEPTH, 0.3, 1, 0.3, splitter="random", sampling="resample"),
        ],
        "real": [*by_confidence[:2], shape(14, 0.3, 2, 0.3, splitter="random")],
        "gentle": by_confidence,
        "logit": by_confidence,
        "r2": for_quantities,
        "rt": [{**each, "sampling": "resample"} for each in for_quantities],
        "textbook": [{"max_depth": 1 if data.n_classes else 3}],
    }
