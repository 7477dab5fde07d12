"""One row's way through every tree, and its prediction as the rounds add up."""

import math
from itertools import pairwise

import numpy as np

from stumpwise.app.insight.trees import Possible, TreeReader
from stumpwise.app.insight.wording import label_of, value_of
from stumpwise.app.payloads.explanations import (
    Paths,
    PathsRequest,
    RoundPaths,
    Stages,
    Step,
    TreePath,
)
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.core.scoring.predictor import probabilities

MAX_STAGES = 2000
MAX_PAGE_STEPS = 10_000  # a page ends with the round that passes this


def follow_row(*, loaded: LoadedModel, request: PathsRequest) -> Paths:
    schema, model = loaded.schema, loaded.model
    X, warnings = loaded.encoder.rows([request.row], request.columns)
    scores = loaded.predictor.staged_scores(X)[0]
    # The last stage is the answer of /predict to the last bit, whatever the order of its sums.
    scores[-1] = loaded.predictor.scores(X)[0]
    shares = probabilities(model, scores) if model.n_classes else None
    answers = scores[:, 0] if shares is None else shares.argmax(axis=1)
    leaves, row = loaded.predictor.leaves(X)[0].tolist(), X[0].tolist()

    items: list[RoundPaths] = []
    start, n_steps = int(request.cursor or 0), 0
    for k in range(start, min(start + request.limit, model.n_rounds)):
        trees = range(k * model.trees_per_round, (k + 1) * model.trees_per_round)
        paths = [_path(loaded, tree, leaves[tree], row) for tree in trees]
        items.append(
            RoundPaths(
                round=k + 1,
                alpha=loaded.history.alphas[k],
                trees=paths,
                prediction=label_of(schema, answers[k]),
                probabilities=None if shares is None else shares[k].tolist(),
            )
        )
        if (n_steps := n_steps + sum(len(path.steps) + 1 for path in paths)) > MAX_PAGE_STEPS:
            break
    stages = np.linspace(0, model.n_rounds - 1, min(model.n_rounds, MAX_STAGES)).round().astype(int)
    return Paths(
        model=loaded.name,
        version=loaded.version,
        prediction=label_of(schema, answers[-1]),
        classes=schema.classes,
        probabilities=None if shares is None else shares[-1].tolist(),
        stages=Stages(
            rounds=(stages + 1).tolist(),
            predictions=[label_of(schema, answer) for answer in answers[stages]],
            probabilities=None if shares is None else shares[stages, answers[-1]].tolist(),
        ),
        items=items,
        next=str(start + len(items)) if start + len(items) < model.n_rounds else None,
        warnings=warnings,
    )


def _path(loaded: LoadedModel, tree: int, leaf: int, row: list[float]) -> TreePath:
    reader, steps = TreeReader(loaded, tree), []
    possible: Possible = {}
    for node, child in pairwise(reader.path_to(leaf - reader.root)):
        feature, x = loaded.schema.features[reader.feature[node]], row[reader.feature[node]]
        holds, possible = reader.follow(node, child, possible)
        steps.append(
            Step(
                node=node,
                feature=feature.name,
                value=value_of(loaded.schema, feature, x),
                condition=f"{feature.name} is missing" if math.isnan(x) else holds,
            )
        )
    vote, value = reader.leaf(leaf - reader.root)
    return TreePath(
        for_class=reader.for_class, steps=steps, leaf=leaf - reader.root, vote=vote, value=value
    )
