"""Following a job from the event loop, which is never held."""

import asyncio
import threading
from collections.abc import AsyncIterator
from time import monotonic

from stumpwise.app.errors import UnavailableError
from stumpwise.app.jobs.records import read_job
from stumpwise.app.payloads.jobs import Job
from stumpwise.app.storage.database import Database

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.005, 0.25
# Looking this share of the time so far later adds as much to the wait, at most.
_PAUSE_SHARE = 0.04


async def follow(
    database: Database, job: Job, *, seconds: float, stop: threading.Event
) -> AsyncIterator[Job]:
    """The job now and at each change, until it ends, time runs out or the server shuts down."""
    started = monotonic()
    yield job
    while not (job.finished or stop.is_set()) and (waited := monotonic() - started) < seconds:
        pause = min(max(waited * _PAUSE_SHARE, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        await asyncio.sleep(min(pause, seconds - waited))
        try:
            latest = await asyncio.to_thread(read_job, database, job.id)
        except UnavailableError:
            continue  # The job is safe, and goes on when the database is back.
        if latest != job:
            job = latest
            yield job
