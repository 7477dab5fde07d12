"""Lists, a page at a time."""

from pydantic import BaseModel, Field


class Page[Item](BaseModel):
    items: list[Item]
    next: str | None = Field(description="Send it as `cursor` for the next page; null on the last.")
