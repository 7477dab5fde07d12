"""Making a `Table` of the columns under a header: naming them, and dropping what is blank."""

from collections import Counter

import polars as pl

from stumpwise.app.tables.names import counted
from stumpwise.app.tables.options import ReadOptions
from stumpwise.app.tables.reading.layout import Layout
from stumpwise.app.tables.reading.rows import check_unique, positional_names
from stumpwise.app.tables.schema import Schema
from stumpwise.app.tables.table import Notation, Table, frame_of
from stumpwise.core.errors import DataError

# With this few columns, a row of empty cells is as likely a row to score as a spacer.
_NARROW = 3


def assemble(
    layout: Layout,
    columns: list[pl.Series],
    notation: Notation,
    options: ReadOptions,
    schema: Schema | None,
) -> Table:
    """Name the columns, and drop blank rows and columns that have neither name nor cells."""
    warnings = list(layout.warnings)
    if (repeats := _header_repeats(layout, columns)) is not None:
        warnings.append(f"Skipped {counted(int(repeats.sum()), 'line')} repeating the header.")
        columns = [column.filter(~repeats) for column in columns]
    blank = [_is_blank(column) for column in columns]
    names = _names(layout, blank, options, schema)
    kept = [position for position, name in enumerate(names) if name is not None]
    columns = [columns[position] for position in kept]
    scored = schema is not None and len(columns) <= _NARROW
    if columns and not scored and all(map(_has_blanks, columns)):
        frame = frame_of(columns)
        empty = frame.select(
            pl.all_horizontal(map(_blank_cells, frame.columns, frame.dtypes, strict=True))
        )
        spacers = empty.to_series()
        used = (~spacers).arg_true()
        if len(used) and (inside := used[-1] + 1 - len(used)):
            warnings.append(f"Skipped {counted(inside, 'row')} with every cell empty.")
        columns = frame.filter(~spacers).get_columns()
    if not columns or not len(columns[0]):
        raise DataError("The file has a header but no rows. If it has no header, say header=false.")
    return Table(tuple(name for name in names if name), tuple(columns), notation, tuple(warnings))


def _header_repeats(layout: Layout, columns: list[pl.Series]) -> pl.Series | None:
    """The rows that hold the header again, as where files were joined, if there are any."""
    named = [
        (name, cells) for name, cells in zip(layout.header or (), columns, strict=False) if name
    ]
    if len(named) < 2 or any(cells.dtype != pl.String for _, cells in named):
        return None
    repeats = pl.repeat(True, len(columns[0]), eager=True)
    for name, cells in named:
        repeats &= cells.str.strip_chars(' "\ufeff').eq_missing(name)
        if not repeats.any():
            return None
    return repeats


def _blank_cells(name: str, dtype: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    return column.str.strip_chars().fill_null("") == "" if dtype == pl.String else column.is_null()


def _has_blanks(column: pl.Series) -> bool:
    if column.has_nulls() or column.dtype != pl.String:
        return column.has_nulls()
    return bool(column.str.contains(r"^\s*$").any())


def _is_blank(column: pl.Series) -> bool:
    if column.dtype != pl.String or not column.count():
        return not column.count()
    return not (column[0] or "").strip() and not column.str.contains(r"\S").any()


def _names(
    layout: Layout, blank: list[bool], options: ReadOptions, schema: Schema | None
) -> list[str | None]:
    """Each column's name, with `None` for one to drop."""
    header = (layout.header or []) + [""] * (len(blank) - len(layout.header or []))
    real = [position for position, name in enumerate(header) if name or not blank[position]]
    if layout.header is not None and not options.columns:
        given = told_apart([header[i] or f"Unnamed: {place}" for place, i in enumerate(real)])
    else:
        inner = list(range(real[0], real[-1] + 1)) if real else []
        offers = [options.columns] if options.columns else []
        offers = offers or ([schema.inputs, schema.header] if schema else [])
        spans = (range(len(blank)), inner, real)
        fitting = [(span, names) for span in spans for names in offers if len(span) == len(names)]
        if options.columns and not fitting:
            raise DataError(
                f"`columns` has {counted(len(options.columns), 'name')}, but the file has "
                f"{counted(len(inner), 'column')}. Name every column, in order."
            )
        span, chosen = fitting[0] if fitting else (inner, positional_names(len(inner)))
        real, given = list(span), list(chosen)
        check_unique(given)
        if not all(given):
            raise DataError("A name in `columns` is empty. Name every column, in order.")
    by_position = dict(zip(real, given, strict=True))
    return [by_position.get(position) for position in range(len(blank))]


def told_apart(names: list[str]) -> list[str]:
    """Repeated names get a suffix, as in pandas: a, a.1, a.2."""
    taken, repeats = set(names), Counter[str]()
    unique = []
    for name in names:
        new = name
        while repeats[name] and new in taken:
            new = f"{name}.{repeats[name]}"
            repeats[name] += new in taken
        repeats[name] += 1
        taken.add(new)
        unique.append(new)
    return unique
