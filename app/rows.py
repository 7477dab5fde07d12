"""The forms in which Python users hold their rows, told apart without importing any library."""

import os
from collections.abc import Mapping, Sequence, Sized
from typing import IO, Any, Protocol

from stumpwise.app.files import FilePath


class Shaped(Protocol):
    """A numpy matrix, or a pandas or polars data frame."""

    @property
    def shape(self) -> tuple[int, ...]: ...


Rows = FilePath | IO[bytes] | Shaped | Mapping[str, Any] | Sequence[Any]


def is_file(rows: object) -> bool:
    return isinstance(rows, str | os.PathLike) or (hasattr(rows, "read") and not is_frame(rows))


def is_frame(rows: object) -> bool:
    return hasattr(type(rows), "columns") and hasattr(type(rows), "shape")


def is_record(rows: object) -> bool:
    """One row, as opposed to a mapping of whole columns."""
    return isinstance(rows, Mapping) and not (
        rows and all(isinstance(v, Sized) and not isinstance(v, str) for v in rows.values())
    )
