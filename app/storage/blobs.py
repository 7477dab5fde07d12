"""Large values, kept in chunks: tables, model files and what training leaves for inspection.

A blob has named parts, and a part is a run of chunks. Most of a large blob is written ahead in
short transactions, so that others get their turn; it counts only once `keep` commits with the
row that refers to it. A blob that nothing refers to expires, and `purge` removes it.
"""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from stumpwise.app.errors import NotFoundError, StorageFullError, UnavailableError
from stumpwise.app.storage.clock import Now
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.ids import new_id
from stumpwise.app.storage.tables import blobs, chunks

CHUNK_BYTES = 4 * 2**20
_ABANDONED_SECONDS = 600
# SQLite has one writer at a time and no queue for it: those who wait try again now and then,
# at most a tenth of a second apart.
_TURN_SECONDS = 0.6
_PAUSE_SECONDS = 0.11
_EMPTYING_TRIES = 10
_EXPIRED = blobs.c.expires_at < Now()

Chunk = bytes | memoryview


class Draft:
    """A blob that is being written."""

    def __init__(self, database: Database) -> None:
        self.id = new_id()
        self.size_bytes = 0
        self._database = database
        self._held: list[dict[str, object]] = []
        self._written_bytes = 0

    def keep(self, connection: sa.Connection) -> None:
        """Finish the blob, in the transaction that is about to refer to it."""
        self._write_held(connection, expires_at=None)

    def fill(self, parts: Mapping[str, Iterable[Chunk]]) -> None:
        turns = _Turns(self._database)
        for part, contents in parts.items():
            for position, content in enumerate(contents):
                self._held.append({"part": part, "position": position, "content": content})
                self.size_bytes += len(content)
                if self.size_bytes - self._written_bytes >= CHUNK_BYTES:
                    with turns.take() as connection:
                        self._write_held(connection, expires_at=Now() + _ABANDONED_SECONDS)
                    self._held, self._written_bytes = [], self.size_bytes
        if self._written_bytes:
            threading.Thread(target=self._database.checkpoint, daemon=True).start()

    def discard_unless_kept(self) -> None:
        if not self._written_bytes:
            return
        # Only the database knows whether the commit went through. If it cannot say, time will.
        with suppress(UnavailableError, StorageFullError):
            with self._database.write_aside() as connection:
                unkept = (blobs.c.id == self.id) & blobs.c.expires_at.is_not(None)
                found = connection.execute(blobs.update().where(unkept).values(expires_at=0))
            if found.rowcount:
                purge(self._database)

    def _write_held(
        self, connection: sa.Connection, *, expires_at: sa.ColumnElement[float] | None
    ) -> None:
        if not self._written_bytes:
            connection.execute(blobs.insert().values(id=self.id, expires_at=expires_at))
        else:
            alive = blobs.update().where(blobs.c.id == self.id, blobs.c.expires_at > Now())
            if not connection.execute(alive.values(expires_at=expires_at)).rowcount:
                raise UnavailableError("The database was away for too long. Try again.")
        if self._held:
            connection.execute(chunks.insert().values(blob_id=self.id), self._held)


@contextmanager
def draft(database: Database, parts: Mapping[str, Iterable[Chunk]]) -> Iterator[Draft]:
    blob = Draft(database)
    try:
        blob.fill(parts)
        yield blob
    finally:
        blob.discard_unless_kept()


def in_chunks(content: bytes) -> list[Chunk]:
    view = memoryview(content)
    return [view[start : start + CHUNK_BYTES] for start in range(0, len(view) or 1, CHUNK_BYTES)]


def read_chunks(database: Database, blob_id: str, part: str) -> Iterator[bytes]:
    """A part's chunks, in order. Raises at the end if the blob was deleted meanwhile."""
    of_part = (chunks.c.blob_id == blob_id) & (chunks.c.part == part)
    with database.read() as connection:
        listing = sa.select(chunks.c.position).where(of_part).order_by(chunks.c.position)
        for position in connection.scalars(listing).all():
            one = sa.select(chunks.c.content).where(of_part, chunks.c.position == position)
            yield from connection.scalars(one.execution_options(binary_results=True)).all()
        kept = sa.select(blobs.c.id).where(blobs.c.id == blob_id, blobs.c.expires_at.is_(None))
        if connection.scalar(kept) is None:
            raise NotFoundError("It was deleted while it was being read.")


def release(connection: sa.Connection, blob_ids: Iterable[str | None]) -> None:
    """Mark blobs that nothing will refer to once this transaction commits."""
    released = [{"released": blob_id} for blob_id in blob_ids if blob_id]
    if released:
        expire = blobs.update().where(blobs.c.id == sa.bindparam("released")).values(expires_at=0)
        connection.execute(expire, released)


def purge(database: Database) -> None:
    """Remove the blobs that were released or abandoned. Workers try again now and then."""
    with suppress(UnavailableError, StorageFullError):
        with database.read() as connection:
            expired = connection.scalars(sa.select(blobs.c.id).where(_EXPIRED)).all()
        turns = _Turns(database)
        for blob_id in expired:
            _remove(turns, blob_id)
        if expired and database.is_sqlite:
            _empty_log(database)


def _empty_log(database: Database) -> None:
    """SQLite zeroes deleted pages, but its log holds earlier copies until it is emptied."""
    database.checkpoint()
    with database.read() as connection:
        try:
            # Writers wait while the log waits for a reader, which may be a long backup.
            connection.exec_driver_sql("PRAGMA busy_timeout = 200")
            for _ in range(_EMPTYING_TRIES):
                # It does not wait for another checkpoint, but says that it was busy.
                if not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    return
                time.sleep(_PAUSE_SECONDS)
        finally:
            connection.invalidate()


def _remove(turns: _Turns, blob_id: str) -> None:
    key = (chunks.c.blob_id, chunks.c.part, chunks.c.position)
    few = sa.select(*key).where(chunks.c.blob_id == blob_id).limit(2)
    expired = (blobs.c.id == blob_id) & _EXPIRED
    while True:
        with turns.take() as connection:
            # This also locks the row against a writer that wakes up late and another purge.
            if not connection.execute(blobs.update().where(expired).values(expires_at=0)).rowcount:
                return
            if not connection.execute(chunks.delete().where(sa.tuple_(*key).in_(few))).rowcount:
                connection.execute(blobs.delete().where(expired))
                return


class _Turns:
    """Transactions in a long series, with pauses in which other processes can write."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._since = time.monotonic()

    @contextmanager
    def take(self) -> Iterator[sa.Connection]:
        if self._database.is_sqlite and time.monotonic() - self._since > _TURN_SECONDS:
            time.sleep(_PAUSE_SECONDS)
            self._since = time.monotonic()
        with self._database.write_aside() as connection:
            yield connection
