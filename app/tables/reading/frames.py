"""Tables from what Python users hold, such as data frames. pandas and pyarrow are not needed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from stumpwise.app.rows import is_frame, plain_cell
from stumpwise.app.tables.names import quoted
from stumpwise.app.tables.options import ReadOptions
from stumpwise.app.tables.reading.rows import (
    check_unique,
    positional_names,
    series_of,
    table_from_columns,
    table_from_rows,
)
from stumpwise.app.tables.table import Notation, Table
from stumpwise.core.arrays import Ints
from stumpwise.core.errors import DataError


def frame_names(frame: Any) -> list[str]:
    """A pandas frame made from a bare array has its columns numbered; they are x0, x1, ..."""
    names = list(frame.columns)
    if names == list(range(len(names))):
        return positional_names(len(names))
    return [str(name) for name in names]


def declared_categories(frame: Any) -> list[str]:
    """The columns whose type says that they are categories, even if they hold numbers."""
    kinds = (str(dtype).lower() for dtype in frame.dtypes)
    pairs = zip(frame_names(frame), kinds, strict=True)
    return [name for name, kind in pairs if kind.startswith(("categor", "enum"))]


def frame_rows(frame: Any) -> list[Sequence[Any]]:
    rows = frame.rows() if isinstance(frame, pl.DataFrame) else frame.to_numpy(object).tolist()
    return list(map(_plain, rows))


def table_from_frame(frame: Any, names: Sequence[str] | None = None) -> Table:
    """As in a Parquet file, a column of lists or other objects is skipped with a warning."""
    names = names or frame_names(frame)
    check_unique(names)
    read, warnings = {}, []
    for name, column in zip(names, _columns_of(frame), strict=True):
        try:
            read[name] = column_of(name, column)
        except DataError:
            warnings.append(f"Skipped the column {quoted(name)}, whose cells are not plain values.")
    if not read or not len(frame):
        raise DataError("The data frame has no rows, or no column of plain values.")
    return Table(tuple(read), tuple(read.values()), Notation(typed=True), tuple(warnings))


def _columns_of(frame: Any) -> Iterator[Any]:
    return iter(frame) if isinstance(frame, pl.DataFrame) else (each for _, each in frame.items())


def with_column(table: Table, name: str, values: Any) -> tuple[Table, str]:
    """The table with one more column, and the name that was free for it."""
    if getattr(values, "shape", ())[1:] == (1,):
        values = next(_columns_of(values)) if is_frame(values) else values[:, 0]
    if is_frame(values):
        raise DataError(f"{name} must be one column, not {values.shape[1]:,}.")
    if len(values) != len(table):
        raise DataError(f"There are {len(table):,} rows, but {len(values):,} values of {name}.")
    while name in table.names:
        name += "_"
    columns = (*table.columns, column_of(name, values))
    return replace(table, names=(*table.names, name), columns=columns), name


def table_from_values(data: Any, columns: Sequence[str] | None = None) -> Table:
    """A table of a frame, a mapping of columns, a matrix, records or lists."""
    if is_frame(data):
        return table_from_frame(data)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        names = list(columns or positional_names(data.shape[1]))
        check_unique(names)
        if len(names) != data.shape[1]:
            raise DataError(f"The rows have {data.shape[1]:,} values, but `columns` does not.")
        data = dict(zip(names, data.T, strict=True))
    if isinstance(data, Mapping):
        return table_from_columns({str(name): _values(cells) for name, cells in data.items()})
    rows = [row.tolist() if isinstance(row, np.ndarray) else row for row in data]
    return table_from_rows(rows, ReadOptions(columns=columns))


def column_of(name: str, values: Any) -> pl.Series:
    """A pandas or polars series, an array or a list, in one of a table's types."""
    if isinstance(values, pl.Series):
        if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Object):
            raise DataError(f"The column {quoted(name)} does not hold plain values.")
        return plain_column(values)
    if not hasattr(values, "isna"):
        return series_of(name, _values(values))
    cells, dtype = getattr(values, "array", values), values.dtype
    if dtype.kind in "Mm":
        # This gives UTC where there is a time zone.
        return plain_column(pl.Series(cells.to_numpy(f"{dtype.kind}8[us]")))
    if dtype.kind == "f" and isinstance(dtype, np.dtype):
        return pl.Series(np.asarray(cells, float))
    if dtype.kind in "biu" and isinstance(dtype, np.dtype):
        return plain_column(pl.Series(np.asarray(cells)))
    if dtype.name == "category":
        return _gathered(name, cells.codes, cells.categories)
    if dtype.name in ("str", "string"):
        return _gathered(name, *cells.factorize())
    return series_of(name, _plain(cells.to_numpy(object, copy=True, na_value=None).tolist()))


def _values(cells: Any) -> Any:
    return cells if isinstance(cells, np.ndarray) else _plain(list(cells))


def _gathered(name: str, codes: Ints, distinct: Any) -> pl.Series:
    """Only the distinct cells pass through Python. The code -1, a gap, picks the last."""
    return series_of(name, [*_plain(distinct.tolist()), None]).gather(codes.astype(np.int64))


def _plain(cells: Sequence[Any]) -> Sequence[Any]:
    plain = set(map(type, cells)) <= {type(None), bool, int, float, str}
    return cells if plain else list(map(plain_cell, cells))


def plain_column(column: pl.Series) -> pl.Series:
    """The column in one of a table's four types."""
    kind = column.dtype
    if kind == pl.Boolean:
        return column
    if kind.is_integer():
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.count() == column.count() else column.cast(pl.String)
    if kind.is_decimal():
        return column.cast(pl.String).cast(pl.Float64)
    if kind.is_float():
        return column.cast(pl.Float64)
    if isinstance(kind, pl.Duration):
        return column.dt.total_microseconds() / 1e6
    if isinstance(kind, pl.Datetime):
        utc = column.dt.convert_time_zone("UTC") if kind.time_zone else column
        return utc.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + "Z" * bool(kind.time_zone))
    return column.cast(pl.String)
