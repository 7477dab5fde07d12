"""Errors on the wire."""

from pydantic import BaseModel, Field


class Problem(BaseModel):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause, with its row and column, and what to do.")
    request_id: str | None = Field(
        default=None, description="Finds this request in the server's log."
    )
