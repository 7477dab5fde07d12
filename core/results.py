"""What training reports, while it runs and when it is done."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from stumpwise.core.arrays import Flags, Floats, Indices
from stumpwise.core.model import Forest, Model
from stumpwise.core.options import Options

# search: choosing options. test: fitting the twin, without the test rows. final: on every row.
Stage = Literal["search", "test", "final"]
StopReason = Literal[
    "n_estimators",  # every round that was asked for ran
    "best_validation",  # further rounds did not help on validation rows
    "perfect_fit",  # a tree made no error
    "no_better_than_chance",  # the next tree was too weak to keep
    "max_seconds",
]


@dataclass(frozen=True)
class Curve:
    """A score (accuracy, or RMSE for a quantity) after each of the listed rounds."""

    rounds: list[int]
    train: list[float]
    test: list[float] | None


@dataclass(frozen=True)
class Progress:
    stage: Stage
    done: int  # rounds; in the search, steps
    total: int
    # Measures the learning curve so far on a sample of rows. It takes time, so call it only
    # when there is someone to show it to. In the search it follows the leading candidate,
    # and `test` is its validation score.
    curve: Callable[[], Curve | None]


# Called between rounds, many times a second, on the thread that started training.
# An exception that it raises ends training and passes to the caller.
OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Trial:
    """One candidate of the search, at its best number of rounds (`options.n_estimators`)."""

    options: Options
    rounds_run: int
    loss: float | None  # on validation rows; None when it could not be fitted
    outcome: str


@dataclass(frozen=True)
class Search:
    validation: str  # how the validation rows were chosen
    metric: str
    trials: list[Trial]  # the winner first
    reason: str


@dataclass(frozen=True)
class Trace:
    """One tree's round, as a person would work it by hand.

    The weights, outputs and wrong flags have an entry for each of `rows`. Those are the
    training rows in order, except under `textbook`, where they are that round's resampled table.
    """

    rows: Indices  # rows of the `Data`
    fitted_rows: Indices  # the rows that the tree was fitted on, with repeats
    # The random numbers that picked `fitted_rows` from the previous round's buckets, and the
    # positions there that they picked. None without resampling; replayed positions have no draws.
    draws: Floats | None
    picks: Indices | None
    stumps: Forest  # each feature's best stump; a lone leaf where the feature cannot split
    stump_impurity: Floats  # the weighted impurity that each stump leaves
    outputs: Floats  # the tree's class code, quantity or (for gentle and logit) leaf value
    wrong: Flags
    weights_before: Floats
    weights_after: Floats  # not yet normalised

    @property
    def weights_normalised(self) -> Floats:
        return self.weights_after / float(self.weights_after.sum())

    @property
    def buckets(self) -> Floats:
        """Where each row's stretch of [0, 1] ends."""
        return self.weights_normalised.cumsum()


@dataclass(frozen=True)
class Fit:
    model: Model
    options: Options  # every value used
    stop_reason: StopReason
    # One entry a round. Where the leaves carry the confidence (real, gentle, logit), α is the
    # learning rate and the error is the weight of the rows that the tree leans the wrong way on.
    errors: Floats
    alphas: Floats
    seconds: Floats
    hardness: Floats  # each row's mean weight over the rounds, relative to its first weight
    search: Search | None
    traces: list[Trace]  # one a tree, from the first, as far as the size limit allows
