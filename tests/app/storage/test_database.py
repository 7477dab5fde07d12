import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from stumpwise.app.errors import ConflictError, UnavailableError
from stumpwise.app.migrate import migrate
from stumpwise.app.storage.clock import Now
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.tables import VERSION_TABLE, metadata, model_names
from stumpwise.core.errors import OptionError
from tests.app.servers import STUMPWISE, environment


def test_the_migrations_make_the_tables_that_the_code_declares(database):
    def ours(name, kind, _parents):
        return kind != "table" or name in metadata.tables

    with database.read() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": ours})
        assert compare_metadata(context, metadata) == []


def test_several_processes_can_migrate_at_once(database_url):
    settings = environment(database_url=database_url)
    processes = [subprocess.Popen([STUMPWISE, "migrate"], env=settings) for _ in range(3)]
    assert [process.wait(120) for process in processes] == [0, 0, 0]
    with closing(Database(database_url)) as database:
        database.ping()


def test_a_database_of_a_newer_release_is_refused(database, database_url):
    with database.write() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(ConflictError, match=r"newer release.*Upgrade"):
        migrate(database_url)


def test_writes_run_one_at_a_time_across_connections(database, database_url):
    with database.write() as connection:
        connection.execute(model_names.insert().values(name="a", last_version=0, revision=0))

    def count_up(_):
        with closing(Database(database_url)) as own:
            for _ in range(10):
                with own.write() as connection:
                    seen = connection.scalar(sa.select(model_names.c.last_version))
                    connection.execute(model_names.update().values(last_version=seen + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(4)))
    with database.read() as connection:
        assert connection.scalar(sa.select(model_names.c.last_version)) == 40
        assert connection.scalar(sa.select(Now())) == pytest.approx(time.time(), abs=60)


def test_the_sqlite_file_is_private_even_if_it_was_restored_with_looser_rights(tmp_path):
    path = tmp_path / "new folder" / "stumpwise.db"
    for _ in range(2):
        migrate(f"sqlite:///{path}")
        with closing(Database(f"sqlite:///{path}")) as database:
            database.ping()
            assert [file.stat().st_mode & 0o777 for file in path.parent.iterdir()] == [0o600] * 3
        path.chmod(0o644)
    assert path.parent.stat().st_mode & 0o777 == 0o700


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("not a database\n" * 100)
    with pytest.raises(UnavailableError, match=r"notes\.txt cannot be opened"):
        migrate(f"sqlite:///{path}")
    assert path.read_text() == "not a database\n" * 100


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/db",
        "postgres://me@127.0.0.1:{port}/db?password=hunter2",
        "postgresql://me:a@hunter2@127.0.0.1:{port}/db",
        "postgresql://me:hunter2/db",
        "mysql://me:hunter2@127.0.0.1:{port}/db",
        "hunter2",
        "sqlite://",
    ],
)
def test_an_unusable_url_is_explained_without_its_password(url):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        with pytest.raises((OptionError, UnavailableError), match="DATABASE_URL") as refusal:
            migrate(url.format(port=closed_port.getsockname()[1]))
    assert "hunter2" not in str(refusal.value)
