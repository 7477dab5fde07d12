"""The options of every request that brings a table."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class ReadingOptions(BaseModel):
    """What is left out is told from the cells."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    columns: list[str] | None = Field(
        default=None, description="Names for rows sent as lists, or for a file without a header."
    )
    header: bool | None = Field(
        default=None, description="Whether the file's first row holds names."
    )
    sheet: str | None = Field(
        default=None, description="By default, a workbook's first sheet with data."
    )
    delimiter: str | None = Field(default=None, description="One character, or `tab`.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    day_first: bool | None = Field(
        default=None, description="Whether 01/02/2024 is the 1st of February."
    )
    na_values: list[str | float] | None = Field(
        default=None, description="More values that mean missing."
    )
