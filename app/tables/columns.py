"""Reading a whole column as numbers, moments or categories.

polars takes the cells that are written plainly. Each distinct other cell is read once by the
rules of `cells` and `dates`, so that the answer is the same as for a single record.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from stumpwise.app.tables import cells, dates
from stumpwise.app.tables.names import cell_error, quoted
from stumpwise.app.tables.options import DecimalMark
from stumpwise.app.tables.table import Notation, Table
from stumpwise.core.arrays import Floats, Indices, Ints
from stumpwise.core.errors import DataError

# Up to here plain Python is quicker than starting polars' engine.
_FEW_ROWS = 500
_TELLING_CELLS = 100
_ISO_MOMENT = (
    r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,9})?(Z|\+00:00)?$"
)


class AmbiguityError(DataError):
    """A column can be read in two ways, and an option must settle which."""


@dataclass(frozen=True)
class Distinct:
    """A column's different cells, empty ones included, and which of them each row holds."""

    cells: list[Any]
    index: Indices

    @classmethod
    def of(cls, series: pl.Series) -> Self:
        if series.dtype == pl.Float64:
            series = series.fill_nan(None)
        if len(series) <= _FEW_ROWS:
            seen: dict[cells.Cell, int] = {}
            index = [seen.setdefault(cell, len(seen)) for cell in series.to_list()]
            return cls(list(seen), np.array(index, dtype=np.int32))
        unique = series.drop_nulls().unique(maintain_order=True)
        if unique.is_empty():
            return cls([None], np.zeros(len(series), dtype=np.int32))
        if series.dtype == pl.String:
            found = series.cast(pl.Enum(unique)).to_physical().cast(pl.Int32).fill_null(len(unique))
        else:
            positions = pl.Series(np.arange(len(unique), dtype=np.int32))
            found = series.replace_strict(
                unique, positions, default=len(unique), return_dtype=pl.Int32
            )
        return cls(unique.to_list() + [None] * series.has_nulls(), found.to_numpy())

    @cached_property
    def counts(self) -> list[int]:
        counts: list[int] = np.bincount(self.index, minlength=len(self.cells)).tolist()
        return counts

    def gather(self, values: Floats) -> list[float]:
        """One value for each row, as one for each distinct cell."""
        gathered = np.full(len(self.cells), np.nan)
        gathered[self.index] = values
        listed: list[float] = gathered.tolist()
        return listed

    def spread(self, values: Sequence[float | None]) -> Floats:
        """One value for each distinct cell, as one for each row. `None` becomes NaN."""
        return np.array(values, dtype=np.float64)[self.index]


@dataclass(frozen=True)
class Reading:
    """A column as numbers. *Strays* are the positions of cells that are neither value nor gap."""

    values: Floats
    strays: Ints
    decimal: DecimalMark | None = None
    day_first: bool | None = None


@dataclass(frozen=True, eq=False)
class Source:
    """One column's cells, with what is needed to read them and to name one in an error."""

    name: str
    series: pl.Series
    notation: Notation
    rows: Ints | None = None  # positions in the table, once rows have been left out

    @classmethod
    def of(cls, table: Table, name: str, rows: Ints | None = None) -> Self:
        if name in table.unreadable:
            raise DataError(table.unreadable[name])
        whole = cls(name, table[name], table.notation)
        return whole if rows is None or len(rows) == len(table) else whole.take(rows)

    def __len__(self) -> int:
        return len(self.series)

    def take(self, positions: Ints) -> Self:
        rows = positions if self.rows is None else self.rows[positions]
        return replace(self, series=self.series.gather(positions), rows=rows)

    def without_unit(self, unit: str | None) -> Self:
        if unit is None or not self.is_text:
            return self
        ending = rf"([0-9])\s?{pl.escape_regex(unit)}\s*$"
        return replace(self, series=self.series.str.replace(ending, "${1}"))

    @property
    def is_text(self) -> bool:
        return self.series.dtype == pl.String

    @cached_property
    def gaps(self) -> cells.Gaps:
        return cells.Gaps(self.notation.na_values)

    @cached_property
    def distinct(self) -> Distinct:
        return Distinct.of(self.series)

    @cached_property
    def keys(self) -> list[str | None]:
        """The key of each distinct cell, with `None` for a gap."""
        return list(map(self.gaps.key_of, self.distinct.cells))

    def row(self, position: int) -> int:
        return int(position if self.rows is None else self.rows[position])

    def shown(self, position: int) -> str:
        return quoted(cells.as_text(self.series[int(position)]).strip())

    def error(self, position: int, problem: str) -> DataError:
        """An error that names and quotes a cell; `problem` completes the sentence."""
        return cell_error(self.row(position), self.name, f"{self.shown(position)} {problem}")

    def first_holding(self, cell: str) -> int:
        return int((self.series == cell).arg_true()[0])


