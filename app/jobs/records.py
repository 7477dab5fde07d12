"""Jobs as the API sees them: adding, reading, listing and cancelling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from stumpwise.app.datasets.cleanup import drop_if_unused
from stumpwise.app.errors import BusyError, ConflictError, NotFoundError
from stumpwise.app.jobs.queue import JobQueue
from stumpwise.app.payloads.jobs import ACTIVE, Job, Progress, Status
from stumpwise.app.payloads.models import ModelCard
from stumpwise.app.payloads.pages import Page
from stumpwise.app.registry.leases import await_followers
from stumpwise.app.registry.models import cards_where
from stumpwise.app.storage.blobs import purge
from stumpwise.app.storage.clock import Now
from stumpwise.app.storage.database import Database, Row
from stumpwise.app.storage.ids import has_id, new_id
from stumpwise.app.storage.paging import Paging, read_page
from stumpwise.app.storage.tables import job_recipes, jobs, models

QUEUED = Progress(stage="queued").model_dump()

# `finished_at` is taken before the commit, which can be slow; hence the wide margin.
_RECENT_SECONDS = 5
_JOBS = sa.select(jobs, (jobs.c.finished_at > Now() - _RECENT_SECONDS).label("recent"))


@dataclass(frozen=True)
class Idempotency:
    key: str
    fingerprint: str


def add_job(
    connection: sa.Connection,
    queue: JobQueue,
    *,
    name: str,
    dataset_id: str,
    test_dataset_id: str | None,
    recipe: Mapping[str, Any],
    idempotency: Idempotency | None,
) -> Job:
    job_id = new_id()
    row = {
        "id": job_id,
        "status": "queued",
        "name": name,
        "dataset_id": dataset_id,
        "test_dataset_id": test_dataset_id,
        "idempotency_key": idempotency and idempotency.key,
        "fingerprint": idempotency and idempotency.fingerprint,
        "progress": QUEUED,
    }
    added = connection.execute(jobs.insert().returning(jobs), row).one()
    connection.execute(job_recipes.insert(), {"job_id": job_id, "recipe": recipe})
    queue.add(connection, job_id)
    return _job(added, None)


def earlier_job(connection: sa.Connection, idempotency: Idempotency | None) -> str | None:
    """The job that this same request has made already, if it has."""
    if idempotency is None:
        return None
    query = sa.select(jobs.c.id, jobs.c.fingerprint)
    earlier = connection.execute(query.where(jobs.c.idempotency_key == idempotency.key)).first()
    if earlier is not None and earlier.fingerprint != idempotency.fingerprint:
        raise ConflictError(
            f"This Idempotency-Key made the job {earlier.id}, with other data or options. "
            "Use a new key for a new request."
        )
    return None if earlier is None else str(earlier.id)


def require_room(connection: sa.Connection, max_queued: int) -> None:
    queued = connection.scalar(sa.select(sa.func.count()).where(jobs.c.status == "queued")) or 0
    if queued >= max_queued:
        raise BusyError(
            f"The queue is full, with {queued} jobs waiting. Try again later, add workers, "
            "or raise STUMPWISE_MAX_QUEUED_JOBS."
        )


def read_job(database: Database, job_id: str) -> Job:
    with database.read() as connection:
        rows = [_row(connection, job_id)]
    return _describe(database, rows)[0]


def list_jobs(database: Database, *, status: Status | None, paging: Paging) -> Page[Job]:
    query = _JOBS if status is None else _JOBS.where(jobs.c.status == status)
    with database.read() as connection:
        rows, cursor = read_page(connection, query, jobs.c.number, paging)
    return Page(items=_describe(database, rows), next=cursor)


def cancel_job(database: Database, job_id: str) -> Job:
    """Once this returns, the job cannot yield a model; its worker stops at the next round."""
    with database.write() as connection:
        status = _row(connection, job_id).status
        if status in ACTIVE:
            finish(connection, jobs.c.id == job_id, status="cancelled")
        elif status != "cancelled":
            raise ConflictError(f"The job has already {status}, so it cannot be cancelled.")
    purge(database)
    return read_job(database, job_id)


def finish(
    connection: sa.Connection, which: sa.ColumnElement[bool], *, status: Status, **values: object
) -> bool:
    """End the job that `which` selects, and say whether there was one."""
    end = jobs.update().where(which).values(status=status, finished_at=Now(), **values)
    job = connection.execute(
        end.returning(jobs.c.id, jobs.c.dataset_id, jobs.c.test_dataset_id)
    ).first()
    if job is None:
        return False
    connection.execute(job_recipes.delete().where(job_recipes.c.job_id == job.id))
    if status != "succeeded":
        drop_if_unused(connection, [job.dataset_id, job.test_dataset_id])
    return True


def _row(connection: sa.Connection, job_id: str) -> Row:
    row = connection.execute(_JOBS.where(has_id(jobs.c.id, job_id))).first()
    if row is None:
        raise NotFoundError(f"There is no job {job_id[:40]!r}. GET /jobs lists them.")
    return row


def _describe(database: Database, rows: Sequence[Row]) -> list[Job]:
    cards = {}
    if succeeded := [row.id for row in rows if row.status == "succeeded"]:
        with database.read() as connection:
            cards = {
                card.job: card for card in cards_where(connection, models.c.job_id.in_(succeeded))
            }
    # Showing a success acknowledges the new version. No process can have a lease on a name
    # that had no version before.
    if any(row.recent and row.id in cards and cards[row.id].version > 1 for row in rows):
        await_followers(database)
    return [_job(row, cards.get(row.id)) for row in rows]


def _job(row: Row, model: ModelCard | None) -> Job:
    return Job(model=model, dataset=row.dataset_id, **row._asdict())
