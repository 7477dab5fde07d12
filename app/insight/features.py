"""Which columns a model relies on, and what each one does to its score."""

import numpy as np

from stumpwise.app.insight.wording import value_of
from stumpwise.app.payloads.explanations import (
    Effect,
    EffectCurve,
    Effects,
    Importance,
    Importances,
)
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.app.tables.names import find_column
from stumpwise.core.arrays import Floats
from stumpwise.core.explain import effects
from stumpwise.core.explain.importance import feature_importance
from stumpwise.core.model import LEAF

# A curve with more steps is read at this many of them, and is then not exact.
MAX_STEPS_OF_STUMPS = 1000
MAX_STEPS = 100
MAX_VALUES = 200_000  # once an answer holds this many, the remaining features are left out


def importances(*, loaded: LoadedModel) -> Importances:
    schema, split_on = loaded.schema, loaded.model.forest.feature
    column_of = np.array([feature.column for feature in schema.features])
    shares = np.bincount(column_of, feature_importance(loaded.model))
    n_splits = np.bincount(column_of[split_on[split_on != LEAF]], minlength=len(shares))
    features = [
        Importance(feature=schema.columns[i].name, importance=shares[i], n_splits=int(n_splits[i]))
        for i in np.argsort(-shares, kind="stable")
    ]
    return Importances(model=loaded.name, version=loaded.version, features=features)


def feature_effects(*, loaded: LoadedModel, column: str | None, limit: int) -> Effects:
    """The effects of one column's features, or else of the `limit` most important."""
    schema, model = loaded.schema, loaded.model
    importance = feature_importance(model)
    wanted = np.argsort(-importance, kind="stable").tolist()
    if column is not None:
        names = [each.name for each in schema.columns]
        position = names.index(column if column in names else find_column(column, names, "feature"))
        wanted = [i for i in wanted if schema.features[i].column == position]
    found: list[Effect] = []
    for feature in wanted[:limit]:
        if sum(len(curve.values) for each in found for curve in each.curves) < MAX_VALUES:
            found.append(_effect(loaded, feature, importance[feature]))
    if model.n_classes:
        unit = "log-odds" if model.n_classes == 2 else "class score"
    else:
        unit = schema.target
    return Effects(model=loaded.name, version=loaded.version, unit=unit, features=found)


def _effect(loaded: LoadedModel, position: int, importance: float) -> Effect:
    schema, model = loaded.schema, loaded.model
    feature = schema.features[position]
    exact = model.combine != "median" and model.most_nodes <= 3
    cuts, categories = None, None
    if feature.categories is None:
        every = effects.thresholds(model, position)
        points, cuts = _steps(every, MAX_STEPS_OF_STUMPS if exact else MAX_STEPS)
        exact = exact and len(cuts) == len(every)
    else:
        points = np.arange(len(feature.categories), dtype=np.float64)
        categories = [value_of(schema, feature, code) for code in points]
    found = effects.effect(model, position, points)
    labels = [None] if schema.classes is None else schema.classes[-model.n_scores :]
    return Effect(
        feature=feature.name,
        column=schema.columns[feature.column].name,
        importance=importance,
        thresholds=None if cuts is None else cuts.tolist(),
        threshold_labels=None if cuts is None else [feature.show(cut) for cut in cuts.tolist()],
        categories=categories,  # type: ignore[arg-type]  # a code is never missing
        curves=[
            EffectCurve(label=label, values=values.tolist(), missing=missing)
            for label, values, missing in zip(labels, found.values.T, found.missing, strict=True)
        ],
        exact=exact,
    )


def _steps(thresholds: Floats, most: int) -> tuple[Floats, Floats]:
    """Up to `most` of the thresholds, and a point in the middle of each step around them."""
    kept = np.linspace(0, len(thresholds) - 1, min(most, len(thresholds))).round().astype(int)
    middles = (np.append(0, kept[:-1] + 1)[: len(kept)] + kept) // 2
    return np.append(thresholds[middles], np.finfo(np.float64).max), thresholds[kept]
