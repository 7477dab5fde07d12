"""Excel workbooks."""

import re
import zipfile
import zlib
from dataclasses import replace
from typing import IO, Any, BinaryIO

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from stumpwise.app.errors import TooLargeError
from stumpwise.app.tables.cells import as_text
from stumpwise.app.tables.names import listed, match_names, quoted
from stumpwise.app.tables.options import Limits, ReadOptions
from stumpwise.app.tables.reading.assembly import assemble
from stumpwise.app.tables.reading.layout import HEAD_ROWS, find_layout
from stumpwise.app.tables.reading.rows import series_of
from stumpwise.app.tables.reading.text import not_a_table
from stumpwise.app.tables.schema import Schema
from stumpwise.app.tables.table import Notation, Table
from stumpwise.core.errors import DataError

Grid = list[list[Any]]

_PIECE = 1024**2
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)
_ZIP_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}  # the two that a workbook may use
# calamine lays out the whole rectangle between the furthest cells, at 32 bytes each.
_MOST_SPANNED_CELLS = 100_000_000
_FREE_SPAN = 5_000_000
# The address of a cell that has content: its tag does not close itself.
_addresses = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br\s*=\s*["']([A-Za-z]{1,9})(\d{1,12})[^<>]*(?<!/)>"""
).findall


def read_workbook(
    file: BinaryIO, options: ReadOptions, limits: Limits, schema: Schema | None
) -> Table:
    try:
        _check_size(file, limits)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as workbook:
            grid, warnings = _chosen_sheet(workbook, options.sheet)
    except DataError:
        raise
    except _DAMAGE as error:
        raise DataError(
            f"The workbook is damaged or locked ({quoted(error)}). Save it again as xlsx."
        ) from None
    limits.check_shape(len(grid) - HEAD_ROWS, len(grid[0]))
    head = [[_as_text(cell) for cell in row] for row in grid[:HEAD_ROWS]]
    layout = find_layout(head, options, schema)
    layout = replace(layout, warnings=(*warnings, *layout.warnings))
    rows = grid[layout.first_row :]
    limits.check_shape(len(rows), layout.width)
    columns = [series_of("", [_cell(row[i]) for row in rows]) for i in range(len(grid[0]))]
    if not rows:
        columns = [pl.Series(dtype=pl.String) for _ in columns]
    return assemble(layout, columns, Notation(typed=True), options, schema)


def _check_size(file: BinaryIO, limits: Limits) -> None:
    with zipfile.ZipFile(file) as archive:
        methods = {member.compress_type for member in archive.infolist()}
        if "xl/workbook.xml" not in archive.namelist() or not methods <= _ZIP_METHODS:
            raise not_a_table()
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with archive.open(member) as content:
                _check_span(content)


def _check_span(content: IO[bytes]) -> None:
    n_rows = n_columns = n_cells = 0
    tail = b""
    while piece := content.read(_PIECE):
        if found := _addresses(tail + piece):
            letters, numbers = zip(*found, strict=True)
            n_rows = max(n_rows, *map(int, set(numbers)))
            n_columns = max(n_columns, *map(_column_number, set(letters)))
            n_cells += len(found)
        tail = piece[-256:]
    if n_rows * n_columns > min(_MOST_SPANNED_CELLS, max(_FREE_SPAN, 100 * n_cells)):
        raise TooLargeError(
            f"A sheet has cells as far as row {n_rows:,} and column {n_columns:,}. "
            "Delete any stray cells outside the table, or save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(reversed(letters.upper())))


def _chosen_sheet(workbook: CalamineWorkbook, wanted: str | None) -> tuple[Grid, list[str]]:
    """Its cells, and a warning if other sheets might have been meant."""
    names = workbook.sheet_names
    if wanted is None:
        sheets = sorted(
            workbook.sheets_metadata, key=lambda s: s.visible != SheetVisibleEnum.Visible
        )
        candidates = [sheet.name for sheet in sheets]
    elif found := match_names([wanted], names):
        candidates = [found[wanted]]
    elif wanted in map(str, range(1, len(names) + 1)):
        candidates = [names[int(wanted) - 1]]
    else:
        raise DataError(f"There is no sheet {quoted(wanted)}. The sheets are {listed(names)}.")
    first = None
    tables = []
    for name in candidates:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        # A cover sheet has a note or two, and no table.
        if sheet.height > 1 and sheet.width > 1:
            tables.append(sheet.name)
        if sheet.height and (first is None or tables == [sheet.name]):
            first = sheet
    if first is None:
        raise DataError(
            f"There is no data in {listed(candidates)}. Choose a `sheet` that has some."
        )
    warning = f"Read the sheet {quoted(first.name)}, not {listed(tables[1:])}. `sheet` chooses."
    return _unmerged(first), [warning] * (len(tables) > 1)


def _unmerged(sheet: CalamineSheet) -> Grid:
    """A cell that is merged down a column, as pandas writes an index, counts in each row."""
    grid: Grid = sheet.to_python()
    (top, left), done = sheet.start or (0, 0), dict[int, int]()
    for (first, column), (last, last_column) in sorted(sheet.merged_cell_ranges or ()):
        if column == last_column and first >= top and 0 <= column - left < sheet.width:
            # Overlapping ranges would otherwise take quadratic time.
            for row in range(max(first, done.get(column, 0)) - top, min(last + 1 - top, len(grid))):
                grid[row][column - left] = grid[first - top][column - left]
            done[column] = max(last, done.get(column, 0))
    return grid


def _cell(value: object) -> object:
    """Excel has no integers, and calamine gives empty cells as empty text."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return None if value == "" else value


def _as_text(value: object) -> str:
    cell = _cell(value)
    return as_text(cell) if isinstance(cell, bool) else "" if cell is None else str(cell)
