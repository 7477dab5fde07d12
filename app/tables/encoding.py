"""Turning new rows into the matrix that a model scores.

`Encoder.table` defines the result and every error. JSON rows and arrays have quicker routes
for ordinary values, and hand anything else over to it.
"""

import math
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched, chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stumpwise.app.tables import cells, dates
from stumpwise.app.tables.columns import Source, checked, read_moments, read_numbers, read_times
from stumpwise.app.tables.matching import MOST_COMPARISONS, Matcher, misspelling
from stumpwise.app.tables.names import listed, quoted
from stumpwise.app.tables.options import ReadOptions
from stumpwise.app.tables.reading.rows import check_rows, table_from_columns
from stumpwise.app.tables.schema import Column, Schema
from stumpwise.app.tables.table import Table
from stumpwise.core.arrays import Floats, Ints, Matrix
from stumpwise.core.errors import DataError

_NUMBER_TYPES = frozenset({float, int})
_CACHED_BYTES = 512 * 1024
_HELD_BYTES = 8 * 1024**2
_CACHE_LINE = 8  # in floats
_FEW_ROWS = 8


class Encoded(NamedTuple):
    X: Matrix
    warnings: list[str]


class _Unusual(Exception):
    """A value that only `Encoder.table` can read, or explain."""


