"""A version's history, a row for each round."""

import math
from typing import Any

import numpy as np
import sqlalchemy as sa

from stumpwise.app.exchange.model_file import ModelBundle
from stumpwise.app.payloads.models import Round, Split
from stumpwise.app.payloads.pages import Page
from stumpwise.app.registry.refs import parse_ref, resolve
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.paging import Paging, read_page
from stumpwise.app.storage.tables import models, rounds
from stumpwise.app.tables.schema import Schema
from stumpwise.core.model import LEAF, NUMERIC, Forest


def list_rounds(database: Database, ref: str, paging: Paging) -> Page[Round]:
    with database.read() as connection:
        model_id = resolve(connection, parse_ref(ref), models.c.id).id
        query = sa.select(rounds).where(rounds.c.model_id == model_id)
        rows, cursor = read_page(connection, query, rounds.c.round, paging, descending=False)
    return Page(items=[Round(**row._asdict()) for row in rows], next=cursor)


def describe_rounds(bundle: ModelBundle) -> list[dict[str, Any]]:
    return [describe_round(bundle, number) for number in range(1, bundle.model.n_rounds + 1)]


def describe_round(bundle: ModelBundle, number: int) -> dict[str, Any]:
    """The fields of a `Round`."""
    model, history, index = bundle.model, bundle.history, number - 1
    root = int(model.forest.tree_start[index * model.trees_per_round])
    n_nodes = int(model.forest.tree_start[number * model.trees_per_round]) - root
    splits = model.forest.feature[root] != LEAF
    test_curve = () if history.test_curve is None else history.test_curve
    return {
        "round": number,
        "error": float(history.errors[index]),
        "alpha": float(history.alphas[index]),
        "split": describe_split(bundle.schema, model.forest, root).model_dump() if splits else None,
        "n_leaves": (n_nodes + model.trees_per_round) // 2,
        "train_score": float(history.train_curve[index]),
        "test_score": float(test_curve[index]) if index < len(test_curve) else None,
        "seconds": float(history.seconds[index]),
    }


def describe_split(schema: Schema, forest: Forest, node: int) -> Split:
    feature = schema.features[forest.feature[node]]
    threshold, categories = None, None
    if forest.category_set[node] != NUMERIC:
        words = forest.category_sets[forest.category_set[node]]
        goes_left = np.unpackbits(words.view(np.uint8), bitorder="little").tolist()
        named = zip(feature.categories or (), goes_left, strict=False)
        categories = [category for category, left in named if left]
    elif math.isfinite(forest.threshold[node]):
        threshold = float(forest.threshold[node])
    return Split(
        feature=feature.name,
        threshold=threshold,
        categories=categories,
        missing="left" if forest.missing_left[node] else "right",
    )
