"""Alembic's entry point.

`stumpwise migrate` hands in its connection. The `alembic` command, with which developers write
new revisions, uses the database that the settings name.
"""

import sqlalchemy as sa
from alembic import context

from stumpwise.app.settings import Settings
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.tables import VERSION_TABLE, metadata


def run(connection: sa.Connection) -> None:
    context.configure(
        connection=connection,
        target_metadata=metadata,
        version_table=VERSION_TABLE,
        render_as_batch=True,
        # On SQLite, the job queue's tables share the file.
        include_name=lambda name, kind, _: kind != "table" or name in metadata.tables,
    )
    context.run_migrations()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    with Database(Settings().database_url).write() as own_connection:
        run(own_connection)
