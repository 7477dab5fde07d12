"""A schema's encoding as ONNX operators: from the user's columns to the core's features."""

import numpy as np

from stumpwise.app.exchange.onnx.graph import ML, Graph
from stumpwise.app.exchange.onnx.trees import FIRST_CATEGORY, MISSING_CATEGORY
from stumpwise.app.tables import cells, dates
from stumpwise.app.tables.schema import Column, Schema

# After 400 years the calendar repeats, weekdays included.
_CYCLE_DAYS = 146_097
_TRUTH_VALUES = {
    "0": 0,
    "false": 0,
    "False": 0,
    "FALSE": 0,
    "1": 1,
    "true": 1,
    "True": 1,
    "TRUE": 1,
}


def encode_inputs(graph: Graph, schema: Schema) -> str:
    """Declare the graph's inputs, and return the matrix of features made from them.

    There is one matrix, `X`, unless the model reads text: then each column is an input.
    """
    gaps = cells.Gaps(tuple(schema.na_values)).numbers
    used = {column.name: column for column in schema.columns}
    if any(map(_is_text, schema.columns)):
        values = {
            name: graph.input(
                name, object if name not in used or _is_text(used[name]) else float, 1
            )
            for name in schema.inputs
        }
    else:
        matrix = graph.input("X", float, len(schema.inputs))
        positions = {name: position for position, name in enumerate(schema.inputs)}
        if all(column.type == "numeric" for column in schema.columns):
            if list(used) != schema.inputs:
                matrix = graph.apply("Gather", matrix, [positions[name] for name in used], axis=1)
            return _without_markers(graph, matrix, gaps)
        values = {name: graph.apply("Gather", matrix, [positions[name]], axis=1) for name in used}

    features = []
    for column in schema.columns:
        value = values[column.name]
        if column.categories:
            features.append(_category(graph, value, column))
        elif column.parts:
            features += _date_parts(graph, value, column.parts)
        else:
            features.append(_without_markers(graph, value, gaps))
    return graph.apply("Concat", *features, axis=1)


def _is_text(column: Column) -> bool:
    """Categories that are all plain numbers are taken as numbers, so that 1.0 is 1."""
    return any(cells.key_of(cells.to_number(name)) != name for name in column.categories)


def _without_markers(graph: Graph, value: str, markers: list[float]) -> str:
    if not markers:
        return value
    marked = graph.apply(
        "LabelEncoder",
        value,
        domain=ML,
        keys_tensor=np.array(markers),
        values_tensor=np.ones(len(markers), np.int64),
        default_tensor=np.zeros(1, np.int64),
    )
    return graph.apply("Where", graph.cast(marked, bool), np.nan, value)


def _category(graph: Graph, value: str, column: Column) -> str:
    codes = _TRUTH_VALUES if column.type == "boolean" else column.codes().exact
    return graph.apply(
        "LabelEncoder",
        value,
        domain=ML,
        keys_tensor=np.array(list(codes), object).astype(object if _is_text(column) else float),
        values_tensor=FIRST_CATEGORY + np.array(list(codes.values()), float),
        default_tensor=np.array([MISSING_CATEGORY], float),
    )


def _date_parts(graph: Graph, moment: str, parts: list[dates.Part]) -> list[str]:
    """`dates.part_of`, for a number of seconds since 1970 or since midnight."""
    day, cycle = float(dates.DAY), float(_CYCLE_DAYS)
    seconds = graph.apply("Floor", moment)
    days = graph.apply("Div", seconds, day)
    features = []
    for part in parts:
        if part == "date":
            features.append(days)
        elif part == "hour":
            features.append(graph.apply("Div", _remainder(graph, seconds, day), 3600.0))
        else:
            day_of_cycle = _remainder(graph, graph.apply("Floor", days), cycle)
            missing = graph.apply("IsNaN", day_of_cycle)
            position = graph.cast(graph.apply("Where", missing, 0.0, day_of_cycle), np.int64)
            value = graph.cast(graph.apply("Gather", _calendar(part), position), float)
            gap = float(MISSING_CATEGORY) if part == "weekday" else np.nan
            features.append(graph.apply("Where", missing, gap, value))
    return features


def _remainder(graph: Graph, value: str, divisor: float) -> str:
    """Never negative, unlike that of the Mod operator on floats."""
    quotient = graph.apply("Floor", graph.apply("Div", value, divisor))
    return graph.apply("Sub", value, graph.apply("Mul", quotient, divisor))


def _calendar(part: dates.Part) -> np.typing.NDArray[np.uint8]:
    """The part's feature on each day of the cycle."""
    values = dates.part_of(np.arange(_CYCLE_DAYS, dtype=float) * dates.DAY, part)
    return (values + (FIRST_CATEGORY if part == "weekday" else 0)).astype(np.uint8)
