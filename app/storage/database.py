"""Connections and transactions, alike on SQLite and PostgreSQL."""

import logging
import sqlite3
import threading
import time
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
from stumpwise.core.errors import StumpwiseError

logger = logging.getLogger(__name__)

Row = sa.Row[*tuple[Any, ...]]
Select = sa.Select[*tuple[Any, ...]]

_LOCK_SECONDS = 30
_LOG_SECONDS = 30
_UNAVAILABLE = "The database cannot be reached. Try again in a few seconds."

# Without the timeouts, a server that vanishes from the network holds its callers for many minutes.
_POSTGRES_DEFAULTS = {
    "application_name": "stumpwise",
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
# A process that freezes while it holds a lock is cut off before the others give up waiting.
_POSTGRES_PATIENCE = (
    f"SET LOCAL lock_timeout = '{_LOCK_SECONDS}s';"
    f"SET LOCAL idle_in_transaction_session_timeout = '{_LOCK_SECONDS // 2}s';"
)
_POSTGRES_LOCK = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'stumpwis')})"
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
        self._quiet_until = 0.0

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection on which each statement sees all that was committed before it."""
        with self._translated_errors(), self.engine.connect() as connection:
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
            with self._writer, self._translated_errors(), self.engine.begin() as connection:
                connection.exec_driver_sql(f"PRAGMA synchronous = {2 if exclusive else 1}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        else:
            with self._translated_errors(), self.engine.begin() as connection:
                connection.exec_driver_sql(
                    _POSTGRES_PATIENCE + (_POSTGRES_LOCK if exclusive else "")
                )
                yield connection

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except PoolTimeoutError as error:
            raise UnavailableError(_UNAVAILABLE) from error
        except DBAPIError as error:
            if (translated := _translate(error)) is None:
                raise
            if time.monotonic() >= self._quiet_until:
                self._quiet_until = time.monotonic() + _LOG_SECONDS
                logger.warning("The database failed: %s", str(error.orig).partition("\n")[0])
            raise translated from error


def postgres_arguments(url: sa.URL) -> dict[str, object]:
    return {name: value for name, value in _POSTGRES_DEFAULTS.items() if name not in url.query}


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
    engine = sa.create_engine(
        url,
        hide_parameters=True,
        pool_pre_ping=True,
        pool_timeout=10,
        connect_args=postgres_arguments(url),
    )

    @sa.event.listens_for(engine, "before_cursor_execute", named=True)
    def choose_format(cursor: Any, context: Any, **_: Any) -> None:
        # Otherwise bytes arrive as hexadecimal text.
        if context is not None and context.execution_options.get("binary_results"):
            cursor.format = Format.BINARY

    return engine


def _translate(error: DBAPIError) -> StumpwiseError | None:
    code = getattr(error.orig, "sqlite_errorcode", getattr(error.orig, "sqlstate", None))
    if code in _SQLITE_NO_ROOM or code == _POSTGRES_DISK_FULL:
        return StorageFullError(
            "The database's disk is full, so nothing was stored. "
            "Free some space, or delete datasets and models, and try again."
        )
    if isinstance(error, OperationalError | InterfaceError) or code in _POSTGRES_CANNOT_WRITE:
        return UnavailableError(_UNAVAILABLE)
    return None
