"""One worker's attempt at one job.

The job's row names the worker that owns it. Every write checks that, so a worker that was taken
for dead, or whose job was cancelled, can change nothing when it goes on.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from stumpwise.app.errors import StorageFullError, UnavailableError
from stumpwise.app.jobs.heartbeats import LIVE_WORKERS
from stumpwise.app.jobs.records import QUEUED, finish
from stumpwise.app.payloads.jobs import ACTIVE, ErrorKind, Progress
from stumpwise.app.storage.clock import Now
from stumpwise.app.storage.database import Database, Row
from stumpwise.app.storage.tables import job_recipes, jobs

REPORT_SECONDS = 0.2
RETRY_SECONDS = 0.5


class NotOursError(Exception):
    """The job was cancelled, or another worker has it."""


class Attempt:
    def __init__(self, database: Database, worker_id: str, job: Row) -> None:
        self.job_id: str = job.id
        self.name: str = job.name
        self.dataset_id: str = job.dataset_id
        self.test_dataset_id: str | None = job.test_dataset_id
        self.recipe: dict[str, Any] = job.recipe
        # Set it at will: a thread stores it, so that training never waits for the database.
        self.progress = Progress(stage="loading")
        self._database = database
        self._ours = (jobs.c.id == job.id) & _running_on(worker_id)
        self._lost = False

    def check(self) -> None:
        if self._lost:
            raise NotOursError

    def patiently[Result](self, use_database: Callable[[], Result]) -> Result:
        """Sit out an outage, rather than lose the work done so far."""
        while True:
            with suppress(UnavailableError):
                return use_database()
            time.sleep(RETRY_SECONDS)
            self.check()

    def succeed(self, connection: sa.Connection, n_rounds: int) -> None:
        progress = Progress(stage="done", done=n_rounds, total=n_rounds).model_dump()
        if not finish(connection, self._ours, status="succeeded", progress=progress):
            raise NotOursError

    def fail(self, kind: ErrorKind, message: str) -> bool:
        """Record the failure, and say whether the job was still ours."""
        failure = {"error_kind": kind, "error": message}
        while True:
            with suppress(UnavailableError, StorageFullError), self._database.write() as connection:
                return finish(connection, self._ours, status="failed", **failure)
            time.sleep(RETRY_SECONDS)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        over = threading.Event()
        threading.Thread(target=self._report, args=(over,), daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def _report(self, over: threading.Event) -> None:
        while not over.wait(REPORT_SECONDS) and not self._lost:
            update = jobs.update().where(self._ours).values(progress=self.progress.model_dump())
            with (
                suppress(UnavailableError, StorageFullError),
                self._database.write_aside() as connection,
            ):
                self._lost = not connection.execute(update).rowcount


def begin_attempt(
    database: Database, job_id: str, *, worker_id: str, max_attempts: int
) -> Attempt | None:
    """`None` once the job has ended. Raises `NotOursError` while a live worker has it."""
    this_job = jobs.c.id == job_id
    with database.write() as connection:
        query = sa.select(jobs, job_recipes.c.recipe).join(job_recipes)
        job = connection.execute(query.where(this_job, jobs.c.status.in_(ACTIVE))).first()
        if job is None:
            return None
        if job.worker_id == worker_id:
            return Attempt(database, worker_id, job)
        if job.worker_id is not None and job.worker_id in connection.scalars(LIVE_WORKERS).all():
            raise NotOursError
        if job.attempts >= max_attempts:
            reason = (
                f"The worker died in each of {job.attempts} attempts at this job, most likely for "
                "lack of memory. Train on fewer rows or columns, lower n_estimators or max_depth, "
                "or give the worker more memory."
            )
            finish(connection, this_job, status="failed", error_kind="crash", error=reason)
            return None
        attempt = Attempt(database, worker_id, job)
        connection.execute(
            jobs.update()
            .where(this_job)
            .values(
                status="running",
                worker_id=worker_id,
                attempts=job.attempts + 1,
                started_at=Now(),
                progress=attempt.progress.model_dump(),
            )
        )
        return attempt


def hand_back(connection: sa.Connection, worker_id: str) -> None:
    """Return a worker's job to the queue, without using up an attempt."""
    connection.execute(_requeue(_running_on(worker_id)).values(attempts=jobs.c.attempts - 1))


def release_orphans(connection: sa.Connection) -> None:
    orphaned = (jobs.c.status == "running") & jobs.c.worker_id.not_in(LIVE_WORKERS)
    connection.execute(_requeue(orphaned))


def _running_on(worker_id: str) -> sa.ColumnElement[bool]:
    return (jobs.c.status == "running") & (jobs.c.worker_id == worker_id)


def _requeue(which: sa.ColumnElement[bool]) -> sa.Update:
    waiting = {"status": "queued", "worker_id": None, "started_at": None, "progress": QUEUED}
    return jobs.update().where(which).values(waiting)
