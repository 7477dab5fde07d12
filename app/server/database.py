"""What every command does with its database first."""

import logging
from contextlib import closing

from stumpwise.app.migrate import migrate
from stumpwise.app.settings import Settings
from stumpwise.app.storage.database import Database

logger = logging.getLogger(__name__)


def prepare_database(settings: Settings) -> None:
    migrate(settings.database_url)
    with closing(Database(settings.database_url)) as database:
        logger.info("The database is %s", database.description)
