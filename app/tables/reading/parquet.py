"""Parquet files. pyarrow reads them, because a damaged one can make polars abort the process."""

from collections.abc import Iterator
from typing import BinaryIO

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from stumpwise.app.tables.names import quoted
from stumpwise.app.tables.options import Limits
from stumpwise.app.tables.reading.frames import plain_column
from stumpwise.app.tables.reading.joining import join_pieces
from stumpwise.app.tables.table import Notation, Table
from stumpwise.core.errors import DataError

_BATCH_CELLS = 4_000_000
_LEAST_BATCH_ROWS = 100_000
_FLAT_TYPES = (
    pa.types.is_boolean,
    pa.types.is_decimal,
    pa.types.is_floating,
    pa.types.is_integer,
    pa.types.is_large_string,
    pa.types.is_null,
    pa.types.is_string,
    pa.types.is_string_view,
    pa.types.is_temporal,
)
_DAMAGE = (
    pa.ArrowException,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    OSError,
    UnicodeDecodeError,
)


def read_parquet(file: BinaryIO, limits: Limits) -> Table:
    try:
        return _read(pa.BufferReader(file.read()), limits)
    except _DAMAGE:
        raise DataError("The Parquet file is damaged or cut short. Send it again.") from None


def _read(content: pa.BufferReader, limits: Limits) -> Table:
    metadata = pq.read_metadata(content)
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_bytes(sum(group.total_byte_size for group in groups))
    # As dictionaries, so that repeated text is measured before it is spelt out.
    parquet = pq.ParquetFile(
        content,
        metadata=metadata,
        read_dictionary=range(metadata.num_columns),
        page_checksum_verification=True,
        arrow_extensions_enabled=False,
    )
    fields = parquet.schema_arrow
    flat = [field.name for field in fields if _is_plain(field)]
    if len(set(fields.names)) < len(fields):
        raise DataError("Two columns of the Parquet file have the same name. Rename one.")
    pieces = list(_batches(parquet, flat, limits)) if flat else []
    if not pieces:
        raise DataError("The Parquet file has no rows, or no column of single values.")
    warnings = tuple(
        f"Skipped the column {quoted(field.name)}, whose cells are not single, plain values."
        for field in fields
        if not _is_plain(field)
    )
    columns = tuple(join_pieces(list(column)) for column in zip(*pieces, strict=True))
    return Table(tuple(flat), columns, Notation(typed=True), warnings)


def _is_plain(field: pa.Field) -> bool:
    """An extension type, such as pandas' periods, means something else than it stores."""
    return _is_flat(field.type) and b"ARROW:extension:name" not in (field.metadata or {})


def _is_flat(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _is_flat(kind.value_type)
    return any(test(kind) for test in _FLAT_TYPES)


def _batches(parquet: pq.ParquetFile, flat: list[str], limits: Limits) -> Iterator[list[pl.Series]]:
    n_rows = text_bytes = 0
    size = max(_BATCH_CELLS // len(flat), _LEAST_BATCH_ROWS)
    for batch in parquet.iter_batches(size, columns=flat):
        n_rows += len(batch)
        limits.check_shape(n_rows, len(flat))
        pieces = [_series(cells) for cells in batch.select(flat).columns]
        for piece in pieces:
            if piece.dtype == pl.String:
                text_bytes += int(piece.str.len_bytes().cast(pl.Int64).sum())
        limits.check_bytes(text_bytes)
        yield pieces


def _series(cells: pa.Array) -> pl.Series:
    cells.validate(full=True)
    if pa.types.is_dictionary(cells.type):
        return _series(cells.dictionary).gather(pl.Series(cells.indices))
    if pa.types.is_decimal256(cells.type):
        cells = cells.cast(pa.float64())
    return plain_column(pl.Series(cells))
