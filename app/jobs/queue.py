"""The durable queue. This is the only module that knows DBOS.

The queue carries job ids, and makes sure that each is given to one worker at a time until a
call for it returns. What a job is and how it stands is in our own tables.
"""

import logging
import threading
import time
from collections.abc import Callable, Collection

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer

from stumpwise.app.storage.changes import announce, listen
from stumpwise.app.storage.database import Database, postgres_arguments

_APPLICATION = "stumpwise"
# Fixed, so that jobs which one release queued are run by the next.
_APPLICATION_VERSION = "1"
_QUEUE = "training"
_WORKFLOW = "train"


def migrate_queue(database: Database) -> None:
    _quieten_dbos()
    DBOS.migrate(database.url.render_as_string(hide_password=False))


class JobQueue:
    """The side that adds jobs."""

    def __init__(self, database: Database) -> None:
        _quieten_dbos()
        self._client = _client(database)

    def add(self, connection: sa.Connection, job_id: str) -> None:
        """Queue the job if, and when, the transaction commits."""
        self._client.enqueue_in_transaction(
            connection,
            {
                "workflow_name": _WORKFLOW,
                "queue_name": _QUEUE,
                "workflow_id": job_id,
                "app_version": _APPLICATION_VERSION,
            },
            job_id,
        )
        announce(connection, "stumpwise_jobs")


class Consumer:
    """The side that calls `run_job`, for one job at a time. A process can have only one."""

    def __init__(self, database: Database, worker_id: str, run_job: Callable[[str], None]) -> None:
        self._database = database
        self._worker_id = worker_id
        self._stopped = threading.Event()
        connect_args = {} if database.is_sqlite else postgres_arguments(database.url)
        _quieten_dbos()
        DBOS(
            config={
                "name": _APPLICATION,
                "application_version": _APPLICATION_VERSION,
                "executor_id": worker_id,
                "system_database_url": database.url.render_as_string(hide_password=False),
                "sys_db_pool_size": 5,
                "db_engine_kwargs": {"connect_args": connect_args},
                "serializer": DBOSPortableJSONSerializer(),
                "enable_otlp": False,
                "run_migrations": False,
                "log_level": "ERROR",
            }
        )

        @DBOS.step(name="run")
        def step(job_id: str) -> None:
            run_job(job_id)

        # Jobs count their own attempts, and fail with a reason when they have had too many.
        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        def train(job_id: str) -> None:
            step(job_id)
            threading.Thread(target=self._look_for_the_next_job, daemon=True).start()

    def start(self) -> None:
        # A queue that is registered only after the launch is found a second later.
        _client(self._database).register_queue(_QUEUE, worker_concurrency=1)
        DBOS.launch()
        listen(self._database, "stumpwise_jobs", lambda _: self.wake(), self._stopped)

    def wake(self) -> None:
        if not self._stopped.is_set():
            DBOS.wake_queue(_QUEUE)

    def holders(self) -> set[str]:
        """The workers that have taken a job and not finished it."""
        taken = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        return {workflow.executor_id for workflow in taken if workflow.executor_id}

    def take_back(self, worker_ids: Collection[str]) -> None:
        """Queue again the jobs that these workers hold."""
        DBOS.recover_workflows(list(worker_ids))
        self.wake()

    def stop(self) -> None:
        """Take no more jobs, and queue again the one that this process holds."""
        self._stopped.set()
        DBOS.destroy()
        client = _client(self._database)
        held = client.list_workflows(status="PENDING", executor_id=self._worker_id)
        if held:
            client.resume_workflows([job.workflow_id for job in held], queue_name=_QUEUE)

    def _look_for_the_next_job(self) -> None:
        """DBOS frees this worker's slot a moment after a job returns, and tells nobody."""
        for seconds in (0.005, 0.01, 0.03, 0.1, 0.3):
            time.sleep(seconds)
            self.wake()


def _client(database: Database) -> DBOSClient:
    return DBOSClient(
        system_database_engine=database.engine,
        serializer=DBOSPortableJSONSerializer(),
        application_name=_APPLICATION,
        lazy=True,
        retry_connection_errors=False,
    )


def _quieten_dbos() -> None:
    """In an outage it warns at every retry. Finding a handler, it adds none of its own."""
    logger = logging.getLogger("dbos")
    logger.setLevel(logging.ERROR)
    if not logger.handlers:
        logger.addHandler(logging.NullHandler())
