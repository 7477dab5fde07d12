"""What a stored table holds."""

from typing import Literal

from pydantic import BaseModel, Field

Cell = bool | int | float | str | None


class TopValue(BaseModel):
    value: Cell
    count: int


class ColumnProfile(BaseModel):
    name: str
    type: Literal["numeric", "categorical", "boolean", "date", "time"]
    missing: int
    distinct: int | None = Field(
        default=None, description="Not counted for a long column of numbers that hardly repeat."
    )
    min: float | str | None = None
    max: float | str | None = None
    mean: float | None = None
    top: list[TopValue] = Field(default=[], description="The commonest values.")
    ignored: str | None = Field(default=None, description="Why training would leave it out.")


class Profile(BaseModel):
    n_rows: int
    columns: list[ColumnProfile]
    head: list[list[Cell]] = Field(description="The first rows.")
    warnings: list[str]
