"""Tables from values that are already in Python: JSON rows, arrays and spreadsheet cells."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stumpwise.app.errors import TooLargeError
from stumpwise.app.tables.cells import as_text
from stumpwise.app.tables.names import cell_error, counted, quoted
from stumpwise.app.tables.options import Limits, ReadOptions
from stumpwise.app.tables.table import Notation, Table
from stumpwise.core.errors import DataError

Values = Sequence[Any] | NDArray[Any]

_EXACT_IN_A_FLOAT = 2**53
_FREE_CELLS = 5_000_000
_MOST_CELLS_A_VALUE = 100


def check_rows(rows: Sequence[Any], columns: Sequence[str] | None) -> type:
    """Whether `rows` are all dicts or all lists; lists must be as long as any `columns`."""
    if not len(rows):
        raise DataError("There are no rows. Send at least one.")
    kind = dict if isinstance(rows[0], dict) else list
    if set(map(type, rows)) != {kind}:
        for position, row in enumerate(rows):
            if not isinstance(row, dict if kind is dict else list | tuple):
                raise DataError(
                    f"Row {position + 1} is not {'an object' if kind is dict else 'a list'}. Send "
                    'every row as an object, like {"a": 1}, or every row as a list, like [1].'
                )
    if kind is list and columns is not None:
        check_unique(columns)
        _check_widths(rows, len(columns), "`columns` names")
    return kind


def check_unique(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name = Counter(names).most_common(1)[0][0]
        raise DataError(f"Two columns are named {quoted(name)}. Give each its own name.")


def _check_widths(rows: Sequence[Sequence[Any]], width: int, standard: str) -> None:
    if set(map(len, rows)) != {width}:
        wrong = next(position for position, row in enumerate(rows) if len(row) != width)
        raise DataError(
            f"Row {wrong + 1} has {counted(len(rows[wrong]), 'value')}, but {standard} {width:,}. "
            "Send null for a missing value."
        )


def positional_names(width: int) -> list[str]:
    return [f"x{position}" for position in range(width)]


def table_from_rows(
    rows: Sequence[Any], options: ReadOptions = ReadOptions(), limits: Limits = Limits()
) -> Table:
    """A table of JSON objects, or of lists named by `options.columns` or else x0, x1, ..."""
    limits.check_shape(len(rows), 1)
    if check_rows(rows, options.columns) is dict:
        names = list(dict.fromkeys(chain.from_iterable(rows)))
        limits.check_shape(len(rows), len(names))
        check_density(len(rows) * len(names), sum(map(len, rows)))
        table = table_from_columns({name: [row.get(name) for row in rows] for name in names})
        return replace(table, notation=Notation(typed=True, records=True)).with_options(options)
    return table_from_columns(_by_column(rows, options.columns, limits), limits).with_options(
        options
    )


def _by_column(
    rows: Sequence[Sequence[Any]], names: Sequence[str] | None, limits: Limits
) -> dict[str, Values]:
    limits.check_shape(len(rows), len(rows[0]))
    _check_widths(rows, len(rows[0]), "row 1 has")
    return dict(zip(names or positional_names(len(rows[0])), zip(*rows, strict=True), strict=True))


def table_from_arrays(
    X: Values, y: Values, sample_weight: Values | None = None, limits: Limits = Limits()
) -> Table:
    """A table with the columns x0, x1, ..., y and, if given, sample_weight."""
    if isinstance(X, np.ndarray) and X.ndim == 2:
        columns: dict[str, Values] = dict(zip(positional_names(X.shape[1]), X.T, strict=True))
    elif check_rows(list(X), None) is dict:
        raise DataError("X must hold lists of values. Send objects as `rows`, with a `target`.")
    else:
        columns = _by_column(list(X), None, limits)
    for name, values in (("y", y), ("sample_weight", sample_weight)):
        if values is not None:
            if len(values) != len(X):
                raise DataError(
                    f"X has {counted(len(X), 'row')}, but {name} has "
                    f"{counted(len(values), 'value')}. Send one for each row."
                )
            columns[name] = values
    return table_from_columns(columns, limits)


def table_from_columns(columns: Mapping[str, Values], limits: Limits = Limits()) -> Table:
    if not columns:
        raise DataError("The rows have no columns.")
    first = next(iter(columns))
    n_rows = len(columns[first])
    if not n_rows:
        raise DataError("There are no rows. Send at least one.")
    limits.check_shape(n_rows, len(columns))
    for name, values in columns.items():
        if len(values) != n_rows:
            raise DataError(
                f"{quoted(name)} has {counted(len(values), 'value')}, but {quoted(first)} has "
                f"{n_rows:,}. Send the same number for every column."
            )
    unreadable: dict[str, str] = {}
    series = tuple(series_or_gaps(name, values, 0, unreadable) for name, values in columns.items())
    return Table(tuple(columns), series, Notation(typed=True), unreadable=unreadable)


def series_or_gaps(
    name: str, values: Values, first_row: int, unreadable: dict[str, str]
) -> pl.Series:
    """A column that cannot be read is noted in `unreadable`, since nobody may need it."""
    try:
        return series_of(name, values, first_row)
    except DataError as error:
        unreadable.setdefault(name, str(error))
        return pl.Series(dtype=pl.Int64).clear(len(values))


def check_density(n_cells: int, n_values: int) -> None:
    """Refuse records whose keys hardly repeat: as a table they would dwarf the request."""
    if n_cells > max(_FREE_CELLS, _MOST_CELLS_A_VALUE * n_values):
        raise TooLargeError(
            f"The rows have {n_values:,} values but so many different keys that their table "
            f"would have {n_cells:,} cells. Use the same keys in every row."
        )


def series_of(name: str, values: Values, first_row: int = 0) -> pl.Series:
    """Cells of one type keep it. A mixture becomes text that reads back as the same values."""
    if isinstance(values, np.ndarray):
        if values.ndim == 1 and values.dtype.kind == "f":
            return pl.Series(values.astype(np.float64))
        if values.ndim == 1 and values.dtype.kind == "i":
            return pl.Series(values.astype(np.int64))
        values = (values.astype("datetime64[s]") if values.dtype.kind == "M" else values).tolist()
    kinds = set(map(type, values)) - {type(None)}
    if not kinds <= {bool, int, float, str}:
        values = [_plain(name, first_row + row, cell) for row, cell in enumerate(values)]
        kinds = set(map(type, values)) - {type(None)}
    if kinds == {bool}:
        return pl.Series(values=values, dtype=pl.Boolean)
    if kinds == {float}:
        return pl.Series(values=values, dtype=pl.Float64)
    if kinds <= {int, float}:
        largest = max((abs(cell) for cell in values if type(cell) is int), default=0)
        if float not in kinds and largest < 2**63:
            return pl.Series(values=values, dtype=pl.Int64)
        if largest <= _EXACT_IN_A_FLOAT:
            return pl.Series(values=values, dtype=pl.Float64)
    if kinds != {str}:
        values = [None if cell is None else as_text(cell) for cell in values]
    return pl.Series(values=values, dtype=pl.String)


def _plain(name: str, row: int, cell: object) -> object:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if cell is None or isinstance(cell, bool | int | float):
        return cell
    if isinstance(cell, str | date | time):
        return str(cell)
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    raise cell_error(
        row,
        name,
        "it holds a list or an object, not one number, text, true, false or null. "
        "Give each of its parts a column, or leave it out of training with `ignore`.",
    )
