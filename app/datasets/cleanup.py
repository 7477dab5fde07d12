"""Deleting a dataset, with everything else that speaks of its rows."""

from collections.abc import Iterable

import sqlalchemy as sa

from stumpwise.app.payloads.jobs import ACTIVE
from stumpwise.app.storage.blobs import release
from stumpwise.app.storage.tables import datasets, jobs, models


def drop(connection: sa.Connection, dataset_id: str) -> None:
    """Models stay, without their evidence. Purge the blobs once the transaction has committed."""
    trained_on_it = _uses(models, dataset_id)
    evidence = connection.scalars(sa.select(models.c.evidence_blob_id).where(trained_on_it)).all()
    connection.execute(models.update().where(trained_on_it).values(evidence_blob_id=None))
    deleted = datasets.delete().where(datasets.c.id == dataset_id).returning(datasets.c.blob_id)
    release(connection, [*connection.scalars(deleted), *evidence])


def drop_if_unused(connection: sa.Connection, dataset_ids: Iterable[str | None]) -> None:
    """A table that came with a training request stays only while a model or a job has it."""
    for dataset_id in filter(None, dataset_ids):
        unused = sa.select(datasets.c.id).where(
            datasets.c.id == dataset_id,
            datasets.c.temporary,
            ~sa.exists().where(_uses(models, dataset_id)),
        )
        if connection.scalar(unused) and not job_that_needs(connection, dataset_id):
            drop(connection, dataset_id)


def job_that_needs(connection: sa.Connection, dataset_id: str) -> str | None:
    needs_it = jobs.c.status.in_(ACTIVE) & _uses(jobs, dataset_id)
    job_id: str | None = connection.scalar(sa.select(jobs.c.id).where(needs_it).limit(1))
    return job_id


def _uses(table: sa.Table, dataset_id: str) -> sa.ColumnElement[bool]:
    return (table.c.dataset_id == dataset_id) | (table.c.test_dataset_id == dataset_id)
