"""The memory that the grower works in."""

from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import MAX_BINS, Bins, Floats, Indices, Ints, Record, Records
from stumpwise.core.binning import Binned, Features

# Rows are gathered this many at a time, to stay in the processor's cache.
GATHER = 8192
# Occupied bins are listed this many at a time.
LISTING_RUN = 8

NODE = np.dtype(
    [
        ("left_bins", np.int64, (4,)),  # a bit for each bin that goes left
        ("threshold", np.float64),
        ("gain", np.float64),
        ("mean", np.float64),  # of the quantity
        # The weight of the heaviest class and of the others, in fixed point.
        ("mass", np.float64, (2,)),
        ("feature", np.int32),
        ("left", np.int32),
        ("start", np.int32),  # the node's stretch of `Rows.order`
        ("stop", np.int32),
        ("depth", np.int32),
        ("open", np.bool_),  # whether it may be split
        ("missing_left", np.bool_),
    ],
    align=True,
)
# The best split seen so far: the first `cut` of the `n_bins` in `bins` go left.
SPLIT = np.dtype(
    [
        ("score", np.float64),
        ("gain", np.float64),
        ("feature", np.int64),
        ("cut", np.int64),
        ("n_bins", np.int64),
        ("left_heavier", np.bool_),
        ("bins", np.uint8, (MAX_BINS + 1,)),
    ],
    align=True,
)
# What changes from tree to tree.
STATUS = np.dtype(
    [
        # With two classes, a row weighs its fixed-point weight times its class's unit.
        ("unit", np.float64, (2,)),
        ("seed", np.int64),
        ("n_sampled_rows", np.int64),
        ("n_nodes", np.int64),
        ("root_ready", np.bool_),  # whether the first histogram is that of the root
    ],
    align=True,
)


class Rules(NamedTuple):
    max_depth: int
    min_leaf: int  # 0 where rows are not counted
    count_mask: int  # the bits of a weight that count rows
    n_channels: int
    entropy: bool
    random_cuts: bool
    quantity: bool
    target_low: float
    target_span: float
    n_drawn: int  # features tried at a node
    large: int  # the least rows of a large node


class Rows(NamedTuple):
    bins: Bins  # features × rows
    weight: Ints  # 0 for a row outside the sample
    label: Indices
    target: Floats
    order: Indices  # rows grouped by node
    spare: Indices
    leaf: Indices


class Tree(NamedTuple):
    """Nodes are numbered with gaps; `visit` lists them, parents first and siblings together."""

    nodes: Records
    vote: Indices  # each node's heaviest class
    visit: Indices


class Grower(NamedTuple):
    """What a team shares."""

    rules: Rules
    features: Features
    rows: Rows
    sample: Indices  # the root's rows
    tree: Tree
    histograms: Ints  # slots × cells; slot 0 is the root's
    offsets: Ints  # where each feature starts in a histogram
    splits: Records  # one for each member
    subtrees: Indices  # the roots of small subtrees
    next_subtree: Ints
    status: Records


class Scratch(NamedTuple):
    """What each member has to itself."""

    entries: Ints  # gathered rows × 2: what each adds to a cell
    totals: Ints  # 3 × channels: of the node, of the left side, and spare
    cells: Ints  # one feature's histogram, all zero between uses
    bins: Bins  # 2 × 256: occupied bins as flags, and as a list
    keys: Floats
    drawn: Indices  # features, in the order of their drawing
    stack: Indices
    rows: Rows  # a small subtree's copy


def make_rules(
    binned: Binned,
    *,
    n_channels: int,
    target_range: tuple[float, float] | None,
    max_depth: int,
    min_leaf: int,
    entropy: bool,
    random_cuts: bool,
    n_drawn: int,
    n_copies: int,
) -> Rules:
    """`n_copies` bounds the rows of a sample, repeats included."""
    n_features, n_rows = binned.bins.shape
    low, high = target_range or (0.0, 1.0)
    counted = min_leaf > 1
    # Clearing and subtracting a histogram must cost less than going through the rows.
    cells = int(binned.features.n_bins.sum() + n_features) * n_channels
    return Rules(
        max_depth=max_depth,
        min_leaf=min_leaf if counted else 0,
        count_mask=(1 << n_copies.bit_length()) - 1 if counted else 0,
        n_channels=n_channels,
        entropy=entropy,
        random_cuts=random_cuts,
        quantity=target_range is not None,
        target_low=float(low),
        target_span=float(
            2.0 ** np.frexp(high - low or abs(low))[1]
        ),  # a power of two divides exactly
        n_drawn=n_drawn,
        large=min(max(128, cells // (2 * n_drawn)), n_rows + 1),
    )


def most_nodes(n_rows: int, max_depth: int) -> int:
    return min(2 * n_rows, 2 << min(max_depth, 40))


def n_histograms(n_rows: int, rules: Rules) -> int:
    """The smaller child is split first, so waiting histograms grow with the log of the rows."""
    return 2 + min(rules.max_depth, (n_rows // rules.large).bit_length())


def make_grower(binned: Binned, rules: Rules, n_threads: int) -> Grower:
    n_rows = binned.bins.shape[1]
    n_nodes = max(most_nodes(n_rows, rules.max_depth), 3)
    offsets = np.append(0, (binned.features.n_bins + 1).cumsum() * rules.n_channels)
    status: Record = np.zeros(1, dtype=STATUS)
    status["unit"] = 1
    return Grower(
        rules=rules,
        features=binned.features,
        rows=_make_rows(binned.bins, rules),
        sample=np.arange(n_rows, dtype=np.int32),
        tree=Tree(np.empty(n_nodes, dtype=NODE), _indices(n_nodes), _indices(n_nodes)),
        histograms=np.empty((n_histograms(n_rows, rules), offsets[-1]), dtype=np.int64),
        offsets=offsets,
        splits=np.empty(n_threads, dtype=SPLIT),
        subtrees=_indices(n_nodes),
        next_subtree=np.zeros(1, dtype=np.int64),
        status=status,
    )


def make_scratch(grower: Grower) -> Scratch:
    rules, (n_features, n_rows) = grower.rules, grower.rows.bins.shape
    n_gathered = min(n_rows, max(GATHER, rules.large))
    return Scratch(
        entries=np.empty((n_gathered, 2), dtype=np.int64),
        totals=np.empty((3, rules.n_channels), dtype=np.int64),
        cells=np.zeros((MAX_BINS + 1) * rules.n_channels, dtype=np.int64),
        bins=np.zeros((2, MAX_BINS + 1 + LISTING_RUN), dtype=np.uint8),
        keys=np.empty(MAX_BINS + 1),
        drawn=_indices(n_features),
        stack=_indices(rules.max_depth + 2),
        rows=_make_rows(np.empty((n_features, rules.large), dtype=np.uint8), rules),
    )


def _make_rows(bins: Bins, rules: Rules) -> Rows:
    n_rows = bins.shape[1]
    return Rows(
        bins=bins,
        weight=np.empty(n_rows, dtype=np.int64),
        label=_indices(0 if rules.quantity else n_rows),
        target=np.empty(n_rows if rules.quantity else 0),
        order=_indices(n_rows),
        spare=_indices(n_rows),
        leaf=_indices(n_rows),
    )


def _indices(n: int) -> Indices:
    return np.empty(n, dtype=np.int32)
