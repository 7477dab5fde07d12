"""Prometheus metrics. Those of requests come from shared counters, of jobs from the database."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate

from prometheus_client import Metric, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    SummaryMetricFamily,
)
from prometheus_client.registry import Collector

from stumpwise.app.api.counters import N_SLOTS, N_VALUES, Counters
from stumpwise.app.errors import UnavailableError
from stumpwise.app.jobs.statistics import job_statistics
from stumpwise.app.storage.database import Database

# A series of requests holds a count for each of these bounds, one for the rest, and their seconds.
_BOUNDS = (
    0.0001,
    0.00025,
    0.001,
    0.0025,
    0.005,
    0.01,
    0.025,
    0.1,
    0.25,
    1.0,
    2.5,
    10.0,
    30.0,
    120.0,
)
_SECONDS = N_VALUES - 1


class Monitor:
    """Count only on the event loop."""

    def __init__(self, counters: Counters) -> None:
        self._counters = counters
        self._requests = lru_cache(N_SLOTS)(self._find_requests)
        self._rows = lru_cache(N_SLOTS)(self._find_rows)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        values = self._requests(method, route, status)
        values[bisect_left(_BOUNDS, seconds)] += 1
        values[_SECONDS] += seconds

    def count_rows(self, model: str, n_rows: int) -> None:
        self._rows(model)[0] += n_rows

    def report(self, database: Database) -> bytes:
        return generate_latest(_Traffic(self._counters)) + generate_latest(_Jobs(database))

    def _find_requests(self, method: str, route: str, status: int) -> memoryview[float]:
        name = f"requests {method} {route} {status}"
        return self._counters.series(name, otherwise="requests (other) (other) (other)", spare=2)

    def _find_rows(self, model: str) -> memoryview[float]:
        """There is no end to the names of models, so they get half of the slots at most."""
        return self._counters.series(f"rows {model}", otherwise="rows (other)", spare=N_SLOTS // 2)


class _Traffic(Collector):
    def __init__(self, counters: Counters) -> None:
        self._counters = counters

    def collect(self) -> Iterator[Metric]:
        requests = CounterMetricFamily(
            "stumpwise_requests", "Requests answered.", labels=["method", "route", "status"]
        )
        durations = HistogramMetricFamily(
            "stumpwise_request_duration_seconds",
            "Time from a request's headers to its answer.",
            labels=["method", "route"],
        )
        rows = CounterMetricFamily("stumpwise_predicted_rows", "Rows predicted.", labels=["model"])
        by_route = defaultdict(list)
        for name, values in self._counters.totals().items():
            kind, *labels = name.split(" ")
            if kind == "rows":
                rows.add_metric(labels, values[0])
            else:
                requests.add_metric(labels, sum(values[:_SECONDS]))
                by_route[tuple(labels[:2])].append(values)
        for route, of_statuses in by_route.items():
            *counts, seconds = map(sum, zip(*of_statuses, strict=True))
            buckets = zip([*map(str, _BOUNDS), "+Inf"], accumulate(counts), strict=True)
            durations.add_metric(route, list(buckets), seconds)
        yield from (requests, durations, rows)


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
