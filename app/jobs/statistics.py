"""Figures on the queue. They come from the database, so every process gives the same."""

from dataclasses import dataclass
from typing import get_args

import sqlalchemy as sa

from stumpwise.app.jobs.heartbeats import ALIVE
from stumpwise.app.payloads.jobs import Status
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.tables import jobs


@dataclass(frozen=True)
class JobStatistics:
    by_status: dict[str, int]
    finished_count: int  # jobs that ran and ended
    finished_seconds: float
    live_workers: int


def job_statistics(database: Database) -> JobStatistics:
    seconds = jobs.c.finished_at - jobs.c.started_at
    totals = sa.select(jobs.c.status, sa.func.count(), sa.func.count(seconds), sa.func.sum(seconds))
    with database.read() as connection:
        rows = connection.execute(totals.group_by(jobs.c.status)).all()
    return JobStatistics(
        by_status=dict.fromkeys(get_args(Status), 0) | {row[0]: row[1] for row in rows},
        finished_count=sum(row[2] for row in rows),
        finished_seconds=sum(row[3] or 0.0 for row in rows),
        live_workers=live_workers(database),
    )


def live_workers(database: Database) -> int:
    with database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).where(ALIVE)) or 0
