"""Real processes that are killed, stopped and frozen, and a database that goes away."""

import os
import resource
import signal
import threading

import httpx
import psutil
import pytest
from sqlalchemy import make_url

from tests.app.cluster import own_cluster
from tests.app.jobs.fault_run import fault_run
from tests.app.servers import train, wait_for
from tests.app.trainings import (
    answer_of,
    answering,
    endless,
    every_item,
    is_fitting,
    job_when,
    noise,
    submit,
)

needs_postgres = pytest.mark.skipif(
    not os.environ.get("STUMPWISE_TEST_POSTGRES"), reason="run it under scripts/with-postgres"
)


def test_a_job_outlives_its_workers_and_yields_one_version(
    database_url, start_server, start_worker
):
    lease = {"worker_lease_seconds": 2}
    api = start_server("--no-train", database_url=database_url).client()
    job = submit(api, endless(max_seconds=3))

    stopped = start_worker(database_url, **lease)
    job_when(api, job, is_fitting)
    assert stopped.stop() == 0
    handed_back = api.get(f"/jobs/{job['id']}").json()
    assert (handed_back["status"], handed_back["attempts"]) == ("queued", 0)

    frozen = start_worker(database_url, **lease)
    job_when(api, job, is_fitting)
    freeze_outside_a_transaction(frozen, api)
    start_worker(database_url, **lease)
    job_when(api, job, lambda job: job["attempts"] == 2)
    frozen.process.send_signal(signal.SIGCONT)

    # The frozen worker's time is up as it wakes, so it tries to publish at once.
    done = job_when(api, job, "succeeded")
    frozen.wait_for_log("cancelled or handed on")
    assert done["attempts"] == 2
    assert [model["version"] for model in every_item(api, "/models")] == [1]


def freeze_outside_a_transaction(worker, api):
    """A process that freezes in the middle of a write would hold up all other writers."""
    while True:
        worker.process.send_signal(signal.SIGSTOP)
        try:
            return api.post("/datasets", json={"rows": [{"a": 1}]}, timeout=2).raise_for_status()
        except httpx.TimeoutException:
            worker.process.send_signal(signal.SIGCONT)
            api.get("/datasets")


def test_a_job_that_keeps_killing_its_worker_fails_and_the_queue_goes_on(start_server):
    server = start_server(worker_lease_seconds=1, max_job_attempts=2)
    api = server.client()
    job = submit(api, endless())
    for attempt in (1, 2):
        job_when(api, job, lambda job, n=attempt: job["attempts"] == n and is_fitting(job))
        server.children("training")[0].kill()

    failed = job_when(api, job, "failed")
    assert failed["error_kind"] == "crash"
    assert "died in each of 2 attempts" in failed["error"]
    assert api.get("/datasets").json()["items"] == []
    assert train(api, **answering("next"))["version"] == 1


def test_everything_survives_kill_9_of_the_whole_service(start_server):
    first = start_server(worker_lease_seconds=1)
    api = first.client()
    model = train(api, **answering("kept"))
    paths = [f"/models/{model['name']}{part}" for part in ("", "/rounds", "/metrics")]
    before = [api.get(path).json() for path in paths]
    running, queued = submit(api, endless(max_seconds=2)), submit(api, answering("waited"))
    job_when(api, running, is_fitting)
    first.kill()

    api = start_server(worker_lease_seconds=1).client()
    assert [api.get(path).json() for path in paths] == before
    assert answer_of(api, model["name"]) == "kept"
    assert job_when(api, running, "succeeded")["model"]["version"] == 1
    assert answer_of(api, job_when(api, queued, "succeeded")["name"]) == "waited"


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux")
def test_a_full_disk_refuses_writes_whole_and_the_service_goes_on(start_server):
    server = start_server()
    api = server.client()
    name = train(api, **answering("kept"))["name"]
    process, before = psutil.Process(server.process.pid), api.get("/datasets").json()
    limits = process.rlimit(resource.RLIMIT_FSIZE)
    large = noise(60_000, 12) | {"algorithm": "samme", "max_depth": 1, "n_estimators": 1}

    process.rlimit(resource.RLIMIT_FSIZE, (3 * 2**20, limits[1]))
    refusal = api.post("/train", json=large)
    assert (refusal.status_code, "disk is full" in refusal.text) == (507, True)
    assert api.get("/datasets").json() == before
    assert len(api.get("/jobs").json()["items"]) == 1
    assert answer_of(api, name) == "kept"

    process.rlimit(resource.RLIMIT_FSIZE, limits)
    assert train(api, **large)["n_rows"] == 60_000


@needs_postgres
def test_loaded_models_predict_while_the_database_is_away_and_all_recovers(start_server):
    with own_cluster() as cluster:
        server = start_server(database_url=cluster.url)
        api = server.client()
        loaded, unloaded = (train(api, **answering(x))["name"] for x in ("loaded", "unloaded"))
        assert answer_of(api, loaded) == "loaded"
        with cluster.frozen():
            assert api.get("/ready").status_code == 503
            assert [answer_of(api, ref) for ref in (loaded, unloaded)] == ["loaded", 503]
        wait_for(lambda: api.get("/ready").is_success)

        job = submit(api, endless(max_seconds=1))
        job_when(api, job, "running")
        cluster.crash()
        answers = [answer_of(api, ref) for ref in (loaded, f"{loaded}:1", unloaded)]
        assert answers == ["loaded", "loaded", 503]
        refusal = api.post("/train", json=answering("x"))
        assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
        assert api.delete(f"/models/{loaded}:1").status_code == 503
        assert api.get("/ready").status_code == 503
        server.wait_for_log("The worker cannot use the database")

        cluster.start()
        assert job_when(api, job, "succeeded")["attempts"] == 1
        train(api, **answering("newer"), name=loaded)
        assert [answer_of(api, ref) for ref in (loaded, unloaded)] == ["newer", "unloaded"]
        assert make_url(cluster.url).password not in server.log() + refusal.text
        server.kill()


@needs_postgres
def test_a_change_holds_on_a_slow_process_even_if_the_database_crashes_at_once(start_server):
    with own_cluster() as cluster:
        server, slow = (start_server(*x, database_url=cluster.url) for x in ([], ["--no-train"]))
        api, slow_api = server.client(), slow.client()
        for label in "ab":
            train(api, **answering(label), name="m")
        api.put("/models/m/aliases/live", json={"version": 1}).raise_for_status()
        assert [answer_of(slow_api, ref) for ref in ("m@live", "m:2")] == ["a", "b"]

        slow.process.send_signal(signal.SIGSTOP)
        waking = threading.Timer(1, slow.process.send_signal, [signal.SIGCONT])
        waking.start()
        api.put("/models/m/aliases/live", json={"version": 2}).raise_for_status()
        cluster.crash()
        waking.join()

        assert answer_of(slow_api, "m@live") == "b"
        for each in (server, slow):
            each.kill()


@needs_postgres
def test_a_short_fault_run(tmp_path):
    counts = fault_run(tmp_path, n_jobs=24, kill_seconds=0.7, seed=1)
    assert counts["jobs"] == 24
