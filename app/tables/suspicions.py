"""Rows and columns that can be read but are probably not what they seem."""

from collections.abc import Sequence

import numpy as np

from stumpwise.app.tables.names import quoted
from stumpwise.app.tables.schema import Label, Schema
from stumpwise.core.arrays import Floats

SAMPLED_ROWS = 2_000
# In fewer rows, a perfect fit or an odd value is no surprise.
_ENOUGH_ROWS = 50
_MOST_SUMMED_FEATURES = 60
_LEAST_SUMMED_ROWS = 8
_TOTAL_LEAD = 2.5  # more than in a series that doubles
_TOTAL_ROUNDING = 5e-4


def sentinel_warning(name: str, sample: Floats) -> str | None:
    """Point out a frequent value far outside the range of the others, such as -200 or 999."""
    values = np.sort(sample[~np.isnan(sample)])
    if len(values) < _ENOUGH_ROWS:
        return None
    for odd, step in ((values[0], 1), (values[-1], -1)):
        others = values[values != odd][::step]
        count = len(values) - len(others)
        # Zero is the commonest honest value that stands apart.
        if odd == 0 or count < max(3, len(values) // 200) or len(np.unique(others)) < 5:
            continue
        nearest, typical = float(others[0]), float(others[len(others) * 3 // 4])
        gap, spread = abs(nearest - float(odd)), abs(typical - nearest)
        lone_negative = odd < 0 <= nearest and odd == np.floor(odd)
        far = gap > 3 * spread and gap > abs(float(others[-1]) - nearest)
        if far or (lone_negative and (gap > 20 or gap > spread / 10) and odd < -1):
            return (
                f"{quoted(name)} is {odd:.12g} in about {count / len(values):.0%} of rows, far "
                f"from its other values. If that means missing, say na_values={odd:.12g}."
            )
    return None


def ends_in_total(y: Floats) -> bool:
    """Whether the last value is the sum of the others, and too far from them to be chance."""
    if len(y) < _LEAST_SUMMED_ROWS or abs(y[-1]) / _TOTAL_LEAD <= np.abs(y[:-1]).max():
        return False
    return bool(abs((y[:-1] / y[-1]).sum() - 1) < _TOTAL_ROUNDING)


def marker_warnings(target: str, classes: Sequence[Label]) -> list[str]:
    return [
        f"{quoted(label)} counts as a class of {quoted(target)}. "
        f"If it means missing, name it in na_values."
        for label in classes
        if isinstance(label, str) and label.lower() in ("na", "n/a", "nan", "null", "?")
    ]


def leak_warnings(schema: Schema, X: Floats, y: Floats) -> list[str]:
    """Point out features that give the target away, alone or as terms of a sum."""
    if len(y) < _ENOUGH_ROWS or (y == y[0]).all():
        return []
    classes = schema.classes is not None
    y = y if classes else y / np.abs(y).max()
    culprits = [
        feature.column
        for feature, x in zip(schema.features, np.ascontiguousarray(X.T), strict=True)
        if _predicts(x, y, classes=classes, ordered=feature.categories is None)
    ]
    advice = "If that will not be known when you predict, leave it out with `ignore`."
    if culprits:
        names = [quoted(schema.columns[column].name) for column in dict.fromkeys(culprits)]
        return [f"{name} alone gives the target away (a possible leak). {advice}" for name in names]
    if not classes and (terms := _terms_of_sum(schema, X, y)):
        together = " and ".join(map(quoted, terms))
        return [f"{together} together give the target away (a possible leak). {advice}"]
    return []


def _predicts(x: Floats, y: Floats, *, classes: bool, ordered: bool) -> bool:
    """Whether each row's target is all but given by that of its neighbour in order of `x`."""
    # Shuffled first, or ties in a table sorted by its target would look like a fit.
    shuffle = np.random.default_rng(0).permutation(len(y))
    order = shuffle[np.argsort(x[shuffle])]
    if not ordered and len(np.unique(x)) > len(x) / 4:
        return False
    ranked = y[order]
    if classes:
        counts = np.bincount(y.astype(np.int64))
        by_chance = len(y) - float(counts @ counts) / len(y)
        unavoidable = np.count_nonzero(counts) - 1
        changes = np.count_nonzero(ranked[1:] != ranked[:-1]) - unavoidable
        return bool(by_chance >= 10 + unavoidable and changes <= 0.02 * by_chance)
    steps = np.diff(ranked) ** 2
    # The largest steps are those across a heavy tail, or from one group to the next.
    steps = np.sort(steps)[: len(steps) - 1 - len(steps) // 500]
    by_chance = float(np.mean(np.sort(np.diff(y[shuffle]) ** 2)[: len(steps)]))
    return bool(steps.mean() < 0.002 * by_chance)


def _terms_of_sum(schema: Schema, X: Floats, y: Floats) -> list[str]:
    usable = np.flatnonzero(~schema.categorical & np.isfinite(X).all(axis=0) & X.any(axis=0))
    if not 2 <= len(usable) <= min(_MOST_SUMMED_FEATURES, len(y) // 4):
        return []
    terms = X[:, usable] / np.abs(X[:, usable]).max(axis=0)
    terms -= terms.mean(axis=0)
    centred = y - y.mean()
    slopes = np.linalg.lstsq(terms.T @ terms, terms.T @ centred)[0]
    if np.std(terms @ slopes - centred) > 1e-4 * centred.std():
        return []
    needed = usable[np.abs(slopes) * terms.std(axis=0) > 1e-3 * centred.std()]
    names = [schema.columns[schema.features[feature].column].name for feature in needed]
    return names if len(names) <= 5 else []
