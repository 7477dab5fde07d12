"""The way in for every file. Its format is told from its bytes, never from a name or a header."""

import io
from contextlib import ExitStack
from typing import BinaryIO

from stumpwise.app.tables.options import Limits, ReadOptions
from stumpwise.app.tables.reading.delimited import read_delimited
from stumpwise.app.tables.reading.json_text import looks_like_json, read_json
from stumpwise.app.tables.reading.parquet import read_parquet
from stumpwise.app.tables.reading.text import as_utf8, gunzipped
from stumpwise.app.tables.reading.workbook import read_workbook
from stumpwise.app.tables.schema import Schema
from stumpwise.app.tables.table import Table
from stumpwise.core.errors import DataError

_HEAD_BYTES = 4096


def read_table(
    source: bytes | BinaryIO,
    options: ReadOptions = ReadOptions(),
    limits: Limits = Limits(),
    *,
    schema: Schema | None = None,
) -> Table:
    """Read a whole file. A model's `schema` helps to tell the header of a file meant for it."""
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    limits.check_bytes(file.seek(0, io.SEEK_END))
    file.seek(0)
    with ExitStack() as stack:
        if _peek(file).startswith(b"\x1f\x8b"):
            file = gunzipped(file, limits, stack)
        head = _peek(file)
        if not head:
            raise DataError("The file is empty.")
        if head.startswith(b"\xd0\xcf\x11\xe0"):
            raise DataError("This is an old or password-protected Excel file. Save it as xlsx.")
        if head.startswith(b"PAR1\x15"):
            table = read_parquet(file, limits)
        elif head.startswith(b"PK\x03\x04"):
            table = read_workbook(file, options, limits, schema)
        else:
            file = as_utf8(file, stack)
            if looks_like_json(_peek(file)):
                table = read_json(file, options, limits)
            else:
                table = read_delimited(file, options, limits, schema)
    return table.with_options(options)


def _peek(file: BinaryIO) -> bytes:
    start = file.tell()
    head = file.read(_HEAD_BYTES)
    file.seek(start)
    return head