def side_by_side(features: Iterable[Floats], n_rows: int, n_features: int) -> Floats:
    """Columns as a C-ordered matrix. Only a few are held at once, and turned within the cache."""
    X = np.empty((n_rows, n_features))
    together = max(_CACHE_LINE, _HELD_BYTES // (8 * max(n_rows, 1)))
    step = max(256, _CACHED_BYTES // (8 * min(together, n_features)))
    for group, some in enumerate(batched(features, together, strict=False)):
        out = X[:, group * together : (group + 1) * together]
        for start in range(0, n_rows, step):
            out[start : start + step] = np.array([each[start : start + step] for each in some]).T
    return X


def with_markers_of(schema: Schema, table: Table) -> Table:
    return table.with_options(ReadOptions(na_values=schema.na_values))


class Encoder:
    """Encodes rows for one model. Build it once; it is safe to share between threads."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._matcher = Matcher(schema)
        self._names = self._matcher.needed
        self._gaps = cells.Gaps(tuple(schema.na_values))
        self._readers = [_CellReader(column, self._gaps) for column in schema.columns]
        positions = {name: position for position, name in enumerate(schema.inputs)}
        self._positions = [positions[name] for name in self._names]
        self._all_inputs_used = self._names == schema.inputs
        self.numeric = all(column.type == "numeric" for column in schema.columns)
        self._by_name = _picker(self._names)
        self._by_position = _picker(self._positions)

    def table(self, table: Table, rows: Ints | None = None) -> Encoded:
        """Encode a table, or only its `rows`."""
        table = with_markers_of(self.schema, table)
        names = self._matcher.require(table.names)
        if table.notation.records:
            self._check_spelling(table, names)
        warnings = list(table.warnings)

        def features() -> Iterator[Floats]:
            for reader, name in zip(self._readers, names, strict=True):
                unseen: dict[str, None] = {}
                yield from reader.read_all(Source.of(table, name, rows), unseen)
                warnings.extend(_unseen_warning(reader.column, unseen))

        n_rows = len(table if rows is None else rows)
        return Encoded(side_by_side(features(), n_rows, len(self.schema.features)), warnings)

    def array(self, array: NDArray[Any]) -> Encoded:
        """Encode a matrix with one column for each of the schema's inputs."""
        if array.ndim != 2 or not len(array):
            raise DataError(f"Send a matrix of one or more rows, not the shape {array.shape}.")
        if array.shape[1] != len(self.schema.inputs):
            raise self._matcher.wrong_width(0, array.shape[1])
        used = array if self._all_inputs_used else array[:, self._positions]
        if self.numeric and array.dtype.kind in "fiu" and not np.isinf(used).any():
            kind = np.float32 if array.dtype == np.float32 else np.float64
            return Encoded(self._without_markers(np.require(used, kind, ["C", "A", "W"])), [])
        return self.table(table_from_columns(dict(zip(self._names, used.T, strict=True))))

    def rows(self, rows: Sequence[Any], columns: Sequence[str] | None = None) -> Encoded:
        """Encode JSON rows: objects, or lists in the order of `columns` or the schema's inputs."""
        picked = self._pick(rows, columns)
        try:
            if self.numeric and (X := _plain_numbers(picked)) is not None:
                return Encoded(self._without_markers(X), [])
            return self._read_cells(picked)
        except _Unusual, OverflowError:
            by_column = zip(self._names, zip(*picked, strict=True), strict=True)
            return self.table(table_from_columns(dict(by_column)))

    def _pick(self, rows: Sequence[Any], columns: Sequence[str] | None) -> Sequence[Sequence[Any]]:
        """Each row's cells for the needed columns, in order."""
        if check_rows(rows, columns) is dict:
            try:
                pick = self._by_name if len(rows) <= _FEW_ROWS else self._by_keys_of(rows[0])
                return list(map(pick, rows))
            except KeyError:
                return self._pick_loosely(rows)
        if columns is not None:
            places = {name: position for position, name in enumerate(columns)}
            names = self._names if places.keys() >= set(self._names) else None
            pick = _picker([places[name] for name in names or self._matcher.require(columns)])
            return list(map(pick, rows))
        width = len(self.schema.inputs)
        if set(map(len, rows)) != {width}:
            wrong = next(i for i, row in enumerate(rows) if len(row) != width)
            raise self._matcher.wrong_width(wrong, len(rows[wrong]))
        return rows if self._all_inputs_used else list(map(self._by_position, rows))

    def _by_keys_of(self, record: dict[str, Any]) -> Callable[[Any], Sequence[Any]]:
        """Records share their keys, and a key is found fastest by the very same object."""
        keys = {key: key for key in record}
        return _picker([keys[name] for name in self._names])

    def _pick_loosely(self, records: Sequence[dict[str, Any]]) -> list[list[Any]]:
        """For records that lack a feature, or name one in another letter case."""
        picked = []
        never_named = set(self._names)
        layouts: dict[tuple[str, ...], list[str | None]] = {}
        budget = MOST_COMPARISONS
        for row, record in enumerate(records):
            keys = tuple(record)
            if (found := layouts.get(keys)) is None:
                found = layouts[keys] = self._matcher.find(keys)
                absent = [name for name, key in zip(self._names, found, strict=True) if key is None]
                never_named.intersection_update(absent)
                strangers = self._matcher.strangers(keys, found) if budget > 0 else []
                budget -= len(absent) * len(strangers)
                if misspelt := self._matcher.misspellings(absent, strangers):
                    raise misspelling(row, *misspelt[0])
            picked.append([None if key is None else record[key] for key in found])
        if never_named:
            absent = [name for name in self._names if name in never_named]
            raise self._matcher.absence(absent, list(records[0]))
        return picked

    def _check_spelling(self, table: Table, names: list[str]) -> None:
        """In a file of records, a misspelt key shows as a column that fills another's gaps."""
        with_gaps = [name for name in names if table[name].has_nulls()]
        strangers = self._matcher.strangers(table.names, names)
        for name, wrong in self._matcher.misspellings(with_gaps, strangers):
            absent, instead = table[name].is_null(), table[wrong].is_not_null()
            if instead.any() and not (instead & ~absent).any():
                raise misspelling(instead.arg_true()[0], name, wrong)

    def _read_cells(self, rows: Sequence[Sequence[Any]]) -> Encoded:
        if len(rows) == 1:
            values: list[float] = []
            for reader, cell in zip(self._readers, rows[0], strict=True):
                if reader.column.parts:
                    values += reader.read_parts(cell)
                elif (value := reader.read(cell)) is not None:
                    values.append(value)
                else:
                    break
            else:
                return Encoded(np.array([values], dtype=np.float64), [])
        features: list[Sequence[float]] = []
        warnings: list[str] = []
        for reader, column in zip(self._readers, zip(*rows, strict=True), strict=True):
            unseen: dict[str, None] = {}
            features += reader.read_many(column, unseen)
            warnings += _unseen_warning(reader.column, unseen)
        return Encoded(np.ascontiguousarray(np.array(features, dtype=np.float64).T), warnings)

    def _without_markers(self, X: NDArray[Any]) -> Matrix:
        if not self._gaps.numbers:
            return X
        marked: Matrix = np.where(np.isin(X, self._gaps.numbers), np.nan, X)
        return marked


def _picker(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    return itemgetter(*keys) if len(keys) > 1 else lambda row: (row[keys[0]],)


def _plain_numbers(rows: Sequence[Sequence[Any]]) -> Floats | None:
    """The rows as a matrix, or `None` if a cell needs more than copying."""
    if len(rows) <= _FEW_ROWS:
        flat = rows[0] if len(rows) == 1 else list(chain.from_iterable(rows))
        plain = _NUMBER_TYPES.issuperset(map(type, flat)) and math.isfinite(sum(flat))
        return np.array(rows, dtype=np.float64) if plain else None
    pack = struct.Struct(f"{len(rows[0])}d").pack
    try:
        packed = bytearray().join([pack(*row) for row in rows])
    except struct.error:
        nan = math.nan
        try:
            packed = bytearray().join([pack(*[nan if c is None else c for c in r]) for r in rows])
        except struct.error:
            return None
    X = np.frombuffer(packed).reshape(len(rows), -1)
    # struct takes true for 1, so look at the types wherever a 0 or 1 came out.
    for column in np.flatnonzero(((X == 0) | (X == 1)).any(axis=0)).tolist():
        if bool in set(map(type, map(itemgetter(column), rows))):
            return None
    return None if np.isinf(X).any() else X


def _unseen_warning(column: Column, unseen: dict[str, None]) -> list[str]:
    if not unseen:
        return []
    return [f"Unseen categories in {quoted(column.name)} count as missing: {listed(unseen)}."]


class _CellReader:
    """Reads the cells of one of the model's columns."""

    def __init__(self, column: Column, gaps: cells.Gaps) -> None:
        self.column = column
        self._gaps = gaps
        self._codes = column.codes()
        self.read: Callable[[Any], float | None] = (
            self._category if column.categories else self._number
        )

    def read_all(self, source: Source, unseen: dict[str, None]) -> list[Floats]:
        column = self.column
        if column.categories:
            codes = [self._code(key) for key in source.keys]
            keys = zip(source.keys, codes, strict=True)
            unseen.update({key: None for key, code in keys if key and code is None})
            return [source.distinct.spread(codes)]
        if column.type == "numeric":
            numbers = read_numbers(source.without_unit(column.unit), column.decimal)
            return [checked(source, numbers, "a number")]
        if column.type == "date":
            moments = checked(source, read_moments(source, column.day_first), "a date")
        else:
            moments = checked(source, read_times(source), "a time of day")
        return [dates.part_of(moments, part) for part in column.parts]

    def read_many(self, column: Sequence[Any], unseen: dict[str, None]) -> list[Sequence[float]]:
        if self.column.parts:
            return list(zip(*map(self.read_parts, column), strict=True))
        plain = not self.column.categories and not self._gaps.numbers
        if plain and _NUMBER_TYPES.issuperset(map(type, column)) and math.isfinite(sum(column)):
            return [column]
        values = list(map(self.read, column))
        if None in values:
            for cell, value in zip(column, values, strict=True):
                if value is None:
                    unseen[cells.key_of(cell) or ""] = None
        return [[math.nan if value is None else value for value in values]]

    def read_parts(self, cell: Any) -> list[float]:
        parts = self.column.parts
        if cell is None or (type(cell) is str and self._is_gap(cell)):
            return [math.nan] * len(parts)
        if type(cell) is not str:
            raise _Unusual
        if self.column.type == "time":
            moment = dates.to_time(cell)
        else:
            moment = dates.to_moment(cell, bool(self.column.day_first))
            if self.column.day_first is None and moment != dates.to_moment(cell, True):
                raise _Unusual
        if moment is None:
            raise _Unusual
        return dates.parts_of_one(moment, parts)

    def _is_gap(self, text: str) -> bool:
        return cells.is_marker(text) or text in self._gaps

    def _number(self, cell: Any) -> float:
        kind = type(cell)
        if kind is float or kind is int:
            number: float | None = float(cell)
        elif cell is None or (kind is str and cell in self._gaps):
            return math.nan
        elif kind is str and "," not in cell and cell.count(".") < 2:
            number = cells.to_number(cell)
        else:
            raise _Unusual
        if number is None or math.isinf(number):
            raise _Unusual
        return math.nan if number in self._gaps.numbers else number

    def _category(self, cell: Any) -> float | None:
        """The cell's code, NaN for a gap, and `None` for an unseen category."""
        if type(cell) is str:
            if (code := self._codes.exact.get(cell)) is not None and not self._gaps.keys:
                return code
        elif cell is not None and type(cell) not in (bool, int, float):
            raise _Unusual
        return self._code(self._gaps.key_of(cell))

    def _code(self, key: str | None) -> float | None:
        if key is None:
            return math.nan
        code = self._codes.find(key)
        return math.nan if code is None and cells.is_marker(key) else code
