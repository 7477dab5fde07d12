"""A training job, and how far it has come."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from stumpwise.app.payloads.models import ModelCard

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Stage = Literal["queued", "loading", "search", "test", "final", "saving", "done"]
ErrorKind = Literal["data", "memory", "storage", "crash", "internal"]

ACTIVE: tuple[Status, ...] = ("queued", "running")


class LearningCurve(BaseModel):
    """The score after each of `rounds`. While a job runs, it is measured on a sample of rows."""

    metric: Literal["accuracy", "rmse"]
    rounds: list[int]
    train: list[float | None]
    test: list[float | None] | None


class Progress(BaseModel):
    stage: Stage = Field(
        description="`search` chooses options, `test` fits without the test rows, "
        "and `final` fits on every row."
    )
    done: int = Field(default=0, description="Rounds of this stage; in the search, steps.")
    total: int = 0
    curve: LearningCurve | None = None


class Job(BaseModel):
    id: str
    status: Status
    name: str = Field(description="The name that the model gets.")
    progress: Progress
    error: str | None
    error_kind: ErrorKind | None
    model: ModelCard | None = Field(description="Once the job has succeeded, until it is deleted.")
    dataset: str | None
    attempts: int = Field(description="How often a worker took the job up without handing it back.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def finished(self) -> bool:
        return self.status not in ACTIVE
