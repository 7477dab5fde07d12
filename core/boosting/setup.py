"""Turning labelled rows and settled options into the state of the boosting loop."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np

from stumpwise.core.arrays import Floats, Indices, Ints
from stumpwise.core.binning import Binned
from stumpwise.core.boosting.logit import MAX_RESPONSE
from stumpwise.core.boosting.state import STATUS, Plan, Run, Sampler
from stumpwise.core.errors import OptionError
from stumpwise.core.growing.state import Grower, make_grower, make_rules
from stumpwise.core.options import Algorithm, Loss, Options, Sampling

# How often a random tree that is no better than chance is drawn again.
_ATTEMPTS = 10
# Undersampling draws as many rows of each class as the rarest has, but no fewer than this.
_LEAST_UNDERSAMPLE = 10
_BUCKETS_A_GUIDE = 4


@dataclass(frozen=True)
class Table:
    """Binned rows and their targets. Every weight is above 0."""

    binned: Binned
    y: Indices | Floats
    n_classes: int
    weight: Floats | None

    def take(self, rows: Ints) -> Self:
        weight = None if self.weight is None else self.weight[rows]
        return replace(self, binned=self.binned.take(rows), y=self.y[rows], weight=weight)


def trees_per_round(algorithm: Algorithm | None, n_classes: int) -> int:
    return n_classes if algorithm in ("gentle", "logit") and n_classes > 2 else 1


def features_drawn(options: Options, n_features: int) -> int:
    limit = options.max_features
    if isinstance(limit, int):
        return min(limit, n_features)
    if isinstance(limit, str):
        return max(1, int(math.sqrt(n_features) if limit == "sqrt" else math.log2(n_features)))
    return max(1, int((limit or 1.0) * n_features))


def class_factors(
    y: Indices | Floats,
    weight: Floats | None,
    n_classes: int,
    class_weight: Literal["balanced"] | Mapping[int, float] | None,
) -> Floats:
    """Each row's weight, times its class's."""
    weights = np.ones(len(y)) if weight is None else weight / float(weight.max())
    if class_weight is None:
        return weights
    codes = y.astype(np.intp)
    if isinstance(class_weight, Mapping):
        factors = np.array([class_weight.get(code, 1.0) for code in range(n_classes)], dtype=float)
        scaled: Floats = weights * (factors / factors.max())[codes]
        return scaled
    balanced: Floats = weights / np.bincount(codes, weights)[codes]
    return balanced


def prepare(table: Table, options: Options, n_threads: int) -> tuple[Run, Grower]:
    """`options` has every value that its algorithm needs."""
    (n_features, n_rows), n_classes = table.binned.bins.shape, table.n_classes
    algorithm, sampler = options.algorithm, _make_sampler(table, options)
    per_round, logit = trees_per_round(algorithm, n_classes), algorithm == "logit"
    target_range = (-MAX_RESPONSE, MAX_RESPONSE) if logit else None
    if not n_classes:
        target_range = (float(table.y.min()), float(table.y.max()))
    binned = table.binned.without_rare_categories(options.min_category_rows or 1)
    rules = make_rules(
        binned,
        n_channels=n_classes if per_round == 1 and target_range is None else 2,
        target_range=target_range,
        max_depth=int(options.max_depth or 1),
        min_leaf=int(options.min_samples_leaf or 1),
        entropy=options.criterion == "entropy",
        random_cuts=options.splitter == "random",
        n_drawn=features_drawn(options, n_features),
        n_copies=max(n_rows, len(sampler.picks)),
    )
    grower = make_grower(binned, rules, n_threads)
    if not logit:
        (grower.rows.label if n_classes else grower.rows.target)[:] = table.y

    class_weight = "balanced" if options.sampling == "undersample" else options.class_weight
    first_weights = np.maximum(
        class_factors(table.y, table.weight, n_classes, class_weight), 1e-200
    )
    first_weights /= first_weights.sum()
    n_nodes = len(grower.tree.nodes)
    random = options.sampling != "reweight" or rules.n_drawn < n_features or rules.random_cuts
    redraws = random and algorithm in ("samme", "real") and options.draws is None
    sizes = np.abs(table.y) if not n_classes else np.zeros(1)
    plan = Plan(
        algorithm=get_args(Algorithm).index(algorithm),
        n_classes=n_classes,
        trees_per_round=per_round,
        learning_rate=float(options.learning_rate or 1),
        loss=get_args(Loss).index(options.loss or "linear"),
        sampling=get_args(Sampling).index(options.sampling),
        tolerance=float(options.margin or options.threshold or 0),
        # What a leaf's mean can lose to fixed point, and to its last digits.
        negligible=rules.target_span * max(5e-14, n_rows * 2.0**-56) + float(sizes.max()) * 1e-15,
        typical_target=float(sizes.mean()),
        stop_when_perfect=bool(options.stop_when_perfect),
        n_attempts=_ATTEMPTS if redraws else 1,
        seed=int(options.random_state),
    )
    return Run(
        plan=plan,
        status=np.zeros(1, dtype=STATUS),
        classes=np.array(table.y if logit or per_round > 1 else [], dtype=np.int32),
        weights=np.tile(first_weights, (1 if logit else per_round, 1)),
        first_weights=first_weights,
        hardness=np.zeros(n_rows),
        scores=np.zeros((per_round, n_rows if logit else 0)),
        work=np.empty((2, n_rows)),
        value=np.zeros((n_nodes, n_classes if algorithm == "real" and n_classes > 2 else 1)),
        factor=np.empty((n_nodes, 2)),
        differs=np.empty((n_nodes, 2), dtype=np.uint8),
        changes=np.empty(n_rows, dtype=np.int64),
        sampler=sampler,
    ), grower


def _make_sampler(table: Table, options: Options) -> Sampler:
    n_rows = 0 if options.sampling == "reweight" else len(table.y)
    rows, class_start, n_picks = np.arange(n_rows), np.array([0, n_rows]), n_rows
    if options.sampling == "undersample":
        counts = np.unique(table.y, return_counts=True)[1]
        rows, class_start = table.y.argsort(kind="stable"), np.append(0, counts.cumsum())
        n_picks = len(counts) * max(int(counts.min()), _LEAST_UNDERSAMPLE)
    lists = options.draws or []
    positions = [_holds_positions(draws, number, n_rows) for number, draws in enumerate(lists, 1)]
    return Sampler(
        table=rows.astype(np.int32),
        class_start=class_start,
        buckets=np.full(n_rows + 16, np.inf),
        guide=np.empty(n_rows // _BUCKETS_A_GUIDE + 2, dtype=np.int32),
        draws=np.empty(n_picks),
        picks=np.empty(n_picks, dtype=np.int32),
        replayed=np.array(lists, dtype=np.float64).reshape(len(lists), n_rows),
        replays_positions=np.array(positions, dtype=bool),
    )


def _holds_positions(draws: Sequence[float], number: int, n_rows: int) -> bool:
    if len(draws) != n_rows:
        raise OptionError(
            f"List {number} of draws has {len(draws)} entries. It needs {n_rows}, one for each row."
        )
    positions = all(isinstance(draw, int | np.integer) for draw in draws)
    if not all(0 <= draw <= (n_rows - 1 if positions else 1) for draw in draws):
        raise OptionError(
            f"List {number} of draws must hold either random numbers from 0 to 1, "
            f"or whole row positions from 0 to {n_rows - 1}."
        )
    return positions
