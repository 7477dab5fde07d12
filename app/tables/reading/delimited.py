"""CSV and its kin, read a block of lines at a time.

polars parses a block whose rows are regular. It pads short rows silently and rejects loose
quoting, so any other block goes through Python's csv module, which can also name the line.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import BinaryIO

import numpy as np
import polars as pl

from stumpwise.app.errors import TooLargeError
from stumpwise.app.tables.cells import decimal_shown, is_zero_padded
from stumpwise.app.tables.names import counted, folded, quoted
from stumpwise.app.tables.options import DecimalMark, Limits, ReadOptions
from stumpwise.app.tables.reading.assembly import assemble
from stumpwise.app.tables.reading.joining import join_pieces
from stumpwise.app.tables.reading.layout import HEAD_ROWS, Row, extent, find_layout
from stumpwise.app.tables.reading.text import not_a_table
from stumpwise.app.tables.schema import Schema
from stumpwise.app.tables.table import Notation, Table, frame_of
from stumpwise.core.errors import DataError
from stumpwise.core.threads import run_together

BLOCK_BYTES = 8 * 1024**2
MAX_LINE_BYTES = 16 * 1024**2
_HEAD_BYTES = 256 * 1024
_SNIFFED_BYTES = 4 * 1024
_SMALL_BLOCK = 16 * 1024
_SPELT_WHOLE = r"^(\+|-?0[0-9])"
_SPELT_FRACTION = _SPELT_WHOLE + r"|^-?[0-9]{16,}$|^[0-9]+[eE][0-9]+$|[nN]"
_BLANK_LINES = re.compile(rb"\n[\r\n]+")
_DELIMITERS = ",;\t|"
# A column with fewer different fractions may hold versions or codes, such as 2.4.
_LEAST_PROOFS = 4
_ENOUGH_PROOFS = 100

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


def read_delimited(
    file: BinaryIO, options: ReadOptions, limits: Limits, schema: Schema | None
) -> Table:
    delimiter = _find_delimiter(file, options, schema)
    lines = _Lines(file, delimiter)
    starts, head = [file.tell()], []
    for row in islice(lines.rows(file.tell() + _HEAD_BYTES, at_least=5), HEAD_ROWS):
        limits.check_shape(1, len(row))
        head.append(row)
        starts.append(file.tell())
    layout = find_layout(head, options, schema)
    limits.check_shape(1, layout.width)
    body = head[layout.first_row :]
    names = [folded(name) for name in options.columns or layout.header or ()]
    names += [""] * (layout.width - len(names))
    shown = _decimal_shown(body, names, delimiter, schema)
    spelt = {folded(name) for name in (*options.verbatim, *([schema.target] if schema else ()))}
    floats = [
        (options.decimal or shown) == "." and (name not in spelt if name else not options.verbatim)
        for name in names[: layout.width]
    ]
    blocks = _Blocks(
        lines,
        width=layout.width,
        shortest=max(extent(layout.header), layout.width // 4) if layout.header else layout.width,
        floats=floats,
        measured=[may and _is_measured(body, column) for column, may in enumerate(floats)],
    )
    file.seek(starts[layout.first_row])
    pieces: list[list[pl.Series]] = [[] for _ in range(layout.width)]
    n_rows = 0
    for block in blocks:
        n_rows += len(block[0])
        limits.check_shape(n_rows, layout.width)
        limits.check_blank_lines(blocks.n_skipped, n_rows)
        for column, piece in zip(pieces, block, strict=True):
            column.append(piece)
    columns = [join_pieces(column or [pl.Series(dtype=pl.String)]) for column in pieces]
    notation = Notation(decimal_shown=shown, delimiter=delimiter)
    return assemble(layout, columns, notation, options, schema)


def _find_delimiter(file: BinaryIO, options: ReadOptions, schema: Schema | None) -> str:
    """The delimiter. If Excel's `sep=;` line names it, the file is left after that line."""
    start = file.tell()
    first = file.readline(16).strip().strip(b'"')
    if len(first) == 5 and first.lower().startswith(b"sep=") and first[4:] in b",;|":
        return options.delimiter or chr(first[4])
    file.seek(start)
    head = (file.read(_SNIFFED_BYTES) + file.readline(_SNIFFED_BYTES)).decode(errors="ignore")
    file.seek(start)
    if head.count("\0") > len(head) // 50:
        raise not_a_table()
    if options.delimiter:
        return options.delimiter
    present = [mark for mark in _DELIMITERS if mark in head]
    if len(present) > 1:
        present = [mark for mark in present if _divides_evenly(head, mark)] or present
    if len(present) < 2:
        return present[0] if present else " " if _spaced_out(head, schema) else ","
    import clevercsv  # slow to import, and most files never get this far

    dialect = clevercsv.Detector().detect(head.replace("\0", ""), delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else max(present, key=head.count)


def _divides_evenly(head: str, delimiter: str) -> bool:
    rows = list(
        csv.reader(io.StringIO(head, newline=None), delimiter=delimiter, skipinitialspace=True)
    )
    # The last row may be cut short.
    widths = {len(row) for row in rows[: max(2, len(rows) - 1)] if row}
    return len(widths) == 1 and widths != {1}


def _spaced_out(head: str, schema: Schema | None) -> bool:
    """Whether spaces divide the lines into equal numbers of cells, and not one cell into words."""
    widths = {len(line.split()) for line in head.splitlines()[:20]} - {0}
    return len(widths) == 1 and widths != {1} and (schema is None or len(schema.columns) > 1)


def _decimal_shown(
    body: list[Row], names: list[str], delimiter: str, schema: Schema | None
) -> DecimalMark | None:
    """The decimal mark that measurements in the first rows prove, unless they prove both."""
    numeric = {folded(c.name) for c in schema.columns if c.type == "numeric"} if schema else set()
    marks: Counter[DecimalMark] = Counter()
    columns = zip(names, zip_longest(*body, fillvalue=""), strict=False)
    for name, cells in columns:
        texts = islice((cell for cell in dict.fromkeys(cells) if "." in cell or "," in cell), 20)
        found = list(filter(None, map(decimal_shown, texts)))
        as_expected = delimiter == "," and "," not in found
        if as_expected or name in numeric or len(found) >= _LEAST_PROOFS:
            marks.update(found)
        if marks.total() >= _ENOUGH_PROOFS:
            break
    # A few cells may be something else, such as the version 1.2 among decimal commas.
    return next((mark for mark, count in marks.items() if count > 0.7 * marks.total()), None)


def _is_measured(body: list[Row], column: int) -> bool:
    """Whether a column starts with such varied fractions that their spelling cannot matter."""
    texts = [row[column].strip() for row in body[:40] if column < len(row)]
    fractions = {text for text in texts if "." in text and not text.endswith(".0")}
    return len(fractions) > max(3, len(texts) // 2) and not any(map(is_zero_padded, texts))


@dataclass(frozen=True)
class _Lines:
    """Python's reading of the file, from wherever it is positioned."""

    file: BinaryIO
    delimiter: str

    def rows(self, end: int, at_least: int = 0) -> Iterator[Row]:
        """Rows up to the first that reaches the byte `end`."""
        start, ran_out = self.file.tell(), False
        of_row: list[str] = []

        def texts() -> Iterator[str]:
            nonlocal ran_out
            while line := self.read_line():
                of_row.append(line.decode())
                yield of_row[-1]
            ran_out = True

        reader = csv.reader(texts(), delimiter=self.delimiter, skipinitialspace=True)
        try:
            for count, row in enumerate(reader, 1):
                if ran_out or (len(of_row) > 1 and self._swallows_lines(of_row)):
                    raise csv.Error
                of_row.clear()
                yield row
                start = self.file.tell()
                if start >= end and count >= at_least:
                    return
        except csv.Error:
            raise DataError(
                f'Line {self.number_at(start)} opens a quotation (") that is never closed. '
                'Close it, and write a quotation mark inside a cell as "".'
            ) from None
        except UnicodeDecodeError:
            raise DataError(
                f"Line {self.number_at(start)} is not UTF-8, unlike the lines before it. "
                "Save the file again as UTF-8."
            ) from None

    def _swallows_lines(self, lines: list[str]) -> bool:
        """Whether a quotation ends in the middle of a later line's cell, as at 6" pipe."""
        tidy = (line if self.delimiter == " " else re.sub('" +', '"', line) for line in lines)
        try:
            list(csv.reader(tidy, delimiter=self.delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            return True
        return False

    def read_line(self) -> bytes:
        line = self.file.readline(MAX_LINE_BYTES)
        if len(line) == MAX_LINE_BYTES:
            raise TooLargeError(
                f"Line {self.number_at(self.file.tell() - 1)} is longer than "
                f"{MAX_LINE_BYTES:,} bytes. Put each row on its own line."
            )
        return line

    def number_at(self, offset: int) -> int:
        self.file.seek(0)
        sizes = (min(BLOCK_BYTES, offset - start) for start in range(0, offset, BLOCK_BYTES))
        return 1 + sum(self.file.read(size).count(b"\n") for size in sizes)


@dataclass
class _Blocks:
    lines: _Lines
    width: int
    shortest: int  # a row may leave out some unnamed columns at the end
    floats: list[bool]  # columns in which 1.234 is a fraction, and its spelling does not matter
    measured: list[bool]  # columns to parse straight to floats
    regular: bool = True  # whether the last block was, so that reading ahead is likely to pay
    n_skipped: int = 0  # blank lines that were passed over one by one

    def __iter__(self) -> Iterator[list[pl.Series]]:
        file = self.lines.file
        while True:
            start, block = file.tell(), self._next_block()
            if not block:
                return
            end, first, second = file.tell(), None, None
            if self.regular and (following := self._next_block()):
                first, second = self._both(block, following)
            if first and second:
                yield from (first, second)
            else:
                file.seek(end)
                yield first or self._columns(self._by_any_means(start, block))

    def _next_block(self) -> bytes:
        file = self.lines.file
        block = file.read(BLOCK_BYTES)
        if len(block) < BLOCK_BYTES:
            return block
        if end := block.rfind(b"\n") + 1:
            file.seek(end - BLOCK_BYTES, io.SEEK_CUR)
            return block[:end]
        return block + self.lines.read_line()

    def _both(self, *blocks: bytes) -> list[list[pl.Series] | None]:
        """Regular blocks, side by side: one alone leaves polars' threads idle much of the time."""
        found: list[list[pl.Series] | None] = [None, None]

        def read(i: int) -> None:
            if len(blocks[i]) > _SMALL_BLOCK and (frame := self._regular(blocks[i])) is not None:
                found[i] = self._columns(frame)

        run_together(read, 2)
        return found

    def _by_any_means(self, start: int, block: bytes) -> pl.DataFrame:
        frame = self._regular(block, relax=True) if len(block) > _SMALL_BLOCK else None
        self.regular = frame is not None
        if frame is None and len(block) > _SMALL_BLOCK and self.width > 1:
            frame = self._without_blank_lines(block)
        if frame is None:
            self.lines.file.seek(start)
            frame = self._line_by_line(start + len(block))
        return frame

    def _columns(self, frame: pl.DataFrame) -> list[pl.Series]:
        return list(map(_compact, frame.get_columns(), self.floats, strict=True))

    def _without_blank_lines(self, block: bytes) -> pl.DataFrame | None:
        # Between quotation marks, a blank line is part of a cell.
        dense = (
            block.strip(b"\r\n")
            if b'"' in block
            else _BLANK_LINES.sub(b"\n", block).lstrip(b"\r\n")
        )
        if not dense:
            return frame_of([pl.Series(dtype=pl.String)] * self.width)
        had_blanks = len(dense) < len(block) - 2 or block.endswith(b"\n\n")
        return self._regular(dense, relax=True) if had_blanks else None

    def _regular(self, block: bytes, *, relax: bool = False) -> pl.DataFrame | None:
        """The block as polars reads it, if that is sure to be right.

        With `relax`, a cell that is not a number ends the parsing of columns straight to floats.
        """
        delimiter = self.lines.delimiter
        mark, has_quotes = delimiter.encode(), b'"' in block
        # A flood of blank lines would be padded to the full width.
        too_short = _count(block, b"\n") * self.width > len(block)
        loose = has_quotes and (
            mark + b' "' in block or b'\n "' in block or _count(block, b'"') % 2
        )
        if too_short or loose or delimiter == " " or self.width == 1:
            return None
        frame = self._parse(block, has_quotes)
        if frame is None and relax and any(self.measured):
            self.measured = [False] * self.width
            frame = self._parse(block, has_quotes)
        if frame is None or not frame.to_series(self.width - 1).has_nulls():
            return frame
        texts = [column for column in frame if column.dtype == pl.String] if has_quotes else []
        in_cells = sum(text.str.count_matches(delimiter, literal=True).sum() for text in texts)
        complete = _count(block, mark) - int(in_cells) == len(frame) * (self.width - 1)
        return frame if complete else None

    def _parse(self, block: bytes, has_quotes: bool) -> pl.DataFrame | None:
        types = {
            str(i): pl.Float64 if plain else pl.String for i, plain in enumerate(self.measured)
        }
        try:
            return pl.read_csv(
                io.BytesIO(block),
                has_header=False,
                separator=self.lines.delimiter,
                quote_char='"' if has_quotes else None,  # a fifth quicker
                schema=types,
            )
        except pl.exceptions.PolarsError, OSError:
            return None

    def _line_by_line(self, end: int) -> pl.DataFrame:
        rows: list[Row] = []
        blank_lines = 0
        start = self.lines.file.tell()
        for row in self.lines.rows(min(end, start + BLOCK_BYTES // 4)):
            if len(row) != self.width or (self.width == 1 and not row):
                if not extent(row):
                    blank_lines += 1
                    self.n_skipped += 1
                    start = self.lines.file.tell()
                    continue
                if len(row) < self.shortest or extent(row) > self.width:
                    raise self._ragged(start, row)
                row = [*row, *[""] * (self.width - len(row))][: self.width]
            if self.width == 1:
                # With one column, a blank line between rows is how an empty cell is written.
                rows += [[""]] * blank_lines
            rows.append(row)
            blank_lines, start = 0, self.lines.file.tell()
        columns = zip(*rows, strict=True) if rows else [()] * self.width
        return frame_of(
            pl.Series(values=[cell or None for cell in column], dtype=pl.String)
            for column in columns
        )

    def _ragged(self, start: int, row: Row) -> DataError:
        delimiter = quoted(self.lines.delimiter)
        if len(row) > self.width:
            fix = f"Put quotation marks around a cell that contains {delimiter}"
        else:
            fix = "Give every line all its cells, even empty ones"
        return DataError(
            f"Line {self.lines.number_at(start)} has {counted(len(row), 'cell')}, but the table "
            f"has {counted(self.width, 'column')}. It starts with {quoted(row[0])}. {fix}; "
            f"if {delimiter} does not separate the cells, set `delimiter`."
        )


def _count(block: bytes, byte: bytes) -> int:
    # Several times quicker than bytes.count, and it lets other threads run.
    codes, step = np.frombuffer(block, dtype=np.uint8), 256 * 1024
    pieces = (codes[start : start + step] for start in range(0, len(codes), step))
    return sum(int(np.count_nonzero(piece == byte[0])) for piece in pieces)


def _compact(column: pl.Series, floats: bool) -> pl.Series:
    """The column as numbers, if it holds nothing else and none has digits that they would lose."""
    if column.dtype != pl.String:
        return column
    for kind in (pl.Int64, pl.Float64) if floats else (pl.Int64,):
        if column.head(16).cast(kind, strict=False).null_count() > column.head(16).null_count():
            continue
        numbers = column.cast(kind, strict=False)
        if numbers.null_count() == column.null_count():
            if kind is pl.Int64:
                return column if column.str.contains(_SPELT_WHOLE).any() else numbers
            merges = numbers.n_unique() < column.n_unique()  # as 1.1 and 1.10 would
            return column if merges or column.str.contains(_SPELT_FRACTION).any() else numbers
    return column
