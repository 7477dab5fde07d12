"""Contributions to each prediction, by the user's own columns."""

from dataclasses import replace

import numpy as np

from stumpwise.app.errors import TooLargeError
from stumpwise.app.payloads.explanations import Explanation
from stumpwise.app.tables.schema import Schema
from stumpwise.core.arrays import Matrix
from stumpwise.core.explain.attribution import Attribution, attribute
from stumpwise.core.scoring.predictor import Predictor

MAX_CONTRIBUTIONS = 5_000_000  # rows × features, which bounds the answer
MAX_VISITS = 10_000_000_000  # rows × nodes, which bounds the time


def explain(*, schema: Schema, predictor: Predictor, X: Matrix) -> list[Explanation]:
    found = attribute_to_columns(schema=schema, predictor=predictor, X=X)
    names = [column.name for column in schema.columns]
    return [
        {"base": base, "contributions": dict(zip(names, row.tolist(), strict=True)), "score": score}
        for base, row, score in zip(
            found.base.tolist(), found.contributions, found.score.tolist(), strict=True
        )
    ]


def attribute_to_columns(*, schema: Schema, predictor: Predictor, X: Matrix) -> Attribution:
    """One contribution for each of `schema.columns`: a date's is the sum of its parts'."""
    model = predictor.model
    n_nodes = len(model.forest.feature) // model.trees_per_round
    most_rows = max(1, min(MAX_CONTRIBUTIONS // model.n_features, MAX_VISITS // n_nodes))
    if len(X) > most_rows:
        raise TooLargeError(
            f"This model explains up to {most_rows:,} rows in one request, and this one has "
            f"{len(X):,}. Send them in batches."
        )
    found = attribute(model, X, predictor.scores(X))
    if len(schema.columns) == model.n_features:
        return found
    _, firsts = np.unique([feature.column for feature in schema.features], return_index=True)
    return replace(found, contributions=np.add.reduceat(found.contributions, firsts, axis=1))
