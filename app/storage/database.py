"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import sqlalchemy as sa
from psycopg.pq import Format
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from stumpwise.app.errors import StorageFullError, UnavailableError
from stumpwise.app.storage.tables import VERSION_TABLE
from stumpwise.app.storage.urls import describe_url, parse_url

Row = sa.Row[*tuple[Any, ...]]
Select = sa.Select[*tuple[Any, ...]]

_LOCK_SECONDS = 30

# Without these, a server that vanishes from the network holds its callers for many minutes.
POSTGRES_TIMEOUTS = {
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
# A process that freezes while it holds the lock is cut off before the others give up waiting.
_TAKE_POSTGRES_LOCK = (
    f"SET LOCAL lock_timeout = '{_LOCK_SECONDS}s';"
    f"SET LOCAL idle_in_transaction_session_timeout = '{_LOCK_SECONDS // 2}s';"
    f"SELECT pg_advisory_xact_lock({int.from_bytes(b'stumpwis')})"
)
_SQLITE_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    f"journal_size_limit = {64 * 2**20}",
    # In pages. A commit that also moves the log into the file is slow, so `checkpoint` does that.
    "wal_autocheckpoint = 16384",
)
_SQLITE_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
_POSTGRES_DISK_FULL = "53100"
# A server that is a standby, or that ended a frozen transaction.
_POSTGRES_CANNOT_WRITE = ("25006", "25P03")


class Database:
    """Failures surface as `UnavailableError` or `StorageFullError`."""

    def __init__(self, url: str) -> None:
        self.url = parse_url(url)
        self.description = describe_url(self.url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(self.url) if self.is_sqlite else _postgres_engine(self.url)
        self._writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection on which each statement sees all that was committed before it."""
        with _translated_errors(), self.engine.connect() as connection:
            if not self.is_sqlite:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            yield connection

    def write(self) -> AbstractContextManager[sa.Connection]:
        """A durable transaction. They run one at a time across all processes, so keep it short."""
        return self._transaction(exclusive=True)

    def write_aside(self) -> AbstractContextManager[sa.Connection]:
        """A cheaper transaction, for heartbeats, progress and chunks that nothing refers to yet.

        On PostgreSQL it runs beside others. On SQLite a power cut can undo it, until the next
        `write` makes it durable too.
        """
        return self._transaction(exclusive=False)

    def ping(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").all()

    def checkpoint(self) -> None:
        """Move what SQLite's log holds into the main file. Nobody else has to wait for this."""
        if self.is_sqlite:
            with suppress(UnavailableError, StorageFullError), self.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, *, exclusive: bool) -> Iterator[sa.Connection]:
        if self.is_sqlite:
            # SQLite's own waiting is by sleeps; this process's threads can do better.
            with self._writer, _translated_errors(), self.engine.begin() as connection:
                connection.exec_driver_sql(f"PRAGMA synchronous = {2 if exclusive else 1}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        else:
            with _translated_errors(), self.engine.begin() as connection:
                if exclusive:
                    connection.exec_driver_sql(_TAKE_POSTGRES_LOCK)
                yield connection


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(
        url,
        hide_parameters=True,
        max_overflow=-1,
        connect_args={"timeout": _LOCK_SECONDS, "isolation_level": None},
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: Any) -> None:
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: sa.URL) -> sa.Engine:
    defaults = POSTGRES_TIMEOUTS | {"application_name": "stumpwise"}
    engine = sa.create_engine(
        url,
        hide_parameters=True,
        pool_pre_ping=True,
        pool_timeout=10,
        connect_args={name: value for name, value in defaults.items() if name not in url.query},
    )

    @sa.event.listens_for(engine, "before_cursor_execute", named=True)
    def choose_format(cursor: Any, context: Any, **_: Any) -> None:
        # Otherwise bytes arrive as hexadecimal text.
        if context is not None and context.execution_options.get("binary_results"):
            cursor.format = Format.BINARY

    return engine


@contextmanager
def _translated_errors() -> Iterator[None]:
    unavailable = "The database cannot be reached. Try again in a few seconds."
    try:
        yield
    except PoolTimeoutError as error:
        raise UnavailableError(unavailable) from error
    except DBAPIError as error:
        code = getattr(error.orig, "sqlite_errorcode", getattr(error.orig, "sqlstate", None))
        if code in _SQLITE_NO_ROOM or code == _POSTGRES_DISK_FULL:
            raise StorageFullError(
                "The database's disk is full, so nothing was stored. "
                "Free some space, or delete datasets and models, and try again."
            ) from error
        if isinstance(error, OperationalError | InterfaceError) or code in _POSTGRES_CANNOT_WRITE:
            raise UnavailableError(unavailable) from error
        raise
