"""What routes are handed."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from stumpwise.app.api.counters import Counters
from stumpwise.app.api.monitoring import Monitor
from stumpwise.app.jobs.queue import JobQueue
from stumpwise.app.prediction.gathering import Gatherer
from stumpwise.app.registry.cache import ModelCache
from stumpwise.app.settings import Settings
from stumpwise.app.storage.database import Database
from stumpwise.core.threads import available_threads


@dataclass(frozen=True, kw_only=True)
class Services:
    settings: Settings
    database: Database
    models: ModelCache
    queue: JobQueue
    # Large predictions have threads of their own, so that they never crowd out other routes.
    batches: ThreadPoolExecutor
    gatherer: Gatherer = field(default_factory=Gatherer)
    monitor: Monitor
    # Set when the process starts to drain: whatever waits for a job should answer now.
    stopping: threading.Event = field(default_factory=threading.Event)


@contextmanager
def open_services(settings: Settings, counters: Counters) -> Iterator[Services]:
    with (
        closing(Database(settings.database_url)) as database,
        closing(ModelCache(database, max_bytes=settings.model_cache_bytes)) as models,
        ThreadPoolExecutor(4 + available_threads(), thread_name_prefix="batch") as batches,
    ):
        yield Services(
            settings=settings,
            database=database,
            models=models,
            queue=JobQueue(database),
            batches=batches,
            monitor=Monitor(counters),
        )


async def _services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Injected = Annotated[Services, Depends(_services_of)]
