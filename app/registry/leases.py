"""How every process comes to answer according to a change, without a query for each request.

A process trusts what it knows for `LEASE_SECONDS` from the moment when it asked the database.
Whoever changes the registry waits that long after the commit before acknowledging the change,
by when every lease that began before the change has run out. No two clocks are ever compared.

A process whose database is down must go on without a lease, so it must not have missed a change
just before. On PostgreSQL each process therefore shows how far it has followed, by holding an
advisory lock named after that revision, and a change also waits for those that are behind.
A process that dies loses its lock at once.
"""

import time

import sqlalchemy as sa

from stumpwise.app.storage.changes import announce
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.tables import model_names

# Not a setting, because all processes of a database must agree on it.
LEASE_SECONDS = 0.04

# A process that is frozen or cut off holds up a change no longer than this.
_STRAGGLER_SECONDS = 3.0
_LOCK_CLASS = int.from_bytes(b"stmp")
_LATEST = sa.select(sa.func.coalesce(sa.func.max(model_names.c.revision), 0))
_ANY_BEHIND = sa.text(
    "SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database"
    " WHERE datname = current_database() AND locktype = 'advisory' AND objsubid = 2"
    f" AND classid = {_LOCK_CLASS} AND CAST(objid AS bigint) < :revision)"
)


def mark_changed(connection: sa.Connection, name: str) -> None:
    """Call it in the transaction that changes what any reference to `name` means."""
    latest = connection.execute(_LATEST).scalar_one()
    connection.execute(
        model_names.update().where(model_names.c.name == name).values(revision=latest + 1)
    )
    announce(connection, "stumpwise_registry")


def await_followers(database: Database) -> None:
    """Return once every process answers according to the changes committed so far."""
    started = time.monotonic()
    if not database.is_sqlite:
        with database.read() as connection:
            latest = {"revision": connection.scalar(_LATEST)}
        while time.monotonic() - started < _STRAGGLER_SECONDS:
            time.sleep(LEASE_SECONDS / 4)
            with database.read() as connection:
                if not connection.scalar(_ANY_BEHIND, latest):
                    break
    time.sleep(max(0.0, started + LEASE_SECONDS - time.monotonic()))


def show_followed(connection: sa.Connection, revision: int) -> None:
    """Show it for as long as this connection to PostgreSQL lasts."""
    shown = connection.info.get("revision")
    if shown is None:
        # By default the server would keep the lock of a machine that vanished for hours.
        connection.exec_driver_sql("SET tcp_keepalives_idle = 5; SET tcp_user_timeout = 10000")
    if shown != revision:
        connection.exec_driver_sql(f"SELECT pg_advisory_lock_shared({_LOCK_CLASS}, {revision})")
        connection.info["revision"] = revision
        if shown is not None:
            connection.exec_driver_sql(f"SELECT pg_advisory_unlock_shared({_LOCK_CLASS}, {shown})")
