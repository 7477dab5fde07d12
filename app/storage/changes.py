"""Hints that another process changed the database, so that nobody has to poll it hard.

A hint can be needless or lost: whoever listens also looks by itself, now and then.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

import psycopg
import sqlalchemy as sa

from stumpwise.app.errors import StorageFullError, UnavailableError
from stumpwise.app.storage.database import Database

Channel = Literal["stumpwise_jobs", "stumpwise_registry"]

_SQLITE_POLL_SECONDS = 0.025
_RECONNECT_SECONDS = 0.5


def announce(connection: sa.Connection, channel: Channel) -> None:
    """Tell listeners, when this transaction commits. On SQLite they notice every commit."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"NOTIFY {channel}")


def listen(
    database: Database, channel: Channel, on_change: Callable[[], object], stop: threading.Event
) -> threading.Thread:
    """Call `on_change` from a new thread, until `stop` is set."""

    def run() -> None:
        while not stop.is_set():
            with suppress(UnavailableError, StorageFullError), database.read() as connection:
                driver: Any = connection.connection.driver_connection
                try:
                    if database.is_sqlite:
                        _watch_file(driver, on_change, stop)
                    else:
                        _await_notices(driver, channel, on_change, stop)
                except database.engine.dialect.loaded_dbapi.Error:
                    pass
                finally:
                    connection.invalidate()
            stop.wait(_RECONNECT_SECONDS)

    thread = threading.Thread(target=run, name=channel, daemon=True)
    thread.start()
    return thread


def _watch_file(driver: Any, on_change: Callable[[], object], stop: threading.Event) -> None:
    seen = None
    while not stop.wait(_SQLITE_POLL_SECONDS):
        version = driver.execute("PRAGMA data_version").fetchall()
        if version != seen:
            seen = version
            on_change()


def _await_notices(
    driver: psycopg.Connection[Any],
    channel: Channel,
    on_change: Callable[[], object],
    stop: threading.Event,
) -> None:
    driver.execute(f"LISTEN {channel}")
    on_change()
    while not stop.is_set():
        for _ in driver.notifies(timeout=_RECONNECT_SECONDS):
            on_change()
