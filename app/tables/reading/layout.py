"""Where the table lies in a grid of cells: its title lines and its header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from stumpwise.app.tables import cells, dates
from stumpwise.app.tables.names import counted, folded, trimmed
from stumpwise.app.tables.options import ReadOptions
from stumpwise.app.tables.schema import Schema
from stumpwise.core.errors import DataError

HEAD_ROWS = 200
_MOST_TITLE_LINES = 30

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
    used = [position for position, row in enumerate(head) if any(map(str.strip, row))]
    if not used:
        raise DataError("The file has no rows.")
    expected = {folded(name) for name in options.columns or (schema.inputs if schema else ())}
    naming = (
        position
        for position in used[: _MOST_TITLE_LINES if expected else 0]
        if 2 * len(expected.intersection(map(folded, head[position]))) > len(expected)
    )
    named = list(islice(naming, 1))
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
    if (position := _header_after_preamble(head, used, fullest)) is not None:
        return position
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


def _header_after_preamble(head: Sequence[Row], used: list[int], fullest: int) -> int | None:
    """A row of names over values that a blank row, or `# comments`, set off from what is above."""
    for count, position in enumerate(used[1:_MOST_TITLE_LINES], 1):
        row, above = head[position], [head[earlier] for earlier in used[:count]]
        commented = all(line[0].startswith("# ") for line in above)
        set_off = position - 1 not in used and row not in above
        no_table_above = count == 1 or all(filled(line) < fullest for line in above)
        if (
            (commented or (set_off and no_table_above))
            and filled(row) >= max(fullest - 1, 2)
            and not any(_is_value(cell) or cell.startswith("# ") for cell in row)
            and _names_over_values(row, [head[later] for later in used[count + 1 :]])
        ):
            return position
    return None


def _names_over_values(row: Row, body: Sequence[Row]) -> list[int]:
    """The places where the row has a word, and the rows below mostly numbers or dates."""
    return [
        place
        for place, cell in enumerate(row)
        if not cells.is_marker(cell)
        and not _is_value(cell)
        and 2 * sum(map(_is_value, below := _below(body[:50], place))) > len(below)
    ]


def _below(body: Sequence[Row], place: int) -> list[str]:
    texts = (row[place].strip() for row in body if place < len(row))
    return [text for text in texts if not cells.is_marker(text)]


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
    gaps = cells.Gaps(tuple(map(cells.as_text, options.na_values)))
    first = ["" if cells.is_marker(cell) or cell in gaps else cell.strip() for cell in first]
    values = [cell for cell in first if _is_value(cell)]
    # One word above numbers makes a header, unless names were given and the row is much like data.
    if len(_names_over_values(first, body)) > (len(values) if options.columns else 0):
        return True
    if _counts_up(first, body):
        return True
    if options.columns:
        return False
    columns = [
        (cell, Counter(_below(body, place)))
        for place, cell in enumerate(first)
        if cell and not _is_value(cell)
    ]
    n_repeated = sum(cell in below for cell, below in columns)
    if not values:
        # Among words alone, one name may happen to be a value too.
        return 2 * n_repeated <= len(columns)
    if n_repeated or not all(map(str.isdecimal, values)):
        return False
    # Whole numbers may be names: years, or beside a word that its column of few words never has.
    years = len(values) > 1 and _are_years(values) and not (body and _are_years(body[0][-1:]))
    return years or any(min(below.values(), default=0) > 1 for _, below in columns)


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
