"""Asking a model about new rows."""

from pydantic import BaseModel, Field

from stumpwise.app.payloads.explanations import Explanation
from stumpwise.app.payloads.metrics import Label
from stumpwise.app.payloads.reading import ReadingOptions


class PredictOptions(ReadingOptions):
    model: str = Field(description="`name`, `name:3` or `name@alias`.")
    rounds: int | None = Field(default=None, ge=1, description="Use only the first rounds.")
    explain: bool = Field(default=False, description="Add each feature's contribution to each row.")
    id_columns: list[str] | None = Field(
        default=None, description="Columns to carry into the answer."
    )


class Predictions(BaseModel):
    """Each list has one item for each row, in the order sent. What does not apply is left out."""

    model: str
    version: int
    predictions: list[Label]
    classes: list[Label] | None = None
    probabilities: list[list[float]] | None = Field(
        default=None, description="In the order of `classes`."
    )
    explanations: list[Explanation] | None = None
    ids: dict[str, list[Label | None]] | None = Field(default=None, description="The `id_columns`.")
    warnings: list[str] = []


class EvaluateOptions(ReadingOptions):
    target: str | None = Field(
        default=None, description="By default, the column that the model learnt."
    )
    weight: str | None = Field(default=None, description="The column of row weights.")
    dataset: str | None = Field(
        default=None, description="A stored dataset, in place of rows or a file."
    )
