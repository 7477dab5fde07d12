"""The steps of docs/operations.md, on a service that is running."""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from sqlalchemy import make_url

from tests.app.servers import train
from tests.app.trainings import answer_of, answering, endless, is_fitting, job_when, submit


def copy_database(source, target, folder):
    if source.startswith("sqlite"):
        with closing(sqlite3.connect(make_url(source).database)) as connection:
            connection.execute("VACUUM INTO ?", [make_url(target).database])
        return
    pg_ctl = [word for word in os.environ.get("STUMPWISE_TEST_PG_CTL", "").split() if "/" in word]
    programs, dump = Path(*pg_ctl[:1]).parent, folder / "backup.dump"
    subprocess.run([programs / "pg_dump", "--format=custom", f"--file={dump}", source], check=True)
    subprocess.run([programs / "pg_restore", "--no-owner", f"--dbname={target}", dump], check=True)


def test_a_restored_backup_serves_its_models_and_finishes_its_jobs(
    request, database_url, start_server, tmp_path
):
    source = request.getfixturevalue("server" if "sqlite:" in database_url else "postgres_server")
    api = source.client()
    name = train(api, **answering("kept"))["name"]
    blocking, queued = submit(api, endless()), submit(api, answering("waited"))
    job_when(api, blocking, is_fitting)
    try:
        copy_database(source.database_url, database_url, tmp_path)
    finally:
        api.post(f"/jobs/{blocking['id']}/cancel")

    restored = start_server(database_url=database_url).client()
    assert answer_of(restored, name) == "kept"
    assert answer_of(restored, job_when(restored, queued, "succeeded")["name"]) == "waited"
