"""The nesting of JSON text, found without parsing it."""

from collections.abc import Iterator

import numpy as np

from stumpwise.app.errors import TooLargeError
from stumpwise.core.arrays import Flags, Ints

_PIECE_BYTES = 1 << 18
_QUICK_TO_COUNT = 4096


def check_depth(text: bytes, max_depth: int) -> None:
    if len(text) > _QUICK_TO_COUNT or text.count(b"[") + text.count(b"{") > max_depth:
        for _ in brackets(text, max_depth):
            pass


def brackets(text: bytes, max_depth: int) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Piece by piece: where the brackets outside strings are, and the depths before and after."""
    depth, in_string, escape = 0, 0, b""
    for start in range(0, len(text), _PIECE_BYTES):
        piece = escape + text[start : start + _PIECE_BYTES]
        offset, escape = start - len(escape), b""
        if b"\\" in piece:
            piece = piece.replace(b"\\\\", b"__").replace(b'\\"', b"__")
            escape = b"\\" if piece.endswith(b"\\") else b""
        codes = np.frombuffer(piece, np.uint8)
        folded = codes | 0x20  # makes square brackets curly
        found = np.flatnonzero((folded == ord("{")) | (folded == ord("}")))
        n_quotes, quotes_before = _count_before(codes == ord('"'), found)
        found = found[quotes_before % 2 == in_string]
        in_string = (in_string + n_quotes) % 2
        if found.size:
            steps = np.where(folded[found] == ord("{"), 1, -1)
            after = depth + steps.cumsum()
            if after.max() > max_depth:
                raise TooLargeError(
                    f"The JSON is nested more than {max_depth} deep. "
                    "Send flat rows, or raise STUMPWISE_MAX_JSON_DEPTH."
                )
            depth = int(after[-1])
            yield offset + found, after - steps, after


def _count_before(flags: Flags, places: Ints) -> tuple[int, Ints]:
    """How many flags are set, in all and before each place. They are counted 64 at a time."""
    packed = np.packbits(flags, bitorder="little").tobytes()
    words = np.frombuffer(packed + bytes(-len(packed) % 8), "<u8")
    so_far = np.bitwise_count(words).cumsum(dtype=np.int64)
    later_in_word = np.bitwise_count(words[places >> 6] >> (places & 63).astype(np.uint64))
    return int(so_far[-1]), so_far[places >> 6] - later_in_word
