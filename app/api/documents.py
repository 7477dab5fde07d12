"""JSON bodies, parsed within a limit of depth and without holding up other requests."""

from contextlib import suppress
from itertools import pairwise
from typing import Any

import orjson
from starlette.concurrency import run_in_threadpool

from stumpwise.app.tables.nesting import brackets, check_depth
from stumpwise.core.errors import DataError

# About two milliseconds of parsing. More goes to a thread, in pieces: the parser holds the GIL.
INLINE_BYTES = 1 << 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
# How deep a body's own keys are, the rows of a list under one of them, and their cells.
_KEYS, _ROWS, _CELLS = 1, 2, 3


async def read_document(text: bytes, max_depth: int) -> dict[str, Any]:
    if len(text) <= INLINE_BYTES:
        return parse_document(text, max_depth)
    return await run_in_threadpool(parse_document, text, max_depth)


def parse_document(text: bytes, max_depth: int) -> dict[str, Any]:
    text = text.removeprefix(_BYTE_ORDER_MARK)
    if len(text) > INLINE_BYTES:
        with suppress(ValueError):  # The whole is parsed below, which says best what is wrong.
            return _parse_in_pieces(text, max_depth)
    check_depth(text, max_depth)
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise DataError(_describe(error, max_depth)) from None
    if type(document) is not dict:
        raise DataError('The body must be a JSON object, such as {"rows": [...]}.')
    return document


def _parse_in_pieces(text: bytes, max_depth: int) -> dict[str, Any]:
    """Parse each long list apart from the rest of the body, some rows at a time."""
    starts: list[int] = []
    ends: list[int] = []
    cuts: list[int] = []
    for places, before, after in brackets(text, max_depth):
        starts += places[(before == _KEYS) & (after == _ROWS)].tolist()
        ends += places[(before == _ROWS) & (after == _KEYS)].tolist()
        cuts += (places[(before == _CELLS) & (after == _ROWS)][:1] + 1).tolist()
        if len(starts) > 100:
            raise ValueError("no request has so many lists")
    # Each list is replaced by one that holds only its number.
    spans = [span for span in zip(starts, ends, strict=True) if text[span[0]] == ord("[")]
    edges = [0, *(edge for start, end in spans for edge in (start + 1, end)), len(text)]
    between = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    shell = between[0] + b"".join(b"%d%b" % numbered for numbered in enumerate(between[1:]))
    document = orjson.loads(shell)
    if type(document) is not dict:
        raise ValueError("not an object")
    lists = [_parse_list(text, start + 1, end, cuts) for start, end in spans]
    return {
        key: lists[value[0]] if type(value) is list else value for key, value in document.items()
    }


def _parse_list(text: bytes, start: int, end: int, cuts: list[int]) -> list[Any]:
    edges = [start, *(cut for cut in cuts if start < cut < end), end]
    items: list[Any] = orjson.loads(b"[%b]" % text[start : edges[1]])
    for first, last in pairwise(edges[1:]):
        # A later piece begins with a comma, so it needs an item to follow.
        items += orjson.loads(b"[null%b]" % text[first:last])[1:]
    return items


def _describe(error: orjson.JSONDecodeError, max_depth: int) -> str:
    read = error.doc[: error.pos].encode()
    place = _cell_at_end(read, max_depth) or f"line {error.lineno}, character {error.colno}"
    if error.doc[error.pos : error.pos + 4].lstrip("-").startswith(("NaN", "Inf")):
        return f"JSON has no NaN or Infinity ({place}). Send null for a missing value."
    return f"The body is not valid JSON ({place}): {error.msg}."


def _cell_at_end(text: bytes, max_depth: int) -> str | None:
    """The row and column of the value that would come next, if that is a cell."""
    row = start = depth = 0
    for places, before, after in brackets(text, max_depth):
        lists = places[(before == _KEYS) & (after == _ROWS)]
        rows = places[(before == _ROWS) & (after == _CELLS)]
        row = int((rows > lists[-1]).sum()) if lists.size else row + len(rows)
        start, depth = int(rows[-1]) if rows.size else start, int(after[-1])
    if depth != _CELLS:
        return None
    is_record = text[start] == ord("{")
    try:
        cells = orjson.loads(text[start:].removesuffix(b"-") + (b"0}" if is_record else b"0]"))
    except orjson.JSONDecodeError:
        return None
    return f"row {row}, column {list(cells)[-1][:60] if is_record else len(cells)!r}"
