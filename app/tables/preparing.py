"""From a table to the labelled rows that the core trains or measures on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stumpwise.app.tables import cells
from stumpwise.app.tables.columns import Source, checked, read_numbers
from stumpwise.app.tables.encoding import Encoder, side_by_side, with_markers_of
from stumpwise.app.tables.inference import INDEX, Typed, infer, is_index, spaced
from stumpwise.app.tables.inference import Ignored as Ignored
from stumpwise.app.tables.names import cell_error, counted, find_column, listed, match_names, quoted
from stumpwise.app.tables.options import ColumnChoices, Limits
from stumpwise.app.tables.schema import Column, Schema
from stumpwise.app.tables.suspicions import (
    SAMPLED_ROWS,
    ends_in_total,
    leak_warnings,
    marker_warnings,
    sentinel_warning,
)
from stumpwise.app.tables.table import Table
from stumpwise.app.tables.target import read_target
from stumpwise.core.arrays import Floats, Ints, Matrix
from stumpwise.core.data import Data
from stumpwise.core.errors import DataError, OptionError
from stumpwise.core.options import Task

_MOST_WARNINGS = 50


@dataclass(frozen=True)
class Labelled:
    data: Data
    rows: Ints  # the position in the table of each row of `data`
    warnings: list[str]


@dataclass(frozen=True)
class Prepared(Labelled):
    schema: Schema
    ignored: list[Ignored]


def check_choices(names: Sequence[str], choices: ColumnChoices) -> ColumnChoices:
    """The same choices by the table's own names, with `features` listing every input in order."""
    known = set(names)

    def find(name: str, role: str) -> str:
        return name if name in known else find_column(name, names, role)

    target = find(choices.target, "target")
    weight = None if choices.weight is None else find(choices.weight, "`weight` column")
    ignore = {find(name, "`ignore` column") for name in choices.ignore}
    categorical = {find(name, "`categorical` column") for name in choices.categorical}
    if weight == target:
        raise OptionError(f"{quoted(target)} cannot be both the target and the weight.")
    if target in ignore:
        raise OptionError(
            f"The target {quoted(target)} cannot be ignored. Take it out of `ignore`."
        )
    if choices.features is None:
        offered = known - {target, weight} - ignore
    else:
        offered = {find(name, "`features` column") for name in choices.features} - ignore
        if target in offered:
            raise OptionError(
                f"The target {quoted(target)} cannot be a feature too. Take it out of `features`."
            )
    if not offered:
        raise DataError(f"There is no column to learn from besides the target {quoted(target)}.")
    return ColumnChoices(
        target=target,
        features=[name for name in names if name in offered],
        ignore=[name for name in names if name in ignore],
        categorical=[name for name in names if name in categorical],
        weight=weight,
    )


def prepare(
    table: Table,
    choices: ColumnChoices,
    task: Task | None = None,
    limits: Limits = Limits(),
    *,
    sample_only: bool = False,
) -> Prepared:
    """Choose the task and each column's type, and encode the rows that can be learnt from.

    With `sample_only` every row is checked and listed in `rows`, but `data` holds only some.
    """
    by_name = choices.features is not None
    try:
        choices = check_choices(table.names, choices)
    except DataError as error:
        # How the file was read may be why a column is not there.
        raise DataError(" ".join([str(error), *table.warnings[:3]])) from None
    inputs, categorical = list(choices.features or ()), set(choices.categorical)
    if task is None and choices.target in categorical:
        task = "classification"
    weights, rows = _weighted_rows(table, choices.weight)
    target = read_target(Source.of(table, choices.target, rows), task, limits)
    y, rows, warnings = _usable_targets(target.values, rows, choices.target, target.task)
    warnings += marker_warnings(choices.target, target.classes or ())

    kept = spaced(len(y), SAMPLED_ROWS) if sample_only else slice(None)
    columns: list[Column] = []
    features: list[Floats] = []
    ignored = [Ignored(name, "It is named in `ignore`.") for name in choices.ignore]
    for name in inputs:
        source = Source.of(table, name, rows)
        if is_index(table, name) and not by_name and name not in categorical:
            ignored.append(Ignored(name, INDEX))
        elif isinstance(
            found := infer(source, categorical=name in categorical, wanted=by_name), Typed
        ):
            columns.append(found.column)
            features += [feature[kept] for feature in found.features]
            warnings += found.warnings
        else:
            ignored.append(found)
    if not columns:
        reasons = " ".join(f"{quoted(each.name)}: {each.reason}" for each in ignored[:5])
        raise DataError(f"No column is left to learn from. {reasons}")

    schema = Schema(
        task=target.task,
        target=choices.target,
        classes=target.classes,
        inputs=inputs,
        columns=columns,
        weight=choices.weight,
        header=list(table.names),
        na_values=list(table.notation.na_values),
        target_decimal=target.decimal,
    )
    y = y[kept]
    X = side_by_side(features, len(y), len(features))
    warnings = [*table.warnings, *warnings, *_suspicions(schema, X, y)]
    data = _data(schema, X, y, None if weights is None else weights[rows[kept]])
    return Prepared(data, rows, _capped(warnings), schema, ignored)


