"""Writing down what was found about a node, and sending its rows left or right."""

import math

from stumpwise.core.arrays import Record
from stumpwise.core.binning import Features, midpoint
from stumpwise.core.chance import derive, uniform
from stumpwise.core.growing.splitting import EVERY_CUT, Node
from stumpwise.core.growing.state import Rules, Tree
from stumpwise.core.intrinsics import Pointer, pointer
from stumpwise.core.jit import inlined, routine
from stumpwise.core.model import LEAF

# Class weights this close are equal, and the first class wins.
_TIE = 1 + 1e-12


@inlined
def to_search(rules: Rules, status: Record, totals: Pointer, n_channels: int, at: int) -> Node:
    total = 0
    for c in range(n_channels):
        total += totals[c]
    return Node(
        totals,
        n_channels,
        total,
        status.unit[0],
        status.unit[1],
        rules.entropy,
        rules.min_leaf,
        rules.count_mask,
        derive(status.seed, -1 - at) if rules.random_cuts else EVERY_CUT,
    )


@routine
def describe(rules: Rules, tree: Tree, at: int, depth_left: int, weighed: Node) -> None:
    """Make node `at` a leaf with the vote or mean of its channels' totals."""
    node, totals = tree.nodes[at], weighed.totals
    vote, heaviest = 0, totals[0] * weighed.unit0
    for c in range(1, weighed.n_channels):
        if totals[c] * weighed.unit1 > heaviest * _TIE:
            vote, heaviest = c, totals[c] * weighed.unit1
    tree.vote[at] = vote
    node.feature, node.gain = LEAF, 0.0
    node.mass[0], node.mass[1] = totals[vote], weighed.total - totals[vote]
    if rules.quantity:
        node.mean = rules.target_low + rules.target_span * (totals[1] / weighed.total)
    mixed = rules.quantity or totals[vote] < weighed.total
    node.open = depth_left > 0 and mixed and weighed.total & rules.count_mask >= 2 * rules.min_leaf


@routine
def all_equal(target: Pointer, rows: Pointer, n_rows: int) -> bool:
    for i in range(1, n_rows):  # noqa: SIM110 (kernels have no generators)
        if target[rows[i]] != target[rows[0]]:
            return False
    return True


@inlined
def draw_feature(drawn: Pointer, n_features: int, position: int, seed: int) -> int:
    """One step of a Fisher-Yates shuffle."""
    other = position + int(uniform(seed, position) * (n_features - position))
    drawn[position], drawn[other] = drawn[other], drawn[position]
    return int(drawn[position])


@routine
def write_split(node: Record, split: Record, features: Features, left: int) -> None:
    """Give `node` its rule for every bin. What it did not see goes to the heavier side."""
    feature, bins, words = split.feature, split.bins, pointer(node.left_bins, 0)
    missing = features.n_bins[feature]
    node.feature, node.left, node.gain, node.threshold = feature, left, split.gain, 0.0
    if features.categorical[feature]:
        for word in range(4):
            words[word] = -1 if split.left_heavier else 0
        for j in range(split.n_bins):
            set_bit(words, bins[j], j < split.cut)
        node.missing_left = goes_left(words, missing)
        return

    upper, last, following = features.upper[feature], int(bins[split.cut - 1]), bins[split.cut]
    if following == missing:
        node.threshold, last = math.inf, missing - 1
    else:
        exact = features.exact[feature]
        node.threshold = midpoint(upper[last], upper[following if exact else following - 1])
        while last + 1 < following and upper[last + 1] <= node.threshold:
            last += 1
        if not exact:
            node.threshold = upper[last]  # so that bins and values agree on every row
    for word in range(4):
        n_bits = last + 1 - 64 * word
        words[word] = -1 if n_bits >= 64 else (1 << max(n_bits, 0)) - 1
    seen = bins[0] == missing or bins[split.n_bins - 1] == missing
    node.missing_left = bins[0] == missing if seen else split.left_heavier
    set_bit(words, missing, node.missing_left)


@inlined
def goes_left(words: Pointer, of_bin: int) -> int:
    return int((words[of_bin >> 6] >> (of_bin & 63)) & 1)


@inlined
def set_bit(words: Pointer, bit: int, value: bool) -> None:
    words[bit >> 6] = (words[bit >> 6] & ~(1 << (bit & 63))) | (int(value) << (bit & 63))


@routine
def part(words: Pointer, bins: Pointer, rows: Pointer, n_rows: int, out: Pointer) -> int:
    """Copy left rows to the front of `out` and right rows to its back, and count the left."""
    front, back = 0, n_rows - 1
    for i in range(n_rows):
        row = rows[i]
        left = goes_left(words, bins[row])
        out[front] = out[back] = row
        front += left
        back -= 1 - left
    return front


@routine
def place(parted: Pointer, n_rows: int, n_left: int, left: Pointer, right: Pointer) -> None:
    """Move the output of `part` to the children's stretches, each in its first order."""
    for i in range(n_left):
        left[i] = parted[i]
    for i in range(n_rows - n_left):
        right[i] = parted[n_rows - 1 - i]


@inlined
def start_children(tree: Tree, node: Record, n_left: int) -> None:
    left, right = tree.nodes[node.left], tree.nodes[node.left + 1]
    left.start, left.stop = node.start, node.start + n_left
    right.start, right.stop = node.start + n_left, node.stop
    left.depth = right.depth = node.depth + 1
