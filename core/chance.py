"""Random numbers as a hash of their position, so that any thread can draw any of them."""

import numpy as np

from stumpwise.core.jit import inlined


@inlined
def derive(seed: int, position: int) -> int:
    """Output number `position` of SplitMix64, to serve as a number or as another seed."""
    bits = np.uint64(seed) + np.uint64(position + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)))


@inlined
def uniform(seed: int, position: int) -> float:
    """A number in [0, 1)."""
    return derive(seed, position) * 2.0**-53
