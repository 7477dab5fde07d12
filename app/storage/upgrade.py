"""Creating our tables, or bringing them up to this release."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from stumpwise import migrations
from stumpwise.app.errors import ConflictError, UnavailableError
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.tables import VERSION_TABLE

# Large pages make chunks faster to write and read; larger still would slow small commits.
_SQLITE_PAGE_BYTES = 16384


def migrate_tables(database: Database) -> None:
    try:
        if database.is_sqlite:
            _prepare_file(Path(str(database.url.database)))
        with database.write() as connection:
            _upgrade(connection)
    except (UnavailableError, OSError, sqlite3.Error) as error:
        reason = str(getattr(error.__cause__, "orig", error)).splitlines()[0]
        raise UnavailableError(
            f"The database {database.description} cannot be opened: {reason}. "
            "Check STUMPWISE_DATABASE_URL."
        ) from None


def _upgrade(connection: sa.Connection) -> None:
    config = Config(attributes={"connection": connection})
    folder = str(Path(migrations.__file__).parent)
    config.set_main_option("script_location", folder.replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory(folder).walk_revisions()]
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    current = context.get_current_revision()
    if current is not None and current not in known:
        raise ConflictError(
            f"This database was written by a newer release of Stumpwise (its schema is {current}, "
            f"and this release knows up to {known[0]}). Upgrade Stumpwise, or restore a backup."
        )
    if current != known[0]:
        command.upgrade(config, "head")


def _prepare_file(path: Path) -> None:
    """Make the file private to its user, and let readers work beside a writer."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
        # A file that another user owns and shares is theirs to decide on.
        with suppress(FileNotFoundError, PermissionError):
            if file.is_file():
                file.chmod(file.stat().st_mode & 0o700)
    deadline = time.monotonic() + 30
    with closing(sqlite3.connect(path)) as connection:
        while True:
            try:
                connection.execute(f"PRAGMA page_size = {_SQLITE_PAGE_BYTES}")
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                # SQLite does not wait for the lock when it changes this mode.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
