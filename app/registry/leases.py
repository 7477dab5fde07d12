"""How every process comes to answer according to a change, without a query for each request.

A process trusts what it knows for `LEASE_SECONDS` from the moment when it asked the database.
Whoever changes the registry waits that long after the commit before acknowledging the change,
by when every lease that began before the change has run out. No two clocks are ever compared.
"""

import time

import sqlalchemy as sa

from stumpwise.app.storage.changes import announce
from stumpwise.app.storage.tables import model_names

# Not a setting, because all processes of a database must agree on it.
LEASE_SECONDS = 0.04


def mark_changed(connection: sa.Connection, name: str) -> None:
    """Call it in the transaction that changes what any reference to `name` means."""
    latest = connection.scalar(sa.select(sa.func.max(model_names.c.revision)))
    connection.execute(
        model_names.update().where(model_names.c.name == name).values(revision=(latest or 0) + 1)
    )
    announce(connection, "stumpwise_registry")


def outlast_leases() -> None:
    time.sleep(LEASE_SECONDS)
