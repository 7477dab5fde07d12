"""JSON bodies, parsed within a limit of depth and without holding up other requests."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson
from starlette.concurrency import run_in_threadpool

from stumpwise.app.errors import TooLargeError
from stumpwise.core.arrays import Ints
from stumpwise.core.errors import DataError

# The parser holds the GIL, so this much is parsed at a time: about two milliseconds' worth.
INLINE_BYTES = 1 << 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


async def read_document(text: bytes, max_depth: int) -> dict[str, Any]:
    if len(text) <= INLINE_BYTES:
        return parse_document(text, max_depth)
    return await run_in_threadpool(parse_document, text, max_depth)


def parse_document(text: bytes, max_depth: int) -> dict[str, Any]:
    text = text.removeprefix(_BYTE_ORDER_MARK)
    if len(text) > 4096 or text.count(b"[") + text.count(b"{") > max_depth:
        for _, depths in _brackets(text):
            if depths.max(initial=0) > max_depth:
                raise TooLargeError(
                    f"The JSON is nested over {max_depth} levels deep. A cell is a number, "
                    "text, a boolean or null."
                )
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise DataError(_describe(error)) from None
    if type(document) is not dict:
        raise DataError('The body must be a JSON object, such as {"rows": [...]}.')
    return document


def _brackets(text: bytes) -> Iterator[tuple[Ints, Ints]]:
    """Block by block, where the brackets outside strings are, and the depth after each."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    depth = n_quotes = 0
    for start in range(0, len(text), INLINE_BYTES):
        block = np.frombuffer(text, np.uint8)[start : start + INLINE_BYTES]
        folded = block | 0x20  # makes square brackets curly
        found = np.flatnonzero((folded == ord("{")) | (folded == ord("}")))
        quotes = np.flatnonzero(block == ord('"'))
        found = found[(quotes.searchsorted(found) + n_quotes) % 2 == 0]
        depths = depth + np.where(folded[found] == ord("{"), 1, -1).cumsum()
        yield start + found, depths
        n_quotes += len(quotes)
        depth = depths[-1] if depths.size else depth


def _describe(error: orjson.JSONDecodeError) -> str:
    place = f"line {error.lineno}, character {error.colno}"
    if error.doc[error.pos : error.pos + 9].lstrip("-").startswith(("NaN", "Inf")):
        return f"JSON has no NaN or Infinity ({place}). Send null for a missing value."
    return f"The body is not valid JSON ({place}): {error.msg}."
