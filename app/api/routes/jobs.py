"""Training jobs."""

import math
from collections.abc import AsyncIterable
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.sse import EventSourceResponse, ServerSentEvent

from stumpwise.app.api.paging import Paged
from stumpwise.app.api.problems import problems
from stumpwise.app.api.services import Injected
from stumpwise.app.jobs import records
from stumpwise.app.jobs.following import follow
from stumpwise.app.payloads.jobs import Job, Status
from stumpwise.app.payloads.pages import Page

router = APIRouter(prefix="/jobs", tags=["jobs"])


@router.get("")
def list_jobs(services: Injected, paging: Paged, status: Status | None = None) -> Page[Job]:
    """Jobs, newest first."""
    return records.list_jobs(services.database, status=status, paging=paging)


@router.get("/{job_id}")
def read_job(services: Injected, job_id: str) -> Job:
    return records.read_job(services.database, job_id)


@router.get("/{job_id}/events", response_class=EventSourceResponse)
async def follow_job(
    services: Injected, job: Annotated[Job, Depends(read_job)]
) -> AsyncIterable[ServerSentEvent]:
    """A `job` event now and at each change, with the live learning curve, until the job ends.

    If the stream ends before the job does, the server is shutting down: connect again.
    """
    async for state in follow(services.database, job, seconds=math.inf, stop=services.stopping):
        yield ServerSentEvent(event="job", data=state)


@router.post("/{job_id}/cancel", responses=problems(409, 507))
def cancel_job(services: Injected, job_id: str) -> Job:
    """Cancel a job that is queued or running. It yields no model."""
    return records.cancel_job(services.database, job_id)