def read_numbers(source: Source, usual: DecimalMark | None = None) -> Reading:
    """The column's numbers; `usual` is the decimal mark that training saw."""
    series = source.series
    if series.dtype == pl.Boolean:
        strays = np.flatnonzero(series.is_not_null().to_numpy())
        return Reading(np.full(len(series), np.nan), strays)
    if source.is_text:
        reading = _read_written_numbers(source, usual)
    else:
        notation = source.notation
        values = series.cast(pl.Float64).to_numpy()
        reading = Reading(values, np.empty(0, np.int64), notation.decimal or notation.decimal_shown)
    if not source.gaps.numbers:
        return reading
    gaps = np.isin(reading.values, source.gaps.numbers)
    return replace(reading, values=np.where(gaps, np.nan, reading.values))


def _read_written_numbers(source: Source, usual: DecimalMark | None) -> Reading:
    series = source.series
    decimal = source.notation.decimal or _decimal_of(source, usual)
    if len(series) <= _FEW_ROWS:
        values, rest = np.full(len(series), np.nan), np.arange(len(series))
    else:
        values = _plain_numbers(series.str.strip_chars(" "), decimal or ".")
        rest = np.flatnonzero(~np.isfinite(values) & series.is_not_null().to_numpy())
    others = Distinct.of(series.gather(rest))
    reading = _finish(source, values, rest, others, lambda t: cells.to_number(t, decimal or "."))
    return replace(reading, decimal=decimal)


def _plain_numbers(texts: pl.Series, decimal: DecimalMark) -> Floats:
    """The cells that hold just digits, thousands separators and the decimal mark; else NaN."""
    values = np.full(len(texts), np.nan)
    if decimal == ".":
        values = texts.cast(pl.Float64, strict=False).to_numpy(writable=True)
    rest = np.flatnonzero(np.isnan(values))
    texts, separator = texts.gather(rest), "," if decimal == "." else "."
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}([{separator}][0-9]{{3}})+"
    plain = texts.str.contains(rf"^-?({whole})([{decimal}][0-9]+)?$").fill_null(False)
    digits = texts.filter(plain).str.replace_all(separator, "", literal=True)
    numbers = digits.str.replace(",", ".", literal=True).cast(pl.Float64)
    values[rest[plain.to_numpy()]] = numbers.to_numpy()
    return values


def _telling_cells(source: Source) -> list[str]:
    """Some cells that may show the decimal mark, and some that may need it."""
    series = source.series.drop_nulls()
    texts = series.head(_FEW_ROWS).to_list()
    if len(series) > _FEW_ROWS:
        marked = series.filter(series.str.contains("[.,][0-9]"))
        ambiguous = marked.str.contains(cells.AMBIGUOUS)
        commas = ambiguous & marked.str.contains(",", literal=True)
        texts = [
            text
            for chosen in (~ambiguous, ambiguous, commas)
            for text in marked.filter(chosen).head(_TELLING_CELLS).to_list()
        ]
    return [text for text in dict.fromkeys(texts) if text not in source.gaps]


