"""Where a model goes wrong, and how it stands against others."""

from typing import Literal

from pydantic import ConfigDict, Field

from stumpwise.app.payloads.metrics import Finite, Label, Metrics
from stumpwise.app.payloads.reading import ReadingOptions


class HardRow(Finite):
    row: int = Field(description="Its number in the training file, from 1.")
    hardness: float = Field(description="Its mean weight over the rounds, relative to its first.")
    values: list[Label | None]
    target: Label
    prediction: Label = Field(description="By the served model, which was fitted on this row.")
    probability: float | None = Field(description="That the served model gives its target.")


class HardestRows(Finite):
    model: str
    version: int
    n_rows: int = Field(description="That the model was fitted on.")
    columns: list[str]
    items: list[HardRow] = Field(description="The hardest first.")
    next: str | None


class MeasuredRows(Finite):
    kind: Literal["test", "train"]
    n_rows: int
    n_available: int = Field(description="Above `n_rows` when those are a sample.")
    description: str


class Histogram(Finite):
    edges: list[float]
    shares: list[float] = Field(description="Of the rows' weight, between neighbouring edges.")


class Margins(Histogram):
    """The true class's lead over its best rival, from −1 to 1."""

    mean: float
    minimum: float
    share_negative: float


class RocCurve(Finite):
    false_positive_rate: list[float]
    true_positive_rate: list[float]
    thresholds: list[float | None] = Field(description="The least probability taken as positive.")
    auc: float


class PrecisionRecallCurve(Finite):
    recall: list[float]
    precision: list[float]
    thresholds: list[float]
    average_precision: float


class CalibrationCurve(Finite):
    """Rows in ten equal ranges of probability; empty ranges are left out."""

    predicted: list[float]
    observed: list[float]
    n_rows: list[int]
    error: float = Field(description="The mean distance between predicted and observed.")


class ClassCurves(Finite):
    """One class against the rest."""

    label: Label
    prevalence: float
    roc: RocCurve
    precision_recall: PrecisionRecallCurve
    calibration: CalibrationCurve


class Residuals(Finite):
    """Actual minus predicted. The lists are a random sample of up to 1,000 rows."""

    histogram: Histogram
    mean: float
    quantiles: dict[str, float]
    rows: list[int]
    actual: list[float]
    predicted: list[float]


class Diagnostics(Finite):
    """A quantity has only `residuals`, and classes have the rest."""

    model: str
    version: int
    rows: MeasuredRows
    margins: Margins | None = Field(default=None, description="In probability.")
    training_margins: Margins | None = Field(
        default=None, description="In shares of the vote, on training rows: what boosting widens."
    )
    calibration: CalibrationCurve | None = Field(
        default=None, description="Of the predicted class."
    )
    curves: list[ClassCurves] | None = Field(
        default=None, description="Of two classes, the second's."
    )
    residuals: Residuals | None = None


class Baseline(Finite):
    name: Literal["constant", "tree", "random_forest", "boosted"]
    metrics: Metrics


class Baselines(Finite):
    """Simpler models beside the boosted one, fitted and measured on the same rows."""

    model: str
    version: int
    items: list[Baseline]


class CompareOptions(ReadingOptions):
    model_config = ConfigDict(extra="forbid")

    other: str = Field(description="The model to set beside this one.")
    dataset: str | None = Field(
        default=None, description="A stored dataset, in place of rows or a file."
    )


class ComparedModel(Finite):
    model: str
    version: int
    metrics: Metrics
    wins: int = Field(description="Rows that only it gets right, or on which it is nearer.")


class Disagreement(Finite):
    row: int
    target: Label
    predictions: tuple[Label, Label]


class Comparison(Finite):
    n_rows: int
    models: tuple[ComparedModel, ComparedModel]
    n_different: int = Field(description="Rows on which the predictions differ.")
    p_value: float = Field(description="The chance of wins this uneven between equal models.")
    disagreements: list[Disagreement] = Field(description="Up to 50; for a quantity, the widest.")
    warnings: list[str]
