import pytest

from stumpwise import Client


@pytest.fixture(scope="session")
def client(server):
    with Client(server.url) as client:
        yield client
