"""Bringing a database up to this release. Any number of processes may do it at once."""

from contextlib import closing

from stumpwise.app.jobs.queue import migrate_queue
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.upgrade import migrate_tables


def migrate(database_url: str) -> None:
    with closing(Database(database_url)) as database:
        migrate_tables(database)
        migrate_queue(database)