def labelled(schema: Schema, table: Table, target: str | None = None) -> Labelled:
    """New rows to measure a model on. They are weighted if they have its weight column."""
    table = with_markers_of(schema, table)
    name = table.find(target or schema.target, "target")
    weight = match_names([schema.weight], table.names) if schema.weight else {}
    weights, rows = _weighted_rows(table, next(iter(weight.values()), None))
    source = Source.of(table, name, rows)
    if schema.classes is None:
        values = checked(source, read_numbers(source, schema.target_decimal), "a number")
    else:
        values = _class_codes(schema, source)
    y, rows, warnings = _usable_targets(values, rows, name, schema.task)
    if not len(rows):
        raise DataError(f"The target {quoted(name)} has no value in any row.")
    X, unseen = Encoder(schema).table(table, rows)
    data = _data(schema, X, y, None if weights is None else weights[rows])
    return Labelled(data, rows, [*warnings, *unseen])


def _class_codes(schema: Schema, source: Source) -> Floats:
    codes = []
    numbers: list[float] = []
    if source.is_text and not any(isinstance(c, bool | str) for c in schema.classes or ()):
        numbers = source.distinct.gather(read_numbers(source, schema.target_decimal).values)
    for position, (cell, key) in enumerate(zip(source.distinct.cells, source.keys, strict=True)):
        if numbers and not math.isnan(numbers[position]) and abs(numbers[position]) < 2**53:
            cell = numbers[position]
        code = None if key is None else schema.find_class(cell)
        if code is None and key is not None and not cells.is_marker(key):
            raise source.error(
                int(np.argmax(source.distinct.index == position)),
                f"is not one of the model's classes, {listed(schema.classes or ())}. "
                "Correct it, or name it in na_values to leave such rows out.",
            )
        codes.append(code)
    return source.distinct.spread(codes)


def _weighted_rows(table: Table, name: str | None) -> tuple[Floats | None, Ints]:
    """Every row's weight, and the rows whose weight is not 0."""
    if name is None:
        return None, np.arange(len(table))
    source = Source.of(table, name)
    weights = checked(source, read_numbers(source), "a number")
    if (invalid := ~(weights >= 0)).any():
        row = int(invalid.argmax())
        problem = "missing" if np.isnan(weights[row]) else f"negative ({weights[row]:g})"
        raise cell_error(row, name, f"the weight is {problem}. Give every row 0 or more.")
    if not weights.any():
        raise DataError(f"Every weight in {quoted(name)} is 0, which leaves no rows.")
    return weights, np.flatnonzero(weights)


def _usable_targets(
    y: Floats, rows: Ints, target: str, task: Task
) -> tuple[Floats, Ints, list[str]]:
    y, rows, warnings = _without_gaps(y, rows, target)
    if task == "classification" or not ends_in_total(y):
        return y, rows, warnings
    warning = f"Left out row {rows[-1] + 1}, whose {quoted(target)} is the total of all the others."
    return y[:-1], rows[:-1], [*warnings, warning]


def _without_gaps(y: Floats, rows: Ints, target: str) -> tuple[Floats, Ints, list[str]]:
    gaps = np.isnan(y)
    if not gaps.any():
        return y, rows, []
    warning = (
        f"Left out {counted(int(gaps.sum()), 'row')} with no value for the target "
        f"{quoted(target)}, starting at row {rows[gaps.argmax()] + 1}."
    )
    return y[~gaps], rows[~gaps], [warning]


def _data(schema: Schema, X: Matrix, y: Floats, weights: Floats | None) -> Data:
    labels = np.array(y) if schema.classes is None else y.astype(np.int32)
    return Data(X, labels, len(schema.classes or ()), schema.categorical, weights)


def _suspicions(schema: Schema, X: Floats, y: Floats) -> list[str]:
    sample = spaced(len(y), SAMPLED_ROWS)
    X, y = X[sample], y[sample]
    numbers = [(schema.target, y)] if schema.classes is None else []
    numbers += [
        (feature.name, X[:, position])
        for position, feature in enumerate(schema.features)
        if schema.columns[feature.column].type == "numeric"
    ]
    sentinels = [warning for name, x in numbers if (warning := sentinel_warning(name, x))]
    return [*leak_warnings(schema, X, y), *sentinels]


def _capped(warnings: list[str]) -> list[str]:
    more = len(warnings) - _MOST_WARNINGS
    return [*warnings[:_MOST_WARNINGS], f"{more:,} more are not shown."] if more > 1 else warnings
