"""Aliases, which promote a version and roll back."""

import sqlalchemy as sa

from stumpwise.app.payloads.models import Alias
from stumpwise.app.registry.leases import await_followers, mark_changed
from stumpwise.app.registry.refs import Ref, resolve, select_version
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.tables import aliases, models


def set_alias(database: Database, *, name: str, alias: str, version: int) -> Alias:
    with database.write() as connection:
        model_id = resolve(connection, Ref(name, version), models.c.id).id
        previous = connection.scalar(select_version(Ref(name, alias=alias), models.c.version))
        _remove(connection, name, alias)
        connection.execute(aliases.insert().values(name=name, alias=alias, model_id=model_id))
    await_followers(database)
    return Alias(model=name, alias=alias, version=version, previous_version=previous)


def delete_alias(database: Database, *, name: str, alias: str) -> None:
    with database.write() as connection:
        resolve(connection, Ref(name, alias=alias), models.c.id)
        _remove(connection, name, alias)
    await_followers(database)


def _remove(connection: sa.Connection, name: str, alias: str) -> None:
    connection.execute(aliases.delete().where(aliases.c.name == name, aliases.c.alias == alias))
    mark_changed(connection, name)
