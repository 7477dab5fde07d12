"""A summary of a table, for a person who is about to train on it."""

import numpy as np

from stumpwise.app.payloads.profiles import ColumnProfile, Profile, TopValue
from stumpwise.app.tables import dates
from stumpwise.app.tables.cells import Cell
from stumpwise.app.tables.columns import Source
from stumpwise.app.tables.inference import (
    INDEX,
    Ignored,
    Typed,
    infer,
    is_index,
    likely_type,
    spaced,
)
from stumpwise.app.tables.schema import ColumnType
from stumpwise.app.tables.suspicions import SAMPLED_ROWS, sentinel_warning
from stumpwise.app.tables.table import Table
from stumpwise.core.arrays import Floats
from stumpwise.core.errors import DataError

_HEAD_ROWS = 10
_TOP_VALUES = 10
_COUNTED_ROWS = 10_000
_LONGEST_CELL = 200


def profile(table: Table) -> Profile:
    """Describe each column as training would read it. What would stop training is a warning."""
    warnings = list(table.warnings)
    columns = [_describe(table, name, warnings) for name in table.names]
    head = [[_short(cell) for cell in row] for row in table.head(_HEAD_ROWS)]
    return Profile(n_rows=len(table), columns=columns, head=head, warnings=warnings)


def _describe(table: Table, name: str, warnings: list[str]) -> ColumnProfile:
    source = Source(name, table[name], table.notation)
    if is_index(table, name):
        return _of_cells(source, likely_type(source), INDEX)
    try:
        typed = infer(Source.of(table, name))
    except DataError as error:
        warnings.append(str(error))
        return _of_cells(source, likely_type(source))
    if isinstance(typed, Ignored):
        return _of_cells(source, likely_type(source), typed.reason)
    warnings += typed.warnings
    if typed.column.categories:
        return _of_categories(source, typed)
    values = typed.features[0]
    sample = values[spaced(len(values), SAMPLED_ROWS)]
    if typed.column.type == "numeric" and (warning := sentinel_warning(source.name, sample)):
        warnings.append(warning)
    return _of_values(source.name, typed.column.type, values, sample)


def _of_cells(source: Source, kind: ColumnType, ignored: str | None = None) -> ColumnProfile:
    series = source.series
    return ColumnProfile(
        name=source.name,
        type=kind,
        missing=series.null_count(),
        distinct=series.drop_nulls().n_unique(),
        ignored=ignored,
    )


def _of_categories(source: Source, typed: Typed) -> ColumnProfile:
    counts = typed.counts
    top = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:_TOP_VALUES]
    return ColumnProfile(
        name=source.name,
        type=typed.column.type,
        missing=len(source) - counts.total(),
        distinct=len(counts),
        top=[TopValue(value=_short(key), count=count) for key, count in top],
    )


def _of_values(name: str, kind: ColumnType, values: Floats, sample: Floats) -> ColumnProfile:
    gaps = np.isnan(values)
    known = values[~gaps] if gaps.any() else values
    low, high = float(known.min()), float(known.max())
    described = ColumnProfile(
        name=name, type=kind, missing=len(values) - len(known), min=_shown(kind, low)
    )
    described.max = _shown(kind, high)
    if kind == "numeric":
        scale = max(abs(low), abs(high))
        described.mean = float((known / scale).mean() * scale if scale > 1e290 else known.mean())
    if len(known) <= _COUNTED_ROWS or 2 * len(np.unique(sample)) < len(sample):
        unique, counts = np.unique(known, return_counts=True)
        described.distinct = len(unique)
        described.top = [
            TopValue(value=_shown(kind, float(unique[i])), count=int(counts[i]))
            for i in np.argsort(-counts, kind="stable")[:_TOP_VALUES]
        ]
    return described


def _shown(kind: ColumnType, value: float) -> float | str:
    if kind == "date":
        return dates.show_moment(value * dates.DAY)
    return dates.show_hour(value) if kind == "time" else value


def _short(cell: Cell) -> Cell:
    too_long = isinstance(cell, str) and len(cell) > _LONGEST_CELL
    return str(cell)[:_LONGEST_CELL] + "…" if too_long else cell
