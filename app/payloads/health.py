"""The state of the service."""

from typing import Literal

from pydantic import BaseModel, Field


class Health(BaseModel):
    status: Literal["ok"]


class Readiness(BaseModel):
    status: Literal["ready"]
    training_workers: int = Field(description="With none, jobs are accepted and wait for one.")
