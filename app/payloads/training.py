"""The options of a training request. Their ranges and combinations are checked by the core."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from stumpwise.app.payloads.models import Name
from stumpwise.app.payloads.reading import ReadingOptions
from stumpwise.core.options import (
    MAX_ROUNDS,
    Aggregate,
    Algorithm,
    Criterion,
    FeatureRule,
    Loss,
    Sampling,
    Splitter,
    Task,
)

MAX_WAIT_SECONDS = 3600


class JobOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    wait: float = Field(
        default=30, ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for the result."
    )
    max_seconds: float | None = Field(
        default=None, description="Stop training after this long, and keep the best model so far."
    )


class LearningOptions(BaseModel):
    """What is left out, Stumpwise chooses."""

    algorithm: Algorithm | None = None
    n_estimators: int | None = Field(default=None, description="The number of rounds.")
    max_depth: int | None = Field(default=None, description="1 makes stumps.")
    learning_rate: float | None = Field(default=None, description="Above 0 and at most 2.")
    min_samples_leaf: int | None = None
    max_features: int | float | FeatureRule | None = Field(
        default=None, description="Features tried at each node: a count, a share, `sqrt` or `log2`."
    )
    criterion: Criterion | None = None
    splitter: Splitter | None = Field(
        default=None, description="`random` tries one random threshold for each numeric feature."
    )
    loss: Loss | None = Field(default=None, description="For `r2`.")
    class_weight: Literal["balanced"] | dict[str, float] | None = Field(
        default=None, description="`balanced`, or weights by class; a class left out has 1."
    )
    sampling: Sampling | None = None
    aggregate: Aggregate | None = None
    margin: float | None = Field(
        default=None,
        description="For `textbook` on a quantity: a row off by more than this is wrong.",
    )
    threshold: float | None = Field(
        default=None, description="For `rt`: a row whose relative error passes this is wrong."
    )
    draws: list[list[int] | list[float]] | None = Field(
        default=None,
        description="For each resampled round, its random numbers or the positions picked.",
    )
    min_category_rows: int | None = Field(
        default=None, description="A category with fewer training rows counts as missing."
    )
    stop_when_perfect: bool | None = Field(
        default=None, description="Whether a tree with no error ends training and decides alone."
    )
    calibrate: bool | None = Field(
        default=None, description="Scale probabilities on validation rows."
    )
    random_state: int = 0


class TrainOptions(JobOptions, LearningOptions, ReadingOptions):
    name: Name | None = Field(
        default=None, description="The same name again makes the next version."
    )
    dataset: str | None = Field(default=None, description="A stored dataset to train on.")
    test_dataset: str | None = Field(
        default=None, description="A stored dataset to measure the model on."
    )
    test_fraction: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        description="The share held out; by default 0.2, and 0 under 50 rows.",
    )
    baselines: bool = Field(
        default=False, description="Also measure a constant guess, one tree and a random forest."
    )

    target: str | None = Field(default=None, description="The column to predict.")
    task: Task | None = None
    features: list[str] | None = Field(default=None, description="Use only these columns.")
    ignore: list[str] | None = Field(default=None, description="Leave these columns out.")
    categorical: list[str] | None = Field(
        default=None, description="Treat these columns as categories."
    )
    weight: str | None = Field(default=None, description="The column of row weights.")


class ContinueOptions(JobOptions):
    rounds: int = Field(ge=1, lt=MAX_ROUNDS, description="How many rounds to add.")
