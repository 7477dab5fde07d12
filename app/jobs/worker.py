"""The training process: one job at a time, so that a job that kills it takes no other along."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from stumpwise.app.errors import StorageFullError, TooLargeError, UnavailableError
from stumpwise.app.jobs.attempts import (
    RETRY_SECONDS,
    Attempt,
    NotOursError,
    begin_attempt,
    hand_back,
    release_orphans,
)
from stumpwise.app.jobs.heartbeats import LIVE_WORKERS, beat, sign_off
from stumpwise.app.jobs.memory import worker_memory
from stumpwise.app.jobs.queue import Consumer
from stumpwise.app.payloads.jobs import ErrorKind
from stumpwise.app.settings import Settings
from stumpwise.app.storage.blobs import purge
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.ids import new_id
from stumpwise.core.errors import DataError, OptionError

logger = logging.getLogger(__name__)

# It must end in `Attempt.succeed` or raise.
RunJob = Callable[[Database, Attempt, Settings], None]

_BEATS_PER_LEASE = 5
_TIDY_SECONDS = 60
_HAND_BACK_SECONDS = 8


def run_worker(settings: Settings, run_job: RunJob, *, on_ready: Callable[[], object]) -> NoReturn:
    """Train until SIGTERM or SIGINT, then hand the running job back and end the process."""
    worker = Worker(settings, run_job)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, worker.ask_to_stop)
    worker.run(on_ready)
    # A kernel cannot be interrupted, and a plain exit would wait for its thread.
    logging.shutdown()
    os._exit(0)


class Worker:
    def __init__(self, settings: Settings, run_job: RunJob) -> None:
        self._id = new_id()
        self._settings = settings
        self._run_job = run_job
        self._memory_bytes = worker_memory(settings)
        self._beat_seconds = settings.worker_lease_seconds / _BEATS_PER_LEASE
        self._database = Database(settings.database_url)
        self._consumer = Consumer(self._database, self._id, self._see_through)
        self._stopping = False  # not an Event, whose lock a signal handler could deadlock on
        self._stopped = threading.Event()
        self._in_touch_since = self._last_beat = time.monotonic()

    def ask_to_stop(self, *_: object) -> None:
        self._stopping = True

    def run(self, on_ready: Callable[[], object]) -> None:
        self._keep_alive()
        self._consumer.start()
        for chore, seconds in (
            (self._keep_alive, self._beat_seconds),
            (self._recover, self._beat_seconds),
            (lambda: purge(self._database), _TIDY_SECONDS),
            (self._database.checkpoint, _TIDY_SECONDS),
        ):
            threading.Thread(target=self._repeat, args=(chore, seconds), daemon=True).start()
        on_ready()
        while not self._stopping:
            time.sleep(0.2)
        self._stopped.set()
        # If the database is away, the lease runs out and another worker recovers the job.
        leaving = threading.Thread(target=self._leave, daemon=True)
        leaving.start()
        leaving.join(_HAND_BACK_SECONDS)

    def _see_through(self, job_id: str) -> None:
        """Returns only once the job has ended, since the queue then forgets it."""
        attempts = self._settings.max_job_attempts
        while not self._stopping:
            try:
                attempt = begin_attempt(
                    self._database, job_id, worker_id=self._id, max_attempts=attempts
                )
                if attempt is None or self._succeeds(attempt):
                    return
            except NotOursError, UnavailableError, StorageFullError:
                time.sleep(RETRY_SECONDS / 5)
            except Exception:
                logger.exception("The worker cannot record a job's state", extra={"job": job_id})
                time.sleep(RETRY_SECONDS * 10)
        threading.Event().wait()

    def _succeeds(self, attempt: Attempt) -> bool:
        about = {"job": attempt.job_id, "model": attempt.name, "worker": self._id}
        logger.info("A job started", extra=about)
        try:
            with attempt.reporting():
                self._run_job(self._database, attempt, self._settings)
        except Exception as error:
            kind, message = _diagnose(error)
            if isinstance(error, NotOursError) or not attempt.fail(kind, message):
                logger.info("A job was cancelled or handed on", extra=about)
            else:
                # The message can quote a cell, so it stays out of the log.
                level = logging.INFO if kind == "data" else logging.ERROR
                unexpected = kind == "internal"
                logger.log(level, "A job failed", extra=about | {"kind": kind}, exc_info=unexpected)
            purge(self._database)
            return False
        logger.info("A job succeeded", extra=about)
        return True

    def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        failing = False
        while not self._stopped.wait(seconds):
            try:
                chore()
                failing = False
            except Exception as error:
                if not failing:
                    logger.warning("The worker cannot use the database: %s", type(error).__name__)
                failing = True

    def _keep_alive(self) -> None:
        lease = self._settings.worker_lease_seconds
        beat(self._database, self._id, lease_seconds=lease, memory_bytes=self._memory_bytes)
        now = time.monotonic()
        if now - self._last_beat > lease / 2:
            self._in_touch_since = now
        self._last_beat = now

    def _recover(self) -> None:
        # After an outage every lease has run out, and the living need a moment to renew theirs.
        settled = self._last_beat - self._in_touch_since > 1.5 * self._beat_seconds
        if not settled or time.monotonic() - self._last_beat > 2 * self._beat_seconds:
            return
        holders = self._consumer.holders()
        with self._database.read() as connection:
            dead = holders - {self._id, *connection.scalars(LIVE_WORKERS)}
        if dead:
            logger.warning("Recovering the jobs of dead workers", extra={"workers": sorted(dead)})
            with self._database.write() as connection:
                release_orphans(connection)
            self._consumer.take_back(dead)

    def _leave(self) -> None:
        try:
            with self._database.write() as connection:
                hand_back(connection, self._id)
                sign_off(connection, self._id)
            self._consumer.stop()
        except Exception as error:
            logger.warning("The worker could not hand back its job: %s", type(error).__name__)


def _diagnose(error: Exception) -> tuple[ErrorKind, str]:
    if isinstance(error, DataError | OptionError):
        return "data", str(error)
    if isinstance(error, TooLargeError):
        return "memory", str(error)
    if isinstance(error, MemoryError):
        return "memory", "The worker ran out of memory. Train on less, or give it more memory."
    if isinstance(error, StorageFullError):
        return "storage", str(error)
    return "internal", (
        f"Training failed on a fault in Stumpwise ({type(error).__name__}). "
        "The worker's log shows where."
    )
