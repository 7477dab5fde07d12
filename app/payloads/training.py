"""The options of a training request. Their ranges and combinations are checked by the core."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictFloat, StrictInt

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
    Task,
)

MAX_WAIT_SECONDS = 3600


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def _count_or_share(value: object) -> object:
    """In a form or a query, `1` is one feature and `1.0` is all of them, as in JSON."""
    if isinstance(value, str) and value.replace(".", "", 1).isdecimal():
        return float(value) if "." in value else int(value)
    return value


_Numeric = TypeVar("_Numeric")
Number = Annotated[_Numeric, BeforeValidator(_refuse_boolean)]
FeatureLimit = Annotated[StrictInt | StrictFloat | FeatureRule, BeforeValidator(_count_or_share)]


class JobOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    wait: Number[float] = Field(
        default=30, ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for the result."
    )
    max_seconds: Number[float] | None = Field(
        default=None, description="Stop training after this long, and keep the best model so far."
    )


class LearningOptions(BaseModel):
    """What is left out, Stumpwise chooses."""

    algorithm: Algorithm | None = None
    n_estimators: Number[int] | None = Field(default=None, description="The number of rounds.")
    max_depth: Number[int] | None = Field(default=None, description="1 makes stumps.")
    learning_rate: Number[float] | None = Field(default=None, description="Above 0 and at most 2.")
    min_samples_leaf: Number[int] | None = None
    max_features: FeatureLimit | None = Field(
        default=None, description="Features tried at each node: a count, a share, `sqrt` or `log2`."
    )
    criterion: Criterion | None = None
    loss: Loss | None = Field(default=None, description="For `r2`.")
    class_weight: Literal["balanced"] | dict[str, Number[float]] | None = Field(
        default=None, description="`balanced`, or weights by class; a class left out has 1."
    )
    sampling: Sampling | None = None
    aggregate: Aggregate | None = None
    margin: Number[float] | None = Field(
        default=None,
        description="For `textbook` on a quantity: a row off by more than this is wrong.",
    )
    threshold: Number[float] | None = Field(
        default=None, description="For `rt`: a row whose relative error passes this is wrong."
    )
    draws: list[list[StrictInt] | list[StrictFloat]] | None = Field(
        default=None,
        description="For each resampled round, its random numbers or the positions picked.",
    )
    min_category_rows: Number[int] | None = Field(
        default=None, description="A category with fewer training rows counts as missing."
    )
    calibrate: bool | None = Field(
        default=None, description="Scale probabilities on validation rows."
    )
    random_state: Number[int] = 0


class TrainOptions(JobOptions, LearningOptions, ReadingOptions):
    name: Name | None = Field(
        default=None, description="The same name again makes the next version."
    )
    dataset: str | None = Field(default=None, description="A stored dataset to train on.")
    test_dataset: str | None = Field(
        default=None, description="A stored dataset to measure the model on."
    )
    test_fraction: Number[float] | None = Field(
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
    rounds: Number[int] = Field(ge=1, lt=MAX_ROUNDS, description="How many rounds to add.")
