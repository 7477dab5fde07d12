"""Storing, reading, listing and deleting datasets."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from stumpwise.app.datasets.cleanup import drop, job_that_needs
from stumpwise.app.errors import ConflictError, NotFoundError
from stumpwise.app.payloads.datasets import MAX_NAME_LENGTH, Dataset, ProfiledDataset
from stumpwise.app.payloads.pages import Page
from stumpwise.app.payloads.profiles import Profile
from stumpwise.app.storage.blobs import Draft, draft, purge, read_chunks
from stumpwise.app.storage.database import Database, Row
from stumpwise.app.storage.ids import has_id, new_id
from stumpwise.app.storage.paging import Paging, read_page
from stumpwise.app.storage.tables import datasets
from stumpwise.app.tables.chunks import from_chunks, to_chunks
from stumpwise.app.tables.profile import profile
from stumpwise.app.tables.table import Table

_PART = "rows"
_SUMMARY = [datasets.c[field] for field in Dataset.model_fields]


@dataclass(frozen=True)
class NewDataset:
    """A table on its way into the database. Nobody sees it unless `add` commits."""

    table: Table
    blob: Draft

    def add(
        self,
        connection: sa.Connection,
        *,
        name: str | None,
        temporary: bool,
        described: Profile | None = None,
    ) -> str:
        dataset_id = new_id()
        self.blob.keep(connection)
        row = {
            "id": dataset_id,
            "name": name and name[:MAX_NAME_LENGTH],
            "temporary": temporary,
            "n_rows": len(self.table),
            "n_columns": len(self.table.names),
            "size_bytes": self.blob.size_bytes,
            "blob_id": self.blob.id,
            "profile": described and described.model_dump(mode="json"),
        }
        connection.execute(datasets.insert(), row)
        return dataset_id


@contextmanager
def new_dataset(database: Database, table: Table) -> Iterator[NewDataset]:
    with draft(database, {_PART: to_chunks(table)}) as blob:
        yield NewDataset(table, blob)


def store_dataset(database: Database, table: Table, *, name: str | None) -> ProfiledDataset:
    described = profile(table)
    with new_dataset(database, table) as new, database.write() as connection:
        dataset_id = new.add(connection, name=name, temporary=False, described=described)
        row = find_dataset(connection, dataset_id, *_SUMMARY)
    return ProfiledDataset(**row._asdict() | dict(described))


def read_dataset(database: Database, dataset_id: str) -> ProfiledDataset:
    with database.read() as connection:
        fields = find_dataset(connection, dataset_id, *_SUMMARY, datasets.c.profile)._asdict()
    described = fields.pop("profile")
    if described is None:
        # Training does not wait for a profile that may never be asked for.
        described = profile(load_table(database, dataset_id)).model_dump(mode="json")
        with database.write_aside() as connection:
            remember = datasets.update().where(datasets.c.id == dataset_id)
            connection.execute(remember.values(profile=described))
    return ProfiledDataset(**fields | described)


def list_datasets(database: Database, paging: Paging) -> Page[Dataset]:
    query = sa.select(datasets.c.number, *_SUMMARY)
    with database.read() as connection:
        rows, cursor = read_page(connection, query, datasets.c.number, paging)
    return Page(items=[Dataset(**row._asdict()) for row in rows], next=cursor)


def load_table(database: Database, dataset_id: str) -> Table:
    with database.read() as connection:
        blob_id = find_dataset(connection, dataset_id, datasets.c.blob_id).blob_id
    return from_chunks(read_chunks(database, blob_id, _PART))


def delete_dataset(database: Database, dataset_id: str) -> None:
    with database.write() as connection:
        find_dataset(connection, dataset_id, datasets.c.id)
        if job_id := job_that_needs(connection, dataset_id):
            raise ConflictError(
                f"The job {job_id} needs this dataset. Wait for it to end, or cancel it first."
            )
        drop(connection, dataset_id)
    purge(database)


def find_dataset(connection: sa.Connection, dataset_id: str, *columns: sa.Column[Any]) -> Row:
    row = connection.execute(sa.select(*columns).where(has_id(datasets.c.id, dataset_id))).first()
    if row is None:
        raise NotFoundError(
            f"There is no dataset with the id {dataset_id[:40]!r}. GET /datasets lists them."
        )
    return row
