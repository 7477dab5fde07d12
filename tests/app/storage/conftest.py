from contextlib import closing

import pytest

from stumpwise.app.migrate import migrate
from stumpwise.app.storage.database import Database


@pytest.fixture
def database(database_url):
    migrate(database_url)
    with closing(Database(database_url)) as database:
        yield database
