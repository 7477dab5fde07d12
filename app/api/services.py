"""What routes are handed."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request
from stumpwise.app.jobs.queue import JobQueue
from stumpwise.app.registry.cache import ModelCache
from stumpwise.app.storage.database import Database

from stumpwise.app.api.monitoring import Monitor
from stumpwise.app.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Services:
    settings: Settings
    database: Database
    models: ModelCache
    queue: JobQueue
    monitor: Monitor = field(default_factory=Monitor)
    # Set when the process starts to drain: whatever waits for a job should answer now.
    stopping: threading.Event = field(default_factory=threading.Event)


@contextmanager
def open_services(settings: Settings) -> Iterator[Services]:
    with (
        closing(Database(settings.database_url)) as database,
        closing(ModelCache(database, max_bytes=settings.model_cache_bytes)) as models,
    ):
        yield Services(
            settings=settings, database=database, models=models, queue=JobQueue(database)
        )


async def _services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Injected = Annotated[Services, Depends(_services_of)]
