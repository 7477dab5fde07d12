"""Rows that are copies of each other, as after oversampling or a careless join.

Split apart, a copy would be tested on a model that has seen its original.
"""

import numpy as np

from stumpwise.core.arrays import Ints
from stumpwise.core.data import Data

_SAMPLED_ROWS = 2000
# Equal rows count as copies only if no more than this share of rows would meet one by chance.
_BY_CHANCE = 0.01
# A row that makes up more of the table than this is a common case, which new rows will repeat.
_MOST_SHARE, _ALWAYS_COPIES = 0.02, 10


def originals(data: Data) -> Ints | None:
    """For each row, the first of its copies; or `None` if no row is a copy."""
    words = np.ascontiguousarray(data.X).view(np.uint32)
    keys = np.random.default_rng(0).integers(2**64, size=words.shape[1] + 2, dtype=np.uint64)
    labels = data.y.astype(np.float64)[:, None].view(np.uint32)
    hashes = np.einsum("rw,w->r", words, keys[2:]) + np.einsum("rw,w->r", labels, keys[:2])
    if np.diff(np.sort(hashes)).all() or _repeats_by_chance(data):
        return None
    _, first, group, size = np.unique(hashes, True, True, True)
    common = size > max(_MOST_SHARE * len(data), _ALWAYS_COPIES)
    found: Ints = np.where(common[group], np.arange(len(data)), first[group])
    return found


def _repeats_by_chance(data: Data) -> bool:
    """Whether the columns have so few values that independent rows would often be equal."""
    sample, chance = data.sample(_SAMPLED_ROWS), float(len(data))
    for column in (*sample.X.T, sample.y):
        shares = np.unique(column, return_counts=True)[1] / len(sample)
        chance *= float(shares @ shares)
        if chance < _BY_CHANCE:
            return False
    return True
