"""Stored tables."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from stumpwise.app.payloads.profiles import Profile
from stumpwise.app.payloads.reading import ReadingOptions

MAX_NAME_LENGTH = 200


class DatasetOptions(ReadingOptions):
    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(
        default=None, max_length=MAX_NAME_LENGTH, description="A label; by default the file's name."
    )


class Dataset(BaseModel):
    id: str
    name: str | None
    n_rows: int
    n_columns: int
    size_bytes: int = Field(description="As stored.")
    temporary: bool = Field(
        description="It came with a training request, and goes with the last model trained on it."
    )
    created_at: datetime


class ProfiledDataset(Profile, Dataset):
    """A dataset, with each column as training would read it, and its first rows."""
