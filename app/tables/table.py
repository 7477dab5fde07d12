"""A table as it was sent: named columns of cells, before any choice of types."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from stumpwise.app.tables.cells import Cell, as_text
from stumpwise.app.tables.names import find_column
from stumpwise.app.tables.options import DecimalMark, ReadOptions
from stumpwise.core.arrays import Indices, Ints


@dataclass(frozen=True, kw_only=True)
class Notation:
    """How a table's text is to be understood."""

    # What the sender said.
    na_values: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    # The decimal mark that the file's first lines prove.
    decimal_shown: DecimalMark | None = None
    # Semicolons suggest a country where 1.234 may be over a thousand, and commas one where not.
    delimiter: str | None = None
    # The format has types, so the label "1" was sent as text on purpose.
    typed: bool = False
    # The rows were JSON objects, so an empty cell may be a misspelt key.
    records: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    """Each column is String, Int64, Float64 or Boolean, with null for an empty cell.

    Text is stored as numbers only where that loses nothing, so 007 is still 007. Names are kept
    apart from the series because polars reads some names, such as `*`, as patterns.
    """

    names: tuple[str, ...]
    columns: tuple[pl.Series, ...]
    notation: Notation = Notation()
    warnings: tuple[str, ...] = ()
    # Columns that hold lists or objects, each with the error for whoever tries to use it.
    unreadable: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def __getitem__(self, name: str) -> pl.Series:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, pl.Series]:
        return dict(zip(self.names, self.columns, strict=True))

    def find(self, name: str, role: str = "column") -> str:
        """The column meant by `name`, which may be in another letter case."""
        return name if name in self._by_name else find_column(name, self.names, role)

    def head(self, n_rows: int) -> list[list[Cell]]:
        return _json_rows(column.head(n_rows) for column in self.columns)

    def rows(self, positions: Sequence[int] | Ints | Indices) -> list[list[Cell]]:
        chosen = pl.Series(np.asarray(positions, dtype=np.int64))
        return _json_rows(column.gather(chosen) for column in self.columns)

    def with_options(self, options: ReadOptions) -> Self:
        """The same cells, read with any `na_values`, `decimal` and `day_first` of `options`."""
        old = self.notation
        notation = replace(
            old,
            na_values=tuple(dict.fromkeys([*old.na_values, *map(as_text, options.na_values)])),
            decimal=options.decimal or old.decimal,
            day_first=old.day_first if options.day_first is None else options.day_first,
        )
        return replace(self, notation=notation)


def frame_of(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """The columns as a frame, named by their positions."""
    return pl.DataFrame([column.alias(str(i)) for i, column in enumerate(columns)])


def _json_rows(columns: Iterable[pl.Series]) -> list[list[Cell]]:
    rows = zip(*(column.to_list() for column in columns), strict=True)
    return [[_finite(cell) for cell in row] for row in rows]


def _finite(cell: Cell) -> Cell:
    if isinstance(cell, float) and not math.isfinite(cell):
        return as_text(cell) or None
    return cell
