"""Hints that another process changed the database, so that nobody has to poll it hard.

A hint can be needless or lost: whoever listens also looks by itself, now and then.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal

import psycopg
import sqlalchemy as sa

from stumpwise.app.errors import StorageFullError, UnavailableError
from stumpwise.app.storage.database import Database

Channel = Literal["stumpwise_jobs", "stumpwise_registry"]
OnChange = Callable[[sa.Connection], object]

_SQLITE_POLL_SECONDS = 0.025
_RECONNECT_SECONDS = 0.5


def announce(connection: sa.Connection, channel: Channel) -> None:
    """Tell listeners, when this transaction commits. On SQLite they notice every commit."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"NOTIFY {channel}")


def listen(
    database: Database, channel: Channel, on_change: OnChange, stop: threading.Event
) -> threading.Thread:
    """Call `on_change` from a new thread, with its connection, until `stop` is set."""

    def run() -> None:
        while not stop.is_set():
            with (
                suppress(UnavailableError, StorageFullError, sqlite3.Error, psycopg.Error),
                database.read() as connection,
            ):
                try:
                    for _ in _hints(connection, channel, stop):
                        on_change(connection)
                finally:
                    connection.invalidate()
            stop.wait(_RECONNECT_SECONDS)

    thread = threading.Thread(target=run, name=channel, daemon=True)
    thread.start()
    return thread


def _hints(connection: sa.Connection, channel: Channel, stop: threading.Event) -> Iterator[None]:
    """One at once, for whatever was missed, and then one for each change."""
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        seen = None
        while not stop.wait(_SQLITE_POLL_SECONDS):
            if (version := driver.execute("PRAGMA data_version").fetchall()) != seen:
                seen = version
                yield
    else:
        driver.execute(f"LISTEN {channel}")
        yield
        while not stop.is_set():
            if list(driver.notifies(timeout=_RECONNECT_SECONDS, stop_after=1)):
                yield
