"""Which workers are alive. Each renews a lease, by the database's clock."""

import sqlalchemy as sa

from stumpwise.app.storage.clock import Now
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.tables import workers

ALIVE = workers.c.expires_at > Now()
LIVE_WORKERS = sa.select(workers.c.id).where(ALIVE)


def beat(database: Database, worker_id: str, *, lease_seconds: float, memory_bytes: int) -> None:
    expires_at = Now() + lease_seconds
    renew = workers.update().where(workers.c.id == worker_id).values(expires_at=expires_at)
    with database.write_aside() as connection:
        if not connection.execute(renew).rowcount:
            connection.execute(workers.delete().where(~ALIVE))
            connection.execute(
                workers.insert().values(
                    id=worker_id, expires_at=expires_at, memory_bytes=memory_bytes
                )
            )


def sign_off(connection: sa.Connection, worker_id: str) -> None:
    connection.execute(workers.delete().where(workers.c.id == worker_id))


def largest_memory(connection: sa.Connection) -> int | None:
    return max(connection.scalars(sa.select(workers.c.memory_bytes).where(ALIVE)), default=None)
