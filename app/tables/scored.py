"""Predictions as a file: one row for each row sent, in the same order."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stumpwise.app.tables.cells import BOOLEANS
from stumpwise.app.tables.reading.assembly import told_apart
from stumpwise.app.tables.schema import Label, Schema
from stumpwise.app.tables.table import Table
from stumpwise.core.arrays import Floats

Format = Literal["csv", "jsonl", "parquet"]

MEDIA_TYPES: dict[str, Format] = {
    "text/csv": "csv",
    "application/x-ndjson": "jsonl",
    "application/jsonl": "jsonl",
    "application/x-jsonlines": "jsonl",
    "application/vnd.apache.parquet": "parquet",
    "application/x-parquet": "parquet",
    "application/parquet": "parquet",
}

# Spreadsheets run a cell that starts so. Some also split a cell at ; or a tab, whatever its quotes.
_FORMULA = r"(^|[;\t\r\n])([\s\x22]*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}])"
_NUMBER = r"^\s*[+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?\s*$"


def write_scored(
    format: Format,
    schema: Schema,
    predicted: NDArray[Any],
    probabilities: Floats | None,
    *,
    table: Table | None = None,
    id_columns: Sequence[str] = (),
    extra: Mapping[str, NDArray[Any]] | None = None,
) -> bytes:
    """The id columns, `prediction`, `probability_CLASS` for each class, and any `extra` columns."""
    if schema.classes is None:
        results = [("prediction", pl.Series(predicted))]
    else:
        results = [("prediction", pl.Series(schema.classes).gather(predicted.astype(np.int64)))]
    if schema.classes is not None and probabilities is not None:
        pairs = zip(schema.classes, probabilities.T, strict=True)
        results += [(f"probability_{_spelt(label)}", pl.Series(p)) for label, p in pairs]
    results += [(name, pl.Series(values)) for name, values in (extra or {}).items()]
    ids = []
    if table is not None:
        found = dict.fromkeys(table.find(name, "id column") for name in id_columns)
        ids = [(name, table[name]) for name in found]
    names, columns = map(list, zip(*results, *ids, strict=True))
    if format == "csv":
        columns = list(map(_inert, columns))
        # Compiling the patterns would take longer than writing a thousand rows.
        if not all(name.isascii() and name.isidentifier() for name in names):
            names = _inert(pl.Series(names)).to_list()
    # The results are named first, so that an id column called "prediction" is the one to yield.
    named = [column.alias(name) for name, column in zip(told_apart(names), columns, strict=True)]
    frame = pl.DataFrame(named[len(results) :] + named[: len(results)])
    output = io.BytesIO()
    if format == "csv":
        frame.write_csv(output)
    elif format == "jsonl":
        frame.write_ndjson(output)
    else:
        frame.write_parquet(output)
    return output.getvalue()


def _spelt(label: Label) -> str:
    return BOOLEANS[label] if isinstance(label, bool) else str(label)


def _inert(column: pl.Series) -> pl.Series:
    """Text with an apostrophe before anything that a spreadsheet would run."""
    if column.dtype != pl.String:
        return column
    defused = column.str.replace_all(_FORMULA, "${1}'${2}").str.replace(r"^([\t\r])", "'${1}")
    return column.zip_with(column.str.contains(_NUMBER).fill_null(True), defused)
