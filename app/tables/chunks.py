"""A table as pieces of bytes for the database.

A chunk is one line of JSON and then some rows as an Arrow IPC file, with columns named by
position. The line holds the format's version and, in the first chunk, all else about the table.
"""

import io
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import orjson
import polars as pl

from stumpwise.app.tables.table import Notation, Table, frame_of
from stumpwise.core.errors import DataError

FORMAT = 1
# Copying a chunk holds the GIL, so they are only as large as their columns' overhead calls for.
_COLUMN_BYTES = 32 * 1024
_LEAST_BYTES, _MOST_BYTES = 4 * 1024**2, 8 * 1024**2


def to_chunks(table: Table, chunk_bytes: int | None = None) -> Iterator[bytes]:
    frame = frame_of(table.columns)
    chunk_bytes = chunk_bytes or min(max(_COLUMN_BYTES * frame.width, _LEAST_BYTES), _MOST_BYTES)
    # Text has an offset for each cell besides its bytes.
    size = int(frame.estimated_size()) + 8 * len(table) * frame.dtypes.count(pl.String())
    step = max(1, len(table) * chunk_bytes // max(size, 1))
    about = {
        "names": table.names,
        "notation": asdict(table.notation),
        "warnings": table.warnings,
        "unreadable": table.unreadable,
    }
    for start in range(0, max(len(table), 1), step):
        chunk = io.BytesIO()
        chunk.write(orjson.dumps({"format": FORMAT, **(about if start == 0 else {})}) + b"\n")
        frame.slice(start, step).write_ipc(chunk, compat_level=pl.CompatLevel.oldest())
        yield chunk.getvalue()


def from_chunks(chunks: Iterable[bytes]) -> Table:
    about: dict[str, Any] = {}
    frames = []
    for chunk in chunks:
        line, _, rows = bytes(chunk).partition(b"\n")
        about |= orjson.loads(line)
        if about["format"] != FORMAT:
            raise DataError("This dataset was stored by a newer Stumpwise. Upgrade to read it.")
        frames.append(pl.read_ipc(rows))
    if not frames:
        raise DataError("This dataset has no rows. It may have been deleted.")
    notation = about["notation"] | {"na_values": tuple(about["notation"]["na_values"])}
    return Table(
        tuple(about["names"]),
        tuple(pl.concat(frames, rechunk=False).get_columns()),
        Notation(**notation),
        tuple(about["warnings"]),
        about["unreadable"],
    )
