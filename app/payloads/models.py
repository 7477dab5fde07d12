"""A model's card, its rounds, and the registry's requests."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, StringConstraints

from stumpwise.app.payloads.metrics import Finite, Label, ModelMetrics
from stumpwise.core.options import Task

# Names stand in URLs, file names and metric labels, and `:` and `@` part them from what follows.
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
NAME_RULE = "up to 100 letters, digits, dots, dashes and underscores, the first a letter or digit"
MAX_VERSION = 2**31 - 1


def _check_name(name: object) -> object:
    if isinstance(name, str) and not re.fullmatch(NAME_PATTERN, name):
        raise ValueError(f"should be {NAME_RULE}")
    return name


Name = Annotated[str, StringConstraints(pattern=f"^{NAME_PATTERN}$"), BeforeValidator(_check_name)]


class Feature(Finite):
    name: str
    type: Literal["numeric", "categorical", "boolean", "date", "time"]


class IgnoredColumn(Finite):
    name: str
    reason: str


class Trial(Finite):
    params: dict[str, JsonValue] = Field(description="With its best number of rounds.")
    rounds_run: int
    loss: float | None = Field(description="On validation rows; null if it could not be fitted.")
    outcome: str


class Search(Finite):
    """What was tried for the options that the request left out."""

    validation: str = Field(description="How the validation rows were chosen.")
    metric: str
    trials: list[Trial] = Field(description="The winner first.")
    reason: str = Field(description="Why the winner won.")


class ModelCard(Finite):
    """One immutable version of a model."""

    name: str
    version: int
    task: Task
    target: str
    classes: list[Label] | None = Field(description="Sorted; null for a quantity.")
    features: list[Feature]
    ignored: list[IgnoredColumn] = Field(default=[])
    params: dict[str, JsonValue] = Field(description="Every value that training used.")
    n_rows: int
    n_rounds: int
    stop_reason: str
    calibrated: bool = Field(
        default=False, description="Whether validation rows scaled the probabilities."
    )
    warnings: list[str] = Field(default=[])
    metrics: ModelMetrics
    search: Search | None = None
    training_seconds: float | None = None
    continues: str | None = Field(
        default=None, description="The version that this one trained further."
    )

    # The registry fills these in as it answers; a model file does not carry them.
    aliases: list[str] = Field(default=[])
    dataset: str | None = Field(
        default=None, description="Its training rows, while they are stored."
    )
    test_dataset: str | None = None
    job: str | None = None
    created_at: datetime | None = None
    size_bytes: int | None = None


class Split(Finite):
    """A tree's first question. Rows go left at or below `threshold`, or if in `categories`."""

    feature: str
    threshold: float | None = Field(description="Null, like `categories`, for 'missing or not'.")
    categories: list[str] | None
    missing: Literal["left", "right"]


class Round(Finite):
    round: int
    error: float
    alpha: float
    split: Split | None = Field(description="Of the round's first tree; null for a lone leaf.")
    n_leaves: int
    train_score: float | None = Field(description="Accuracy or RMSE after this round.")
    test_score: float | None = Field(description="The same on held-out rows.")
    seconds: float


class AliasTarget(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: int = Field(ge=1, le=MAX_VERSION, strict=True)


class Alias(BaseModel):
    model: str
    alias: str
    version: int
    previous_version: int | None = Field(description="Put this back to roll back.")