def _decimal_of(source: Source, usual: DecimalMark | None) -> DecimalMark | None:
    """The mark that the column shows, or else its file, or else the training table."""
    notation, texts = source.notation, _telling_cells(source)
    shown = {mark for text in texts if (mark := cells.decimal_shown(text))}
    ambiguous = [t for t in texts if cells.is_ambiguous(t) and cells.to_number(t) is not None]
    # A file is written in one way throughout, but JSON rows may each come from anywhere.
    if len(shown) == 1 and not (notation.typed and ambiguous and usual and usual not in shown):
        return shown.pop()
    # Between commas, a quoted 1,2 elsewhere may be a list: too little to settle a factor of 1000.
    conflict = (notation.decimal_shown, notation.delimiter) == (",", ",") and any(
        "." in text or not usual for text in ambiguous
    )
    if notation.decimal_shown and not shown and not conflict:
        return notation.decimal_shown
    suspect = notation.delimiter == ";" or conflict or bool(shown)
    doubtful = [text for text in ambiguous if suspect or "," in text]
    if not doubtful:
        return "." if ambiguous else None
    if usual and not shown:
        return usual
    example = doubtful[0]
    low, high = sorted(cells.to_number(example, mark) or 0 for mark in (".", ","))
    raise _ambiguity(
        source,
        example,
        f"could be {low:g} or {high:g}. Say which with decimal=. (as in 1,234.5) "
        "or decimal=, (as in 1.234,5).",
    )


def _ambiguity(source: Source, cell: str, problem: str) -> AmbiguityError:
    return AmbiguityError(*source.error(source.first_holding(cell), problem).args)


def _finish(
    source: Source,
    values: Floats,
    rest: Ints,
    others: Distinct,
    read: Callable[[str], float | None],
) -> Reading:
    """Fill in the rows at `rest`, whose cells are `others`, by reading each distinct one."""
    found = [math.nan if _is_gap(source, cell) else read(cell) for cell in others.cells]
    values[rest] = others.spread(found)
    stray = np.array([value is None for value in found], dtype=np.bool_)
    return Reading(values, rest[stray[others.index]])


def _is_gap(source: Source, cell: str | None) -> bool:
    return cell is None or cells.is_marker(cell) or cell in source.gaps


def read_moments(source: Source, usual: bool | None = None) -> Reading:
    """The column's dates; `usual` is whether training saw the day first."""
    series = source.series.cast(pl.String)
    values, rest = np.full(len(series), np.nan), np.arange(len(series))
    if len(series) > _FEW_ROWS and not source.gaps.keys:
        iso = series.str.slice(0, 19).str.replace("T", " ", literal=True)
        moments = iso.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="ms", strict=False)
        values = (moments.cast(pl.Int64) // 1000).cast(pl.Float64).to_numpy(writable=True)
        plain = moments.is_not_null() & series.str.contains(_ISO_MOMENT)
        rest = np.flatnonzero(~plain.to_numpy())
    others = Distinct.of(series.gather(rest))
    texts = (text for text in others.cells if not _is_gap(source, text))
    day_first = _day_first(source, texts, usual)
    reading = _finish(source, values, rest, others, lambda t: dates.to_moment(t, bool(day_first)))
    return replace(reading, day_first=day_first)


def _day_first(source: Source, texts: Iterable[str], usual: bool | None) -> bool | None:
    if source.notation.day_first is not None:
        return source.notation.day_first
    example = shown = None
    for text in texts:
        day_first, month_first = dates.to_moment(text, True), dates.to_moment(text, False)
        if (day_first is None) == (month_first is None):
            example = example or (text if day_first != month_first else None)
        elif shown is None:
            # A later cell that is written the other way is then a stray.
            shown = month_first is None
            if usual in (None, shown):
                return shown
    if example is None:
        return usual if shown is None else shown
    # Where the cells go against training, one slip must not change what its neighbours mean.
    if usual is not None and shown is None:
        return usual
    raise _ambiguity(
        source,
        example,
        "could have the day or the month first. Say which with day_first=true or day_first=false.",
    )


def read_times(source: Source) -> Reading:
    others = Distinct.of(source.series.cast(pl.String))
    return _finish(source, np.empty(len(source)), np.arange(len(source)), others, dates.to_time)


def checked(source: Source, reading: Reading, kind: str, fix: str = "") -> Floats:
    """The values of `reading`, once sure that every cell is `kind` or a gap."""
    if reading.strays.size:
        more = f" (nor are {reading.strays.size - 1:,} more)" if reading.strays.size > 1 else ""
        raise source.error(
            reading.strays[0],
            f"is not {kind}{more}. Correct it, or name it in na_values to count it as missing."
            + (f" {fix}" if fix else ""),
        )
    if (infinite := np.isinf(reading.values)).any():
        raise source.error(
            int(infinite.argmax()),
            "is not a finite number. Correct it, or name it in na_values to count it as missing.",
        )
    return reading.values
