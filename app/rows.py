"""The forms in which Python users hold their rows, told apart without importing any library."""

import io
import math
import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from datetime import date, time
from decimal import Decimal
from typing import IO, Any, Protocol

from stumpwise.app.files import FilePath
from stumpwise.core.errors import DataError


class Shaped(Protocol):
    """A numpy matrix, or a pandas or polars data frame."""

    @property
    def shape(self) -> tuple[int, ...]: ...


Rows = FilePath | IO[bytes] | IO[str] | Shaped | Mapping[str, Any] | Iterable[Any]


def plain_rows(rows: Any) -> Any:
    """A path, a binary file, a frame, a mapping of columns, an array, or a sequence of rows."""
    kind = type(rows)
    if kind is list or is_frame(rows):
        return rows
    if isinstance(rows, bytes | io.TextIOBase):
        return io.BytesIO(rows if isinstance(rows, bytes) else rows.read().encode())
    if is_file(rows):
        return rows
    if hasattr(kind, "keys"):  # a mapping, or one row of a pandas frame
        cells = dict(rows.items())
        whole_columns = all(isinstance(v, Sized) and not isinstance(v, str) for v in cells.values())
        return cells if cells and whole_columns else [cells]
    if hasattr(kind, "collect"):  # a lazy frame
        return rows.collect()
    if hasattr(kind, "toarray"):  # a sparse matrix
        return rows.toarray()
    if hasattr(kind, "filled"):  # a masked array
        return rows.astype(float if rows.dtype.kind in "fiu" else object).filled(math.nan)
    if names := getattr(getattr(rows, "dtype", None), "names", None):  # a record array
        return {name: rows[name] for name in names}
    if not isinstance(rows, Iterable):
        raise DataError(
            f"Rows must be a path, a file, a data frame, a matrix or a list, not {kind.__name__}."
        )
    return (
        rows if isinstance(rows, Sequence) or hasattr(kind, "__array_interface__") else list(rows)
    )


def is_file(rows: object) -> bool:
    return isinstance(rows, str | os.PathLike) or (hasattr(rows, "read") and not is_frame(rows))


def is_frame(rows: object) -> bool:
    return hasattr(type(rows), "columns") and hasattr(type(rows), "shape")


def plain_cell(value: Any) -> object:
    """A value of numpy, pandas or the standard library as JSON would hold it, if it can."""
    kind = type(value).__name__
    if kind in ("NAType", "NaTType"):
        return None
    if kind in ("datetime64", "Interval", "Period", "UUID"):
        return str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return float(value)
    return value.tolist() if hasattr(value, "tolist") else value
