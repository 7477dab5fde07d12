"""Reading, listing and deleting versions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from stumpwise.app.datasets.cleanup import drop_if_unused
from stumpwise.app.errors import ConflictError, DamagedModelError, NotFoundError
from stumpwise.app.exchange.model_file import ModelBundle, unpack
from stumpwise.app.payloads.models import ModelCard
from stumpwise.app.payloads.pages import Page
from stumpwise.app.registry.leases import await_followers, mark_changed
from stumpwise.app.registry.refs import parse_ref, resolve
from stumpwise.app.storage.blobs import purge, read_chunks, release
from stumpwise.app.storage.database import Database, Row
from stumpwise.app.storage.paging import Paging, read_page
from stumpwise.app.storage.tables import aliases, models
from stumpwise.core.errors import OptionError

MODEL_PART = "model"
LOCATION = (models.c.id, models.c.name, models.c.version, models.c.blob_id)

_CARD = (
    *LOCATION,
    models.c.card,
    models.c.job_id,
    models.c.dataset_id,
    models.c.test_dataset_id,
    models.c.created_at,
    models.c.size_bytes,
)


def find_model(database: Database, ref: str) -> ModelCard:
    with database.read() as connection:
        return _cards(connection, [resolve(connection, parse_ref(ref), *_CARD)])[0]


def list_models(
    database: Database, *, name: str | None, newest_only: bool, paging: Paging
) -> Page[ModelCard]:
    query = sa.select(*_CARD)
    if name is not None:
        query = query.where(models.c.name == name)
    if newest_only:
        other = models.alias()
        later = sa.exists().where(other.c.name == models.c.name, other.c.version > models.c.version)
        query = query.where(~later)
    with database.read() as connection:
        rows, cursor = read_page(connection, query, models.c.id, paging)
        return Page(items=_cards(connection, rows), next=cursor)


def cards_where(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> list[ModelCard]:
    return _cards(connection, connection.execute(sa.select(*_CARD).where(condition)).all())


def read_bundle(database: Database, ref: str) -> ModelBundle:
    with database.read() as connection:
        location = resolve(connection, parse_ref(ref), *LOCATION)
    return bundle_at(database, location)


def bundle_at(database: Database, location: Row) -> ModelBundle:
    name, version = location.name, location.version
    try:
        bundle = unpack(b"".join(read_chunks(database, location.blob_id, MODEL_PART)))
    except NotFoundError:
        raise NotFoundError(f"The model {name}:{version} was deleted a moment ago.") from None
    except DamagedModelError as error:
        raise DamagedModelError(
            f"The stored model {name}:{version} cannot be loaded. {error} "
            "Other versions are not affected; this one can be restored from a backup."
        ) from error
    # The bytes were packed before the version had its number.
    return replace(bundle, card=bundle.card.model_copy(update={"name": name, "version": version}))


def delete_model(database: Database, ref: str, *, every_version: bool, force: bool) -> None:
    target = parse_ref(ref)
    name = target.name
    with database.write() as connection:
        newest = resolve(connection, target, models.c.version).version
        if target.alias is not None or every_version == (target.version is not None):
            raise OptionError(
                f"Say what to delete: one version, as in /models/{name}:{newest}, "
                f"or all of them, with /models/{name}?all=true."
            )
        doomed = models.c.name == name
        if not every_version:
            doomed &= models.c.version == target.version
        pointing = sa.select(aliases.c.alias, models.c.version).join(models).where(doomed)
        if not force and (used := connection.execute(pointing.order_by(aliases.c.alias)).first()):
            raise ConflictError(
                f"The alias {name}@{used.alias} points to version {used.version}. "
                "Move or delete the alias first, or add force=true to delete it too."
            )
        owned = (
            models.c.blob_id,
            models.c.evidence_blob_id,
            models.c.dataset_id,
            models.c.test_dataset_id,
        )
        rows = connection.execute(models.delete().where(doomed).returning(*owned)).all()
        release(connection, [blob for row in rows for blob in row[:2]])
        drop_if_unused(connection, {dataset for row in rows for dataset in row[2:]})
        mark_changed(connection, name)
    await_followers(database)
    purge(database)


def _cards(connection: sa.Connection, rows: Sequence[Row]) -> list[ModelCard]:
    named = defaultdict(list)
    query = sa.select(aliases).where(aliases.c.model_id.in_([row.id for row in rows]))
    for alias in connection.execute(query) if rows else ():
        named[alias.model_id].append(alias.alias)
    return [
        ModelCard.model_validate(
            row.card
            | {
                "name": row.name,
                "version": row.version,
                "aliases": sorted(named[row.id]),
                "dataset": row.dataset_id,
                "test_dataset": row.test_dataset_id,
                "job": row.job_id,
                "created_at": row.created_at,
                "size_bytes": row.size_bytes,
            }
        )
        for row in rows
    ]
