"""How well a model does."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

# A class, in the type that it was sent in.
Label = bool | int | float | str


class Finite(BaseModel):
    """A payload that refuses NaN and infinity, which JSON cannot carry."""

    model_config = ConfigDict(allow_inf_nan=False)


class ClassScores(Finite):
    """One class against the rest. A figure that the rows cannot define is null."""

    label: Label
    precision: float | None
    recall: float | None
    f1: float | None
    support: int


class ClassificationMetrics(Finite):
    n_rows: int
    accuracy: float
    balanced_accuracy: float
    log_loss: float
    roc_auc: float | None
    per_class: list[ClassScores]
    confusion_matrix: list[list[int]] = Field(description="Rows by [true class][predicted class].")


class RegressionMetrics(Finite):
    n_rows: int
    rmse: float
    mae: float
    r2: float | None


Metrics = ClassificationMetrics | RegressionMetrics


class ModelMetrics(Finite):
    train: Metrics = Field(description="The served model, on the rows that it was fitted on.")
    test: Metrics | None = Field(description="On rows that took no part in fitting or tuning.")


class Evaluation(Finite):
    """A model measured on new labelled rows."""

    id: int
    model: str
    version: int
    source: str | None = Field(description="The file or dataset that the rows came from.")
    created_at: datetime
    metrics: Metrics
    warnings: list[str] = []


class StoredMetrics(ModelMetrics):
    model: str
    version: int
    evaluations: list[Evaluation] = Field(description="The latest, newest first.")
