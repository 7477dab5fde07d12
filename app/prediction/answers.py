"""A prediction, written as JSON or as a file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from stumpwise.app.prediction.predict import Prediction
from stumpwise.app.tables.scored import Format, write_scored
from stumpwise.app.tables.table import Table

# orjson holds the GIL, so a long list is written this many values at a time.
_PIECE = 30_000


def as_json(
    prediction: Prediction,
    *,
    name: str,
    version: int,
    table: Table | None = None,
    id_columns: Sequence[str] = (),
) -> bytes:
    """The `Predictions` payload, written without a detour through Python floats."""
    answer = {"model": name, "version": version, "predictions": long_list(prediction.labels())}
    if prediction.probabilities is not None:
        answer["classes"] = prediction.schema.classes
        answer["probabilities"] = long_list(prediction.probabilities)
    if prediction.explanations is not None:
        answer["explanations"] = long_list(prediction.explanations, len(prediction.schema.columns))
    if table is not None and id_columns:
        found = [table.find(column, "id column") for column in id_columns]
        answer["ids"] = {column: long_list(table[column].to_list()) for column in found}
    if prediction.warnings:
        answer["warnings"] = prediction.warnings
    return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)


def as_file(
    prediction: Prediction, form: Format, *, table: Table | None, id_columns: Sequence[str]
) -> bytes:
    extra = {}
    if explanations := prediction.explanations:
        extra["base"] = np.array([each["base"] for each in explanations])
        for feature in explanations[0]["contributions"]:
            contributions = [each["contributions"][feature] for each in explanations]
            extra[f"contribution_{feature}"] = np.array(contributions)
        extra["score"] = np.array([each["score"] for each in explanations])
    return write_scored(
        form,
        prediction.schema,
        prediction.predicted,
        prediction.probabilities,
        table=table,
        id_columns=id_columns,
        extra=extra,
    )


def long_list(items: list[Any] | NDArray[Any], width: int = 1) -> Any:
    """A C-ordered array, or items of `width` values, as orjson writes them without a long pause."""
    n_values = len(items) * width if isinstance(items, list) else items.size
    if n_values <= _PIECE:
        return items
    step = max(1, _PIECE * len(items) // n_values)
    pieces = (
        orjson.dumps(items[start : start + step], option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
        for start in range(0, len(items), step)
    )
    return orjson.Fragment(b"[%b]" % b",".join(pieces))
