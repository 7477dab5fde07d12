"""Where the table lies in a grid of cells: its title lines, its header and its blank parts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from stumpwise.app.tables import cells, dates
from stumpwise.app.tables.names import counted, folded, trimmed
from stumpwise.app.tables.options import ReadOptions
from stumpwise.app.tables.reading.rows import check_unique, positional_names
from stumpwise.app.tables.schema import Schema
from stumpwise.app.tables.table import Notation, Table, frame_of
from stumpwise.core.errors import DataError

HEAD_ROWS = 200
_MOST_TITLE_LINES = 30
# With this few columns, a row of empty cells is as likely a row to score as a spacer.
_NARROW = 3

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    first_row: int  # where the data starts among the rows of the head
    header: list[str] | None
    width: int
    warnings: tuple[str, ...] = ()


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def extent(row: Row) -> int:
    """The row's length without the empty cells at its end."""
    return next((len(row) - i for i, cell in enumerate(reversed(row)) if cell.strip()), 0)


def find_layout(head: Sequence[Row], options: ReadOptions, schema: Schema | None) -> Layout:
    used = [position for position, row in enumerate(head) if filled(row)]
    if not used:
        raise DataError("The file has no rows.")
    expected = {folded(name) for name in options.columns or (schema.inputs if schema else ())}
    named = [
        position
        for position in used[:_MOST_TITLE_LINES]
        if 2 * len(expected.intersection(map(folded, head[position]))) > len(expected)
    ]
    top = named[0] if named and options.header is not False else _first_of_table(head, used)
    first, body = head[top], [head[position] for position in used if position > top]
    has_header = options.header
    warnings = []
    if has_header is None:
        has_header = bool(named) or _is_header(first, body, options, expected)
    if titles := used.index(top):
        warnings.append(f"Skipped {counted(titles, 'title line')} above the table.")
    if options.header is None and not has_header and not options.columns:
        warnings.append(
            "The first line looks like data, so columns are taken by position. "
            "If it is a header, say header=true."
        )
    if options.header is None and has_header and options.columns and not named:
        warnings.append(
            "The first line looks like a header, so `columns` replaces it. "
            "If it is data, say header=false."
        )
    if not has_header:
        return Layout(top, None, len(first), tuple(warnings))
    header = [trimmed(name) for name in first]
    if _lacks_index_name(header, body):
        header.insert(0, "")
    return Layout(top + 1, header, len(header), tuple(warnings))


def _first_of_table(head: Sequence[Row], used: list[int]) -> int:
    """The first row that is not a title: one with too few cells, above a row that is all names."""
    width = Counter(len(head[position]) for position in reversed(used)).most_common(1)[0][0]
    fullest = max(filled(head[position]) for position in used)
    for position in used[:_MOST_TITLE_LINES]:
        row = head[position]
        short = len(row) < width and not _lacks_index_name(row, head[position + 1 :])
        sparse = filled(row) <= max(1, fullest // 3) and fullest > 1
        # An index beside one named column leaves only the second cell filled.
        if not (short or sparse) or (len(row) == 2 == width and not row[0].strip()):
            names_only = not any(map(_is_value, row))
            alone = all(filled(head[above]) == 1 for above in used if above < position)
            return position if names_only or (alone and len(head[used[0]]) == 1) else used[0]
    return used[0]


def _lacks_index_name(header: Row, body: Sequence[Row]) -> bool:
    """R's write.table leaves the name of its row numbers out of the header altogether."""
    return len(body) > 1 and all(
        len(row) == len(header) + 1 and row[0].strip() == str(number) and bool(row[-1].strip())
        for number, row in enumerate(body[:3], 1)
    )


def _is_value(text: str) -> bool:
    """Whether the cell holds a number, a boolean or a date, rather than a name or a gap."""
    return not cells.is_marker(text) and (
        cells.to_number(text) is not None
        or text.strip().lower() in cells.BOOLEANS
        or dates.to_moment(text, True) is not None
        or dates.to_moment(text, False) is not None
    )


def _is_header(first: Row, body: list[Row], options: ReadOptions, expected: set[str]) -> bool:
    if not options.columns and expected.intersection(map(folded, first)):
        return True
    names_over_values = like_the_rest = 0
    gaps = cells.Gaps(tuple(map(cells.as_text, options.na_values)))
    for position, cell in enumerate(first):
        if cells.is_marker(cell) or cell in gaps:
            continue
        below = [row[position].strip() for row in body[:50] if position < len(row)]
        below = [text for text in below if not cells.is_marker(text)]
        if not _is_value(cell) and below and 2 * sum(map(_is_value, below)) > len(below):
            names_over_values += 1
        elif _is_value(cell) or cell.strip() in below:
            like_the_rest += 1
    # One word above numbers makes a header, unless names were given and the row is much like data.
    if names_over_values > (like_the_rest if options.columns else 0) or _counts_up(first, body):
        return True
    if options.columns or not like_the_rest:
        return not options.columns
    # Among words alone, one name may happen to be a value too. Years make names as well.
    words = [cell for cell in first if cell.strip() and not _is_value(cell)]
    if len(words) == filled(first):
        return 2 * like_the_rest <= len(words)
    years = [cell.strip() for cell in first if _is_value(cell)]
    return len(years) > 1 and _are_years(years) and not (body and _are_years(body[0][-1:]))


def _are_years(texts: Sequence[str]) -> bool:
    return all(len(t) == 4 and t.isdecimal() and "1900" <= t <= "2100" for t in texts) and (
        list(texts) == sorted(set(texts))
    )


def _counts_up(first: Row, body: list[Row]) -> bool:
    """Whether the row is 0, 1, 2, ..., as pandas names the columns of an array, over fractions."""
    numbered = [cell.strip() for cell in first if cell.strip().isdecimal()]
    if len(numbered) < 3 or numbered != [str(number) for number in range(len(numbered))]:
        return False
    return len(numbered) > 4 or any("." in cell for row in body[:5] for cell in row)


def assemble(
    layout: Layout,
    columns: list[pl.Series],
    notation: Notation,
    options: ReadOptions,
    schema: Schema | None,
) -> Table:
    """Name the columns, and drop blank rows and columns that have neither name nor cells."""
    blank = [_is_blank(column) for column in columns]
    names = _names(layout, blank, options, schema)
    kept = [position for position, name in enumerate(names) if name is not None]
    columns = [columns[position] for position in kept]
    warnings = list(layout.warnings)
    scored = schema is not None and len(columns) <= _NARROW
    if columns and not scored and all(map(_has_blanks, columns)):
        frame = frame_of(columns)
        empty = frame.select(pl.all_horizontal(map(_blank_cells, frame.columns, frame.dtypes)))
        spacers = empty.to_series()
        used = (~spacers).arg_true()
        if len(used) and (inside := used[-1] + 1 - len(used)):
            warnings.append(f"Skipped {counted(inside, 'row')} with every cell empty.")
        columns = frame.filter(~spacers).get_columns()
    if not columns or not len(columns[0]):
        raise DataError("The file has a header but no rows. If it has no header, say header=false.")
    return Table(tuple(name for name in names if name), tuple(columns), notation, tuple(warnings))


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
