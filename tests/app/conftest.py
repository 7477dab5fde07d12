"""Real servers on real databases. STUMPWISE_TEST_POSTGRES is the URL of a PostgreSQL server."""

import os
import uuid
from contextlib import ExitStack, contextmanager

import psycopg
import pytest
from sqlalchemy import make_url

from tests.app.servers import PENGUINS, Server, Worker

DATABASES = ["sqlite", "postgres"]


@contextmanager
def empty_database(kind, folder):
    name = f"stumpwise_{uuid.uuid4().hex}"
    if kind == "sqlite":
        yield f"sqlite:///{folder / name}.db"
        return
    url = os.environ.get("STUMPWISE_TEST_POSTGRES")
    if not url:
        pytest.skip("set STUMPWISE_TEST_POSTGRES to the URL of a PostgreSQL server")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    yield make_url(url).set(database=name).render_as_string(hide_password=False)
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def shared_server(kind, folder):
    with empty_database(kind, folder) as url:
        server = Server(folder=folder, database_url=url)
        try:
            yield server.wait_until_ready()
        finally:
            server.kill()
    assert "compiled after start-up" not in server.log()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server on SQLite that all tests share: leave it running, and use fresh names."""
    yield from shared_server("sqlite", tmp_path_factory.mktemp("sqlite"))


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory):
    yield from shared_server("postgres", tmp_path_factory.mktemp("postgres"))


@pytest.fixture(scope="session")
def api(server):
    return server.client()


@pytest.fixture(scope="session")
def postgres_api(postgres_server):
    return postgres_server.client()


@pytest.fixture(params=["api", "postgres_api"], ids=DATABASES)
def any_api(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=DATABASES)
def database_url(request, tmp_path):
    """An empty database of each kind."""
    with empty_database(request.param, tmp_path) as url:
        yield url


@pytest.fixture
def started():
    """Kills the commands that it is handed, when the test ends."""
    with ExitStack() as stack:

        def keep(command, wait):
            stack.callback(command.kill)
            return command.wait_until_ready() if wait else command

        yield keep


@pytest.fixture
def start_server(started, tmp_path):
    """Start a server for this test alone. By default its database is a file of this test's."""

    def start(*arguments, database_url=None, wait=True, **settings):
        url = database_url or f"sqlite:///{tmp_path / 'stumpwise.db'}"
        return started(Server(*arguments, folder=tmp_path, database_url=url, **settings), wait)

    return start


@pytest.fixture
def start_worker(started, tmp_path):
    def start(database_url, *, wait=True, **settings):
        return started(Worker(folder=tmp_path, database_url=database_url, **settings), wait)

    return start


@pytest.fixture(scope="session")
def penguins():
    return PENGUINS
