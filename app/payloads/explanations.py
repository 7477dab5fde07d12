"""Why a model answers as it does: for one row, and for each feature."""

from typing import TypedDict

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from stumpwise.app.payloads.metrics import Finite, Label


class Explanation(TypedDict):
    """base + the sum of contributions = score.

    The score of a quantity is the prediction. With classes it is the predicted class's input to
    the softmax, which for two classes is its log-odds.
    """

    base: float
    contributions: dict[str, float]
    score: float


class PathsRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    row: dict[str, JsonValue] | list[JsonValue] = Field(description="As a row of `/predict`.")
    columns: list[str] | None = None
    limit: int = Field(default=100, ge=1, le=1000, description="The most rounds in a page.")
    cursor: str | None = Field(
        default=None, pattern="^[0-9]{1,9}$", description="The `next` of the page before."
    )


class Step(Finite):
    node: int
    feature: str
    value: Label | None = Field(description="The row's; null when it counts as missing.")
    condition: str = Field(description="What holds on the side taken, such as `age ≤ 42.5`.")


class TreePath(Finite):
    for_class: Label | None = Field(description="Set where a round has a tree for each class.")
    steps: list[Step]
    leaf: int
    vote: Label | None = Field(description="The class that the leaf favours, or its quantity.")
    value: float = Field(description="The leaf's output, for the class that it favours.")


class RoundPaths(Finite):
    round: int
    alpha: float
    trees: list[TreePath]
    prediction: Label = Field(description="Of the rounds up to this one.")
    probabilities: list[float] | None


class Stages(Finite):
    """The prediction as rounds are added; past 2,000 rounds, at evenly spaced ones."""

    rounds: list[int]
    predictions: list[Label]
    probabilities: list[float] | None = Field(description="Of the class predicted in the end.")


class Paths(Finite):
    """One row's way through the model. `items` is a page of rounds."""

    model: str
    version: int
    prediction: Label
    classes: list[Label] | None
    probabilities: list[float] | None
    stages: Stages
    items: list[RoundPaths]
    next: str | None
    warnings: list[str]


class Importance(Finite):
    feature: str
    importance: float = Field(description="Its share of the fall in impurity.")
    n_splits: int


class Importances(Finite):
    model: str
    version: int
    features: list[Importance] = Field(description="The most important first.")


class EffectCurve(Finite):
    label: Label | None = Field(description="The class that it speaks for; null for a quantity.")
    values: list[float] = Field(description="One for each category, or one more than `thresholds`.")
    missing: float


class Effect(Finite):
    """How the score changes from its base when only this feature is known.

    `values[i]` holds above `thresholds[i - 1]`, up to and including `thresholds[i]`.
    """

    feature: str = Field(description="A column, or a part of a date column.")
    column: str
    importance: float
    thresholds: list[float] | None
    threshold_labels: list[str] | None = Field(description="The same as text: dates, for a date.")
    categories: list[Label] | None
    curves: list[EffectCurve] = Field(description="One, or with over two classes one for each.")
    exact: bool = Field(description="Whether this is all that the feature does, as with stumps.")


class Effects(Finite):
    model: str
    version: int
    unit: str
    features: list[Effect] = Field(description="The most important first.")
