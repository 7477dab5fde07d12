"""exp in plain arithmetic, so that loops over rows vectorise; the C library's cannot."""

import math

import numpy as np

from stumpwise.core.intrinsics import choose
from stumpwise.core.jit import inlined

# ln 2 in two parts, the first with so few bits that its whole multiples are exact.
_LN2_HIGH = 0.693145751953125
_LN2_LOW = 1.42860682030941723212e-6
_TAYLOR = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
_LIMIT = 700.0


@inlined
def exp(x: float) -> float:
    """Within two units in the last place, for x clipped to ±700."""
    x = choose(x < -_LIMIT, -_LIMIT, choose(x > _LIMIT, _LIMIT, x))
    doublings = np.rint(x * (1 / math.log(2)))
    rest = x - doublings * _LN2_HIGH - doublings * _LN2_LOW
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return float(series * np.int64((int(doublings) + 1023) << 52).view(np.float64))
