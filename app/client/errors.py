"""What can go wrong between a client and its server."""

from stumpwise.app.payloads.jobs import Job
from stumpwise.core.errors import StumpwiseError


class UnreachableError(StumpwiseError):
    """No server answered, or the connection broke."""


class ResponseError(StumpwiseError):
    """The server refused the request. The message is the server's own."""

    def __init__(self, detail: str, status: int, request_id: str | None = None) -> None:
        super().__init__(detail, status, request_id)
        self.detail, self.status, self.request_id = detail, status, request_id

    def __str__(self) -> str:
        return self.detail


class JobError(StumpwiseError):
    """A job ended without a model."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        if self.job.status == "succeeded":
            return f"The model of job {self.job.id} has been deleted."
        return self.job.error or f"Job {self.job.id} was {self.job.status}."
