"""Choosing the type of a training column, or leaving the column out."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from stumpwise.app.tables import cells, dates
from stumpwise.app.tables.columns import (
    Reading,
    Source,
    checked,
    read_moments,
    read_numbers,
    read_times,
)
from stumpwise.app.tables.names import counted, folded, plainly_typed, quoted
from stumpwise.app.tables.schema import Column, ColumnType
from stumpwise.app.tables.table import Table
from stumpwise.core.arrays import MAX_CATEGORIES, Floats, Ints

_SAMPLED_CELLS = 300
# So few different values may be codes or grades rather than measurements.
_FEW_VALUES = 10
# Below this many rows, text that never repeats may well be a category.
_IDENTIFIER_ROWS = 20
_IDENTIFIER_SHARE = 0.9
_AS_CATEGORIES = "If the column holds categories, name it in `categorical`."
_unnamed = re.compile(r"Unnamed: \d+(\.\d+)?|__index_level_\d+__").fullmatch
INDEX = "It is an unnamed index."
_EMPTY = "It is empty."
_CONSTANT = "It has the same value in every row."


@dataclass(frozen=True)
class Typed:
    column: Column
    features: list[Floats]
    warnings: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # rows in each category


@dataclass(frozen=True)
class Ignored:
    name: str
    reason: str


def spaced(n_rows: int, at_most: int) -> Ints:
    """Rows from all over a table. They are random, since even steps fall in with its cycles."""
    if n_rows <= at_most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, at_most, replace=False))


def likely_type(source: Source) -> ColumnType:
    """The type of most of a sample of the cells."""
    if not source.is_text:
        return "boolean" if source.series.dtype == pl.Boolean else "numeric"
    present = source.series.drop_nulls()
    texts = _sample(source, present)
    if not texts and len(present) > _SAMPLED_CELLS:
        texts = _sample(source, present.unique(maintain_order=True))
    tests: dict[ColumnType, Callable[[str], bool]] = {
        "boolean": lambda text: text.strip().lower() in cells.BOOLEANS,
        "numeric": lambda text: cells.to_number(text) is not None,
        "date": lambda t: any(dates.to_moment(t, order) is not None for order in (True, False)),
        "time": lambda text: dates.to_time(text) is not None,
    }
    for kind, test in tests.items():
        if 2 * sum(count for text, count in texts.items() if test(text)) > texts.total():
            return kind
    return "categorical"


def _sample(source: Source, series: pl.Series) -> Counter[str]:
    texts = series.gather(spaced(len(series), _SAMPLED_CELLS)).to_list()
    return Counter(t for t in texts if not cells.is_marker(t) and t not in source.gaps)


def is_index(table: Table, name: str) -> bool:
    """Whether the column is a row index, as pandas and R write: unnamed, leading and unique."""
    if not _unnamed(name):
        return False
    if name.startswith("__") or name in ("Unnamed: 0", "Unnamed: 0.1"):
        return True
    return name == table.names[0] and table[name].n_unique() == len(table)


def _common_unit(source: Source) -> str | None:
    """The one unit that follows the numbers of a column of varied measurements."""
    if not source.is_text:
        return None
    texts = _sample(source, source.series.drop_nulls())
    if len(texts) <= _FEW_VALUES:
        return None
    units = Counter(cells.unit_of(text) for text in texts)
    unit, count = units.most_common(1)[0]
    return unit if count > 0.8 * len(texts) and units.keys() <= {unit, None} else None


def infer(source: Source, *, categorical: bool = False, wanted: bool = False) -> Typed | Ignored:
    """Type and encode a column. One that is `wanted` by name is never taken for an identifier."""
    unit = None if categorical else _common_unit(source)
    source = source.without_unit(unit)
    kind = likely_type(source)
    if categorical or kind in ("categorical", "boolean"):
        return _categories(source, kind, wanted=wanted or categorical)
    if kind == "numeric" and _holds_padded_codes(source):
        return _categories(source, kind, wanted=True)
    readers: dict[ColumnType, Callable[[Source], Reading]] = {
        "numeric": read_numbers,
        "date": read_moments,
        "time": read_times,
    }
    reading = readers[kind](source)
    noun = {"numeric": "a number", "date": "a date", "time": "a time of day"}[kind]
    if reading.strays.size and not strays_are_slips(source, reading):
        typed = _categories(source, "categorical", wanted=wanted)
        if isinstance(typed, Typed):
            first = reading.strays[0]
            typed.warnings.append(
                f"{quoted(source.name)} is read as categories, because {source.shown(first)} in "
                f"row {source.row(first) + 1} is not {noun}. If that means missing, name it in "
                "na_values."
            )
        return typed
    values = checked(source, reading, noun, _AS_CATEGORIES)
    if not _varies(values):
        return Ignored(source.name, _EMPTY if np.isnan(values[0]) else _CONSTANT)
    if kind == "numeric":
        column = Column(name=source.name, type=kind, decimal=reading.decimal, unit=unit)
        return Typed(column, [values])
    parts = _parts(values, kind)
    column = Column(name=source.name, type=kind, parts=list(parts), day_first=reading.day_first)
    return Typed(column, list(parts.values()))


def strays_are_slips(source: Source, reading: Reading) -> bool:
    """Whether the column holds measurements and a few slips, rather than codes like 1, 2, 3+."""
    known = reading.values[~np.isnan(reading.values)]
    n_values = len(np.unique(known[spaced(len(known), 10_000)]))
    n_strays = reading.strays.size
    if n_strays == 1 and n_values >= 4:
        return True
    if n_values <= _FEW_VALUES:
        return False
    return source.series.gather(reading.strays).n_unique() <= 5 or n_strays <= 0.02 * len(known)


def _holds_padded_codes(source: Source) -> bool:
    """Whether the column holds repeated codes such as 007, whose zeros a number would lose."""
    if not source.is_text or not source.series.str.contains(r"^\s*0[0-9]{2,}\s*$").any():
        return False
    n_codes = source.series.n_unique()
    return n_codes <= MAX_CATEGORIES and not _look_like_identifiers(n_codes, len(source))


def _look_like_identifiers(n_distinct: int, n_cells: int) -> bool:
    return n_cells >= _IDENTIFIER_ROWS and n_distinct > _IDENTIFIER_SHARE * n_cells


def _varies(values: Floats) -> bool:
    """A value beside gaps varies, since "missing or not" can be split on."""
    head = values[:64]
    return any(not (v == v[0]).all() and not np.isnan(v).all() for v in (head, values))


def _parts(moments: Floats, kind: ColumnType) -> dict[dates.Part, Floats]:
    if kind == "time":
        return {"hour": dates.part_of(moments, "hour")}
    parts: dict[dates.Part, Floats] = {"date": dates.part_of(moments, "date")}
    known = ~np.isnan(moments)
    calendar: tuple[dates.Part, ...] = ("month", "day", "weekday", "hour")
    for part in calendar:
        values = dates.part_of(moments, part)
        if _varies(values[known]):
            parts[part] = values
    return parts


def _category_counts(source: Source, kind: ColumnType) -> Counter[str]:
    """The rows in each category. Markers such as NA are gaps unless they stand among words."""
    counts: Counter[str] = Counter()
    for key, count in zip(source.keys, source.distinct.counts, strict=True):
        if key is not None and (kind == "categorical" or not cells.is_marker(key)):
            counts[key] += count
    # Spellings that differ only in typography, such as a curly apostrophe, join the commonest.
    spellings: dict[str, str] = {}
    for key in _commonest_first(counts):
        if (commonest := spellings.setdefault(plainly_typed(key), key)) != key:
            counts[commonest] += counts.pop(key)
    return counts


def _commonest_first(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda key: (-counts[key], key))


def _lookalike_warning(name: str, categories: list[str]) -> list[str]:
    seen: dict[str, str] = {}
    for category in categories:
        other = seen.setdefault(folded(category).rstrip("."), category)
        if other != category and len(category) > 2:
            return [
                f"{quoted(name)} has both {quoted(other)} and {quoted(category)}, which are "
                "kept as different categories. If they are one, spell them alike."
            ]
    return []


def _categories(source: Source, kind: ColumnType, *, wanted: bool) -> Typed | Ignored:
    name, series = source.name, source.series
    identifier = Ignored(
        name,
        "It looks like an identifier or free text: nearly every row has its own value. "
        "Name it in `categorical` to use it.",
    )
    # Asked of polars first, so that millions of identifiers never become Python strings.
    if not wanted and _look_like_identifiers(series.drop_nulls().n_unique(), series.count()):
        return identifier
    counts = _category_counts(source, kind)
    if not counts:
        return Ignored(name, _EMPTY)
    if max(counts.values()) == len(source):
        return Ignored(name, _CONSTANT)
    if not wanted and _look_like_identifiers(len(counts), counts.total()):
        return identifier
    warnings = []
    if set(counts) <= set(cells.BOOLEANS):
        column = Column(name=name, type="boolean", categories=list(cells.BOOLEANS))
    else:
        kept = _commonest_first(counts)[:MAX_CATEGORIES]
        decimal = source.notation.decimal or source.notation.decimal_shown
        kept.sort(key=lambda key: _natural_order(key, decimal == ","))
        column = Column(name=name, type="categorical", categories=kept, decimal=decimal)
        warnings += _lookalike_warning(name, kept)
        if len(counts) > len(kept):
            rare_rows = counts.total() - sum(counts[key] for key in kept)
            warnings.append(
                f"{quoted(name)} has {len(counts):,} categories. The {len(kept)} most frequent "
                f"are used, and the others ({counted(rare_rows, 'row')}) count as missing."
            )
    codes = column.codes()
    # Rare categories are looked up as they will be at prediction time.
    found = [None if key is None else codes.find(key) for key in source.keys]
    return Typed(column, [source.distinct.spread(found)], warnings, counts)


def _natural_order(key: str, decimal_comma: bool) -> tuple[bool, float, str]:
    """Numbers by size, then words: the same codes however the numbers were written."""
    number = None if cells.is_marker(key) else cells.to_number(key, "," if decimal_comma else ".")
    return number is None, number or 0.0, key
