"""What the explaining kernels read from a tree's nodes."""

from stumpwise.core.intrinsics import pointer
from stumpwise.core.jit import inlined
from stumpwise.core.model import Trees


@inlined
def leaf_output(trees: Trees, leaf: int, score: int) -> float:
    position, width = score - pointer(trees.column, leaf)[0], trees.value.shape[1]
    return float(pointer(trees.value, leaf * width)[position]) if 0 <= position < width else 0.0


@inlined
def left_share(trees: Trees, left: int) -> float:
    """The share of its parent's training rows that reached the left child `left`."""
    cover = pointer(trees.cover, left)
    return float(cover[0] / (cover[0] + cover[1]))
