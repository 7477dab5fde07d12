"""Prometheus metrics.

`serve` points PROMETHEUS_MULTIPROC_DIR at a folder of its own, where each API process counts in
a mapped file, so that any of them can report for all. Figures on jobs come from the database.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily, SummaryMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from stumpwise.app.jobs.statistics import job_statistics
from stumpwise.app.storage.database import Database

from stumpwise.app.errors import UnavailableError

_SECONDS = (0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120)


class Monitor:
    def __init__(self) -> None:
        self._own = CollectorRegistry()
        requests = Counter(
            "stumpwise_requests_total",
            "Requests answered.",
            ("method", "route", "status"),
            registry=self._own,
        )
        seconds = Histogram(
            "stumpwise_request_duration_seconds",
            "Time from a request's headers to the end of its answer.",
            ("method", "route"),
            buckets=_SECONDS,
            registry=self._own,
        )
        rows = Counter(
            "stumpwise_predicted_rows_total", "Rows predicted.", ("model",), registry=self._own
        )
        # Finding a labelled series costs more than counting in it.
        self._requests = cache(requests.labels)
        self._seconds = cache(seconds.labels)
        self._rows = cache(rows.labels)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._seconds(method, route).observe(seconds)

    def count_rows(self, model: str, n_rows: int) -> None:
        self._rows(model).inc(n_rows)

    def report(self, database: Database) -> bytes:
        shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        counted = MultiProcessCollector(None) if shared else self._own  # type: ignore[no-untyped-call]
        return generate_latest(counted) + generate_latest(_Jobs(database))


class _Jobs(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        jobs = None
        with suppress(UnavailableError):
            jobs = job_statistics(self._database)
        yield GaugeMetricFamily(
            "stumpwise_database_up", "Whether the database answers.", jobs is not None
        )
        if jobs is None:
            return
        by_status = GaugeMetricFamily("stumpwise_jobs", "Jobs by status.", labels=["status"])
        for status, count in jobs.by_status.items():
            by_status.add_metric([status], count)
        yield by_status
        yield GaugeMetricFamily(
            "stumpwise_queue_depth", "Jobs that wait for a worker.", jobs.by_status.get("queued", 0)
        )
        yield GaugeMetricFamily(
            "stumpwise_training_workers", "Training processes that are alive.", jobs.live_workers
        )
        yield SummaryMetricFamily(
            "stumpwise_job_duration_seconds",
            "Time that finished jobs ran for.",
            jobs.finished_count,
            jobs.finished_seconds,
        )
