"""Liveness, readiness and Prometheus metrics."""

import asyncio

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from stumpwise.app.api.problems import problems
from stumpwise.app.api.services import Injected, Services
from stumpwise.app.errors import UnavailableError
from stumpwise.app.jobs.statistics import job_statistics
from stumpwise.app.payloads.health import Health, Readiness

router = APIRouter(tags=["operations"])

_PATIENCE_SECONDS = 2


@router.get("/health")
async def check_health() -> Health:
    """Whether the process is alive. It does not touch the database."""
    return Health(status="ok")


@router.get("/ready", responses=problems(503))
async def check_readiness(services: Injected) -> Readiness:
    """Whether the kernels are compiled, the database answers and the process is not draining."""
    return await readiness(services)


@router.get("/metrics", response_class=PlainTextResponse)
async def read_service_metrics(services: Injected) -> PlainTextResponse:
    """Prometheus metrics, summed over this server's processes."""
    report = await asyncio.to_thread(services.monitor.report, services.database)
    return PlainTextResponse(report, media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def readiness(services: Services) -> Readiness:
    if services.stopping.is_set():
        raise UnavailableError("The service is shutting down.")
    try:
        # Not in the routes' pool of threads, which uploads may have filled.
        asking = asyncio.to_thread(job_statistics, services.database)
        jobs = await asyncio.wait_for(asking, _PATIENCE_SECONDS)
    except TimeoutError, UnavailableError:
        # This path is open to all, so it does not say where the database is.
        raise UnavailableError("The database does not answer.") from None
    return Readiness(status="ready", training_workers=jobs.live_workers)
