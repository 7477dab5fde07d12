"""Sets of 256 bins or category codes, in a form that loops over rows can vectorise."""

from stumpwise.core.intrinsics import choose
from stumpwise.core.jit import inlined


@inlined
def bit_of(w0: int, w1: int, w2: int, w3: int, code: int) -> int:
    """The bit that the lowest byte of `code` names, in a set of these four words."""
    odd, high = code & 64 != 0, code & 128 != 0
    return int(choose(high, choose(odd, w3, w2), choose(odd, w1, w0)) >> (code & 63) & 1)
