"""Parquet files."""

from typing import BinaryIO

import polars as pl

from stumpwise.app.tables.names import quoted
from stumpwise.app.tables.options import Limits
from stumpwise.app.tables.reading.joining import join_pieces
from stumpwise.app.tables.table import Notation, Table
from stumpwise.core.errors import DataError

_BATCH_CELLS = 4_000_000


def read_parquet(file: BinaryIO, limits: Limits) -> Table:
    try:
        return _read(pl.scan_parquet(file.read()), limits)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise DataError("The Parquet file is damaged or cut short. Send it again.") from None


def _read(scan: pl.LazyFrame, limits: Limits) -> Table:
    types = scan.collect_schema()
    n_rows = scan.select(pl.len()).collect().item()
    limits.check_shape(n_rows, len(types))
    flat = [name for name, kind in types.items() if not kind.is_nested() and kind != pl.Binary]
    if not n_rows or not flat:
        raise DataError("The Parquet file has no rows, or no column of single values.")
    scan = scan.select(pl.selectors.by_name(flat))
    pieces: list[list[pl.Series]] = [[] for _ in flat]
    text_bytes = start = 0
    # A small first batch shows up text that unpacks to far more than the file's size.
    step = 1_000
    while start < n_rows:
        for column, piece in zip(pieces, scan.slice(start, step).collect(), strict=True):
            column.append(plain_column(piece))
            if column[-1].dtype == pl.String:
                text_bytes += int(column[-1].str.len_bytes().cast(pl.Int64).sum())
                limits.check_bytes(text_bytes)
        start, step = start + step, min(step * 16, max(_BATCH_CELLS // len(flat), 100_000))
    warnings = tuple(
        f"Skipped the column {quoted(name)}, whose cells are lists, structures or bytes."
        for name in types.keys() - flat
    )
    columns = tuple(map(join_pieces, pieces))
    return Table(tuple(flat), columns, Notation(typed=True), tuple(sorted(warnings)))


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
