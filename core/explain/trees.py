"""What the explaining kernels read from a tree's nodes."""

from stumpwise.core.jit import inlined
from stumpwise.core.model import Trees


@inlined
def leaf_output(trees: Trees, leaf: int, score: int) -> float:
    position = score - trees.column[leaf]
    return trees.value[leaf, position] if 0 <= position < trees.value.shape[1] else 0.0


@inlined
def left_share(trees: Trees, left: int) -> float:
    """The share of its parent's training rows that reached the left child `left`."""
    on_left: float = trees.cover[left]
    on_right: float = trees.cover[left + 1]
    return on_left / (on_left + on_right)
