"""Turning rows into request bodies. numpy and polars are loaded only by rows that need them."""

import io
import math
import os
import shutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import orjson

from stumpwise.app.rows import is_file, is_frame, plain_cell, plain_rows
from stumpwise.core.errors import DataError

if TYPE_CHECKING:
    from stumpwise.app.tables.table import Table

Options = Mapping[str, Any]
Request = dict[str, Any]  # keyword arguments for httpx


def json_request(values: Options) -> Request:
    return {"content": _to_json(_given(values)), "headers": {"Content-Type": "application/json"}}


def rows_request(rows: Any, options: Options) -> Request:
    """Records, lists or a matrix, as JSON. NaN becomes null, a missing value."""
    if hasattr(rows, "dtype") and rows.dtype.kind in "fiu":
        # The shortest text of a float32 would read back as another float64.
        matrix = rows.astype({"f": "f8", "i": "i8", "u": "u8"}[rows.dtype.kind], "C", subok=False)
        text = orjson.dumps(matrix, option=orjson.OPT_SERIALIZE_NUMPY)
    else:
        text = _to_json(rows)
    if b"null" in text:
        _refuse_infinity(rows)
    return json_request({**options, "rows": orjson.Fragment(text)})


def table_request(table: Table, options: Options, rows: slice = slice(None)) -> Request:
    """A table as Parquet, which keeps its types and is read far faster than JSON."""
    import polars as pl

    file = io.BytesIO()
    columns = {name: table[name][rows] for name in table.names}
    pl.DataFrame(columns).write_parquet(file, compression="lz4", statistics=False)
    return _form("table.parquet", file, options)


@contextmanager
def upload_request(rows: Any, options: Options) -> Iterator[Request]:
    """Any rows as one upload. A file is streamed, never held in memory."""
    rows = plain_rows(rows)
    if not is_file(rows):
        yield table_request(read_values(rows, options), _without_columns(options))
        return
    with ExitStack() as stack:
        if isinstance(rows, str | os.PathLike):
            name, rows = Path(rows).name, stack.enter_context(Path(rows).open("rb"))
        else:
            name = "table"
        if not rows.seekable() or rows.tell():
            # A request states its length, and starts from the file's first byte at each attempt.
            copy = stack.enter_context(TemporaryFile())
            shutil.copyfileobj(rows, copy)
            copy.seek(0)
            rows = copy
        yield _form(name.encode(errors="replace").decode(), rows, options)


def labelled_request(X: Any, y: Any, sample_weight: Any, options: Options) -> Request:
    """Features with their target, and perhaps weights, given apart."""
    from stumpwise.app.tables.reading.frames import with_column

    if X is None or is_file(X) or isinstance(y, str):
        raise DataError(
            "y holds the values for a matrix or a frame. To name a column, use target=."
        )
    target = options.get("target") or getattr(y, "name", None) or "y"
    table, target = with_column(read_values(X, options), str(target), y)
    options = {**_without_columns(options), "target": target}
    if sample_weight is not None:
        table, options["weight"] = with_column(table, "sample_weight", sample_weight)
    return table_request(table, options)


def with_declared_categories(rows: Any, options: Options) -> Options:
    """A frame's category columns stay categories, even if they hold numbers."""
    if not is_frame(rows):
        return options
    from stumpwise.app.tables.reading.frames import declared_categories

    named = options.get("categorical") or []
    declared = declared_categories(rows)
    return {**options, "categorical": [*([named] if isinstance(named, str) else named), *declared]}


def read_values(rows: Any, options: Options) -> Table:
    from stumpwise.app.tables.reading.frames import table_from_values

    table = table_from_values(plain_rows(rows), options.get("columns"))
    for warning in table.warnings:
        warnings.warn(warning, stacklevel=2)
    return table


def _form(name: str, file: Any, options: Options) -> Request:
    fields = {
        option: value if isinstance(value, str) else _to_json(value).decode()
        for option, value in _given(options).items()
    }
    return {"data": fields, "files": {"file": (name, file, "application/octet-stream")}}


def _given(options: Options) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(weights := given.get("class_weight"), Mapping):
        given["class_weight"] = {str(label): weight for label, weight in weights.items()}
    for name, value in given.items():
        if isinstance(value, float) and not math.isfinite(value):
            raise DataError(f"{name} must be a finite number.")
    return given


def _without_columns(options: Options) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name != "columns"}


def _to_json(value: object) -> bytes:
    try:
        return orjson.dumps(value, default=_plain)
    except orjson.JSONEncodeError as error:
        raise DataError(f"The request cannot be written as JSON: {error}.") from None


def _plain(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence | set) and not isinstance(value, bytes):
        return list(value)
    if (plain := plain_cell(value)) is value:
        raise TypeError
    return plain


def _refuse_infinity(rows: Any) -> None:
    """orjson writes it as null, which would quietly make it a missing value."""
    for number, row in enumerate(rows.tolist() if hasattr(rows, "tolist") else rows, 1):
        if isinstance(row, Mapping):
            cells = row
        elif isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1:
            cells = dict(enumerate(row, 1))
        else:
            continue  # The server says what is wrong with it.
        for name, cell in cells.items():
            if hasattr(cell, "is_integer") and abs(cell) == math.inf:
                raise DataError(
                    f"Row {number}, column {name!r}: {cell} is not a finite number. "
                    "Correct it, or send None for a missing value."
                )
