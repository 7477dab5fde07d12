"""What a caller may say about a table, and how large a table may be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stumpwise.app.errors import TooLargeError
from stumpwise.core.errors import OptionError

DecimalMark = Literal[".", ","]

_FREE_BLANK_LINES = 2**20  # the height of an Excel sheet


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_bytes: int = 2 * 1024**3  # as sent, and again after decompression
    max_rows: int = 20_000_000
    max_columns: int = 10_000
    max_cells: int = 1_000_000_000
    max_classes: int = 1_000
    max_json_depth: int = 32

    def check_bytes(self, size: int) -> None:
        if size > self.max_bytes:
            raise _past("bytes once unpacked", self.max_bytes, "MAX_BYTES")

    def check_blank_lines(self, n_blank: int, n_rows: int) -> None:
        """Blank lines are no rows, but a flood of them would take as long to read."""
        if n_blank > 3 * n_rows + _FREE_BLANK_LINES:
            raise TooLargeError(f"The file has {n_blank:,} blank lines or more. Take them out.")

    def check_shape(self, n_rows: int, n_columns: int) -> None:
        if n_rows > self.max_rows:
            raise _past("rows", self.max_rows, "MAX_ROWS")
        if n_columns > self.max_columns:
            raise _past("columns", self.max_columns, "MAX_COLUMNS")
        if n_rows * n_columns > self.max_cells:
            raise _past("cells", self.max_cells, "MAX_CELLS")


def _past(unit: str, limit: int, setting: str) -> TooLargeError:
    return TooLargeError(
        f"The table has more than {limit:,} {unit}. Send less, or raise STUMPWISE_{setting}."
    )


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. `None` leaves it to what the cells show."""

    columns: Sequence[str] | None = None
    header: bool | None = None
    sheet: str | None = None
    delimiter: str | None = None
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    verbatim: Sequence[str] = ()  # columns in which 1.10 must stay as it is written
    na_values: Sequence[str | float] = ()

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise OptionError('decimal must be "." or ",".')
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise OptionError("delimiter must be one ASCII character, such as ; or |, or tab.")


@dataclass(frozen=True, kw_only=True)
class ColumnChoices:
    """The part that each column plays in training."""

    target: str
    features: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    weight: str | None = None
