"""Codes and numbers, put back into the user's own terms."""

import math
from collections.abc import Sequence

from stumpwise.app.payloads.metrics import Label
from stumpwise.app.payloads.models import Split
from stumpwise.app.payloads.trees import Node, Tree
from stumpwise.app.tables.cells import as_text
from stumpwise.app.tables.names import counted
from stumpwise.app.tables.schema import Feature, Schema
from stumpwise.core.arrays import Matrix

_MAX_LISTED = 8


def label_of(schema: Schema, y: float) -> Label:
    """A class from its code, or the quantity as it is."""
    return float(y) if schema.classes is None else schema.classes[int(y)]


def value_of(schema: Schema, feature: Feature, value: float) -> Label | None:
    if math.isnan(value):
        return None
    if schema.columns[feature.column].type == "boolean":
        return bool(value)
    is_text = feature.categories is not None or feature.part in ("date", "hour")
    return feature.show(value) if is_text else float(value)


def values_of(schema: Schema, X: Matrix) -> list[list[Label | None]]:
    return [
        [value_of(schema, feature, x) for feature, x in zip(schema.features, row, strict=True)]
        for row in X.tolist()
    ]


def condition(
    feature: Feature, split: Split, side: str, among: Sequence[str] | None = None
) -> tuple[str, Sequence[str] | None]:
    """What holds on one side of a split, and which of the categories `among` go that way."""
    name = feature.name
    if feature.categories is None:
        if split.threshold is None:
            return f"{name} is {'' if split.missing == side else 'not '}missing", None
        return f"{name} {'≤' if side == 'left' else '>'} {feature.show(split.threshold)}", None
    among = feature.categories if among is None else among
    if split.categories is None:
        going = [] if split.missing == side else list(among)
    else:
        on_left = set(map(as_text, split.categories))
        going = [category for category in among if (category in on_left) == (side == "left")]
    others = sorted(set(among) - set(going), key=among.index)
    if not going or (not others and split.missing != side):
        return f"{name} is {'not ' if going else ''}missing", going
    if len(going) > 3 and 0 < len(others) < len(going):
        return f"{name} is not {_either(others)}", going
    return f"{name} is {_either(going)}", going


def _either(categories: Sequence[str]) -> str:
    shown = list(categories[:_MAX_LISTED])
    if len(categories) > _MAX_LISTED:
        shown[-1] = f"{len(categories) - _MAX_LISTED + 1} others"
    return f"{', '.join(shown[:-1])} or {shown[-1]}" if len(shown) > 1 else shown[0]


def number(value: float) -> str:
    """Enough digits to check a step by hand."""
    n_whole = len(f"{abs(value):.0f}")
    digits = max(4, n_whole + 2) if n_whole < 5 else n_whole if n_whole < 13 else 6
    return f"{value + 0.0:,.{digits}g}".replace("-", "−")


def leaf_words(tree: Tree, leaf: Node) -> tuple[str, str]:
    """What a leaf says, and how strongly, where leaves differ in that."""
    value = leaf.value or 0.0
    if tree.leaves_hold == "quantities":
        return number(value), ""
    value = round(value, 10) + 0.0  # an even leaf is 0 but for rounding
    score = ("+" if value > 0 else "") + number(value)
    if leaf.vote is None:
        return score, ""
    return as_text(leaf.vote), score if tree.leaves_hold == "scores" else ""


def tree_title(tree: Tree) -> tuple[str, str]:
    heading = f"Round {tree.round:,}"
    if tree.for_class is not None:
        heading += f": {shortened(as_text(tree.for_class), 40)} against the rest"
    leaves = "1 leaf" if tree.n_leaves == 1 else f"{tree.n_leaves:,} leaves"
    summary = f"α = {number(tree.alpha)} · {leaves} · depth {tree.depth}"
    below = f" · node {tree.root.id}, with {counted(tree.root.n_rows, 'row')}"
    return heading, summary + (below if tree.root.id else "")


def printable(text: str) -> str:
    """Line ends and control characters spelt out, so that a name stays on its line."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def shortened(text: str, length: int) -> str:
    text = printable(text[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"
