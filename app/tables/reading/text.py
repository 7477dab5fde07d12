"""From the bytes that were sent to UTF-8 with plain line ends, without holding them in memory."""

import codecs
import gzip
import io
import math
import re
import tempfile
import zlib
from contextlib import ExitStack
from typing import BinaryIO, cast

import charset_normalizer

from stumpwise.app.tables.options import Limits
from stumpwise.core.errors import DataError

_PIECE = 256 * 1024
_IN_MEMORY = 8 * 1024**2
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))  # the rest of a UTF-8 character
_lone_return = re.compile(rb"\r[^\n]").search


def _scratch(stack: ExitStack) -> BinaryIO:
    return cast(BinaryIO, stack.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY)))


def gunzipped(file: BinaryIO, limits: Limits, stack: ExitStack) -> BinaryIO:
    plain = _scratch(stack)
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as packed:
            while piece := packed.read(_PIECE):
                limits.check_bytes(plain.tell() + len(piece))
                plain.write(piece)
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise DataError("The gzip file is damaged or cut short. Send it again.") from None
    plain.seek(0)
    return plain


def as_utf8(file: BinaryIO, stack: ExitStack) -> BinaryIO:
    """The same text in UTF-8, positioned after any byte order mark."""
    encoding, lone_returns = _survey(file)
    file.seek(0)
    if encoding != "utf_8" or lone_returns:
        file = _recoded(file, encoding, stack)
    file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
    return file


def _survey(file: BinaryIO) -> tuple[str, bool]:
    """The encoding, judged on the first piece that is not ASCII, and whether CR ends lines."""
    encoding, lone_returns = None, False
    while piece := file.read(_PIECE):
        if encoding is None and (not piece.isascii() or b"\0" in piece):
            encoding = _encoding_of(piece, file.read(3))
        lone_returns = lone_returns or (b"\r" in piece and _lone_return(piece) is not None)
    return encoding or "utf_8", lone_returns


def _encoding_of(piece: bytes, following: bytes) -> str:
    """The first encoding that the piece is valid in.

    The library's own ranking goes by how much the text looks like a language, and so takes
    UTF-8 with a few signs such as − for Windows-1252.
    """
    if piece.count(b"\0") > len(piece) // 10:
        candidates = ["utf_16", "utf_16_be" if piece.startswith(b"\0") else "utf_16_le"]
    else:
        candidates = ["utf_8", "utf_16", "cp1252"]
        piece += following[: len(following) - len(following.lstrip(_CONTINUATION_BYTES))]
    matches = charset_normalizer.from_bytes(
        piece, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False
    )
    valid = {name for match in matches for name in match.could_be_from_charset}
    if not valid.intersection(candidates):
        raise not_a_table()
    return min(valid.intersection(candidates), key=candidates.index)


def not_a_table() -> DataError:
    return DataError(
        "The file is not a table that Stumpwise reads. Send CSV or TSV (in UTF-8, UTF-16 or "
        "Windows-1252, gzipped or not), xlsx, Parquet, JSON or JSON Lines."
    )


def _recoded(file: BinaryIO, encoding: str, stack: ExitStack) -> BinaryIO:
    recoded = _scratch(stack)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    try:
        while piece := file.read(_PIECE):
            recoded.write(decoder.decode(piece).encode())
        recoded.write(decoder.decode(b"", final=True).encode())
    except UnicodeError:
        raise DataError(
            f"The file starts as {encoding} text but does not go on so. Save it again as UTF-8."
        ) from None
    recoded.seek(0)
    return recoded
