"""The memory that the boosting loop works in."""

from typing import NamedTuple, get_args

import numpy as np

from stumpwise.core.arrays import Bytes, Flags, Floats, Indices, Ints, Records
from stumpwise.core.options import Algorithm, Loss, Sampling

# Kernels know a named option by its position.
SAMME, REAL, GENTLE, LOGIT, R2, RT, TEXTBOOK = range(len(get_args(Algorithm)))
LINEAR, SQUARE, EXPONENTIAL = range(len(get_args(Loss)))
REWEIGHT, RESAMPLE, UNDERSAMPLE = range(len(get_args(Sampling)))

# How a tree turned out. All but KEPT end training; only a USELESS tree is thrown away.
KEPT, PERFECT, LAST, USELESS = range(4)

STATUS = np.dtype(
    [
        ("n_trees", np.int64),
        ("outcome", np.int64),
        ("paused", np.bool_),
        ("alpha_sum", np.float64),
        ("weight_sum", np.float64),  # after an update that left the root histogram ready
        # Over the trees of the current round.
        ("round_useful", np.bool_),
        ("round_perfect", np.bool_),
    ],
    align=True,
)
SAVED_NODE = np.dtype(
    [
        ("threshold", np.float64),
        ("gain", np.float64),
        ("feature", np.int32),
        ("left", np.int32),
        ("cover", np.int32),
        ("column", np.int32),
        ("missing_left", np.bool_),
    ],
    align=True,
)
SAVED_TREE = np.dtype(
    [("n_nodes", np.int64), ("error", np.float64), ("alpha", np.float64), ("seconds", np.float64)]
)
FILLED = np.dtype([("n_trees", np.int64), ("n_nodes", np.int64), ("n_sets", np.int64)])


class Verdict(NamedTuple):
    outcome: int
    error: float
    alpha: float


class Plan(NamedTuple):
    algorithm: int
    n_classes: int
    trees_per_round: int
    learning_rate: float
    loss: int
    sampling: int
    tolerance: float  # textbook's margin, or rt's threshold
    negligible: float  # a residual that is only rounding
    typical_target: float  # stands in for a target of 0 in a relative error
    stop_when_perfect: bool
    n_attempts: int  # at a useful tree, where trees are random
    seed: int


class Sampler(NamedTuple):
    """Empty where rows are reweighted."""

    table: Indices  # the row at each position
    class_start: Ints  # for undersampling, where each class starts in `table`
    buckets: Floats  # where each ends, and then 16 infinities, at which any search stops
    guide: Indices  # where to start searching `buckets`
    draws: Floats
    picks: Indices
    replayed: Floats  # rounds × rows
    replays_positions: Flags


class Saved(NamedTuple):
    """Finished trees, until Python collects them."""

    trees: Records
    nodes: Records
    value: Floats
    left_bins: Ints  # of each categorical split
    filled: Records


class Run(NamedTuple):
    plan: Plan
    status: Records
    classes: Indices
    weights: Floats  # one set of row weights, or for `gentle` one for each class
    first_weights: Floats
    hardness: Floats
    scores: Floats  # for `logit`: trees of a round × rows
    work: Floats  # 2 × rows, for a variant's own use
    value: Floats  # nodes × width: the outputs of the tree being judged
    factor: Floats  # nodes × 2: what a right and a wrong row's weight is multiplied by
    differs: Bytes  # nodes × 2 classes: whether that factor is not the one of most of the class
    changes: Ints  # to the fixed-point weights of the rows in `Rows.spare`
    sampler: Sampler


class Tracer(NamedTuple):
    """What only the kernel can see of a traced round."""

    stumps: Saved
    weights: Floats  # 2 × rows: the boosting weights, and those that the tree was fitted with
