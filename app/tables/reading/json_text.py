"""JSON and JSON Lines."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

import orjson
import polars as pl

from stumpwise.app.tables.nesting import check_depth
from stumpwise.app.tables.options import Limits, ReadOptions
from stumpwise.app.tables.reading.joining import join_pieces
from stumpwise.app.tables.reading.rows import (
    check_density,
    series_or_gaps,
    table_from_columns,
    table_from_rows,
)
from stumpwise.app.tables.table import Notation, Table
from stumpwise.core.errors import DataError

_BATCH_BYTES = 4 * 1024**2
_start = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[\]{]|\[[^\n]*\][ \r]*\n\s*\[)').match
_string_or_nan = re.compile(rb'("(?:[^"\\]|\\.)*+"?)|\bNaN\b', re.S)


def looks_like_json(head: bytes) -> bool:
    return _start(head) is not None


def _parse(text: bytes, limits: Limits) -> Any:
    """Parse JSON that is within the depth limit. Python's bare NaN is taken as null."""
    check_depth(text, limits.max_json_depth)
    try:
        return _loads(text.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise _invalid(error, error.lineno) from None


def _loads(text: bytes) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        if b"NaN" not in text:
            raise
    return orjson.loads(_string_or_nan.sub(lambda match: match[1] or b"null", text))


def _invalid(error: orjson.JSONDecodeError, line: int) -> DataError:
    return DataError(f"The JSON is not valid at line {line}, character {error.colno}: {error.msg}.")


def read_json(file: BinaryIO, options: ReadOptions, limits: Limits) -> Table:
    start = file.tell()
    first = _first_of_many_lines(file, limits)
    file.seek(start)
    if isinstance(first, dict):
        return _read_records(file, limits)
    if isinstance(first, list):
        rows = [row for _, batch in _batches(file, limits) for row in batch]
        return table_from_rows(rows, options, limits)
    return _table_of(_parse(file.read(), limits), options, limits)


def _first_of_many_lines(file: BinaryIO, limits: Limits) -> object:
    """The first line's value, if it is whole and more lines follow."""
    head = file.read(_BATCH_BYTES).lstrip()
    line, _, rest = head.partition(b"\n")
    try:
        return _parse(line, limits) if rest.strip() else None
    except DataError:
        return None


def _holds_table(document: dict[str, Any]) -> bool:
    return any(isinstance(value, list | dict) for value in document.values())


def _table_of(document: Any, options: ReadOptions, limits: Limits) -> Table:
    """Rows, bare or under one key, or columns by name: the forms that pandas and APIs write."""
    if isinstance(document, list):
        return table_from_rows(document, options, limits)
    if not _holds_table(document):
        return table_from_rows([document], options, limits)
    tables = [
        value
        for value in document.values()
        if isinstance(value, list) and value and isinstance(value[0], list | dict)
    ]
    if len(tables) == 1:
        names = options.columns or document.get("columns")
        named = isinstance(names, list | tuple)
        columns = [str(name) for name in names or ()] if named else None
        return table_from_rows(tables[0], ReadOptions(columns=columns), limits)
    if all(isinstance(value, list) for value in document.values()):
        return table_from_columns(document, limits)
    if all(isinstance(value, dict) for value in document.values()):
        index = dict.fromkeys(key for cells in document.values() for key in cells)
        limits.check_shape(len(index), len(document))
        check_density(len(index) * len(document), sum(map(len, document.values())))
        columns_by_name = {name: list(map(cells.get, index)) for name, cells in document.items()}
        return table_from_columns(columns_by_name, limits)
    raise DataError('The JSON holds no table. Send a list of rows, like [{"a": 1, "b": "x"}].')


def _batches(file: BinaryIO, limits: Limits) -> Iterator[tuple[int, list[Any]]]:
    """The values of JSON Lines, some at a time, each batch with the number of rows before it."""
    n_lines = n_rows = 0
    while lines := file.readlines(_BATCH_BYTES):
        check_depth(b"".join(lines), limits.max_json_depth)
        rows = []
        for number, line in enumerate(lines, n_lines + 1):
            try:
                if not line.isspace():
                    rows.append(_loads(line))
            except orjson.JSONDecodeError as error:
                raise _invalid(error, number) from None
        limits.check_shape(n_rows + len(rows), 1)
        limits.check_blank_lines(n_lines - n_rows, n_rows)
        yield n_rows, rows
        n_lines, n_rows = n_lines + len(lines), n_rows + len(rows)


def _read_records(file: BinaryIO, limits: Limits) -> Table:
    pieces: dict[str, list[pl.Series]] = {}
    unreadable: dict[str, str] = {}
    n_values = 0
    for before, records in _batches(file, limits):
        for row, record in enumerate(records, before + 1):
            if not isinstance(record, dict):
                raise DataError(f"Row {row} is not an object, as row 1 is. Send all in one form.")
        names = dict.fromkeys(chain(pieces, *records))
        n_values += sum(map(len, records))
        limits.check_shape(before + len(records), len(names))
        check_density((before + len(records)) * len(names), n_values)
        for name in names:
            if name not in pieces:
                pieces[name] = [pl.Series(dtype=pl.Int64).clear(before)]
            values = [record.get(name) for record in records]
            pieces[name].append(series_or_gaps(name, values, before, unreadable))
    if not pieces:
        raise DataError("The rows have no columns.")
    columns = tuple(map(join_pieces, pieces.values()))
    return Table(tuple(pieces), columns, Notation(typed=True, records=True), unreadable=unreadable)
