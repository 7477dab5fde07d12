import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from stumpwise.app.jobs.memory import memory_limit
from tests.app.servers import fresh_name, train, wait_for
from tests.app.trainings import (
    TEN_ROWS,
    answering,
    endless,
    every_item,
    is_fitting,
    job_when,
    submit,
)


def events(api, job):
    with api.stream("GET", f"/jobs/{job['id']}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        for line in stream.iter_lines():
            if line.startswith("data:"):
                yield json.loads(line.removeprefix("data:"))


def test_a_job_that_outlasts_the_wait_is_found_at_its_location(any_api):
    answer = any_api.post("/train", json=TEN_ROWS | {"wait": 0})
    assert answer.status_code == 202
    assert (answer.json()["status"], answer.json()["model"]) == ("queued", None)

    job = job_when(any_api, any_api.get(answer.headers["location"]).json(), "succeeded")
    assert job["model"] == any_api.get(f"/models/{job['name']}").json()
    assert job["progress"] == {"stage": "done", "done": 3, "total": 3, "curve": None}
    assert job["created_at"][:19] <= job["started_at"][:19] <= job["finished_at"][:19]
    assert any_api.get("/jobs", params={"limit": 1}).json()["items"] == [job]
    assert list(events(any_api, job)) == [job]
    assert any_api.post(f"/jobs/{job['id']}/cancel").status_code == 409


def test_events_carry_the_live_curve_and_end_with_the_job(any_api):
    job, curves = submit(any_api, endless()), []
    for state in events(any_api, job):
        if curve := state["progress"]["curve"]:
            curves.append(curve)
            if curve["rounds"][-1] > curves[0]["rounds"][-1]:
                any_api.post(f"/jobs/{job['id']}/cancel").raise_for_status()

    assert state["status"] == "cancelled"
    assert curve["metric"] == "accuracy"
    assert len(curve["rounds"]) == len(curve["train"]) == len(curve["test"]) <= 200
    assert 0.6 < curve["test"][-1] < 0.9  # The best that the noise allows is 0.75.


def test_cancelled_jobs_free_the_worker_and_leave_nothing(any_api):
    running, queued = submit(any_api, endless()), submit(any_api, TEN_ROWS)
    job_when(any_api, running, is_fitting)
    assert [job["id"] for job in every_item(any_api, "/jobs", status="queued")] == [queued["id"]]
    assert any_api.delete(f"/datasets/{queued['dataset']}").status_code == 409

    for job in (queued, running, running):
        assert any_api.post(f"/jobs/{job['id']}/cancel").json()["status"] == "cancelled"
    train(any_api, **TEN_ROWS)

    for job in (queued, running):
        assert any_api.get(f"/jobs/{job['id']}").json()["status"] == "cancelled"
        assert any_api.get(f"/models/{job['name']}").status_code == 404
        assert any_api.get(f"/datasets/{job['dataset']}").status_code == 404


def test_a_request_that_waits_learns_of_a_cancel(api):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.post, "/train", json=endless(wait=100))
        [job] = wait_for(lambda: every_item(api, "/jobs", status="running"))
        api.post(f"/jobs/{job['id']}/cancel")
    assert (waiting.result().status_code, waiting.result().json()["status"]) == (200, "cancelled")


def test_sigterm_answers_those_who_wait_for_a_job(start_server):
    server = start_server("--no-train", drain_seconds=600)
    api = server.client()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.post, "/train", json=TEN_ROWS | {"wait": 600})
        [job] = wait_for(lambda: every_item(api, "/jobs"))
        stream = events(api, job)
        assert next(stream) == job
        server.process.terminate()
        assert list(stream) == []
        assert (waiting.result().status_code, waiting.result().json()) == (202, job)
    assert server.process.wait(60) == 0


def test_copies_of_a_request_under_one_key_share_one_job(any_api):
    key = {"Idempotency-Key": fresh_name()}
    before = len(every_item(any_api, "/datasets"))

    def send(wait):
        return any_api.post("/train", json=answering("a") | {"wait": wait}, headers=key)

    with ThreadPoolExecutor(4) as pool:
        answers = [*pool.map(send, [60] * 4), send(0)]

    assert [answer.status_code for answer in answers] == [201] * 5
    assert len({answer.json()["id"] for answer in answers}) == 1
    assert len(every_item(any_api, "/datasets")) == before + 1
    for other in (answering("b"), answering("a") | {"n_estimators": 9}):
        refusal = any_api.post("/train", json=other, headers=key)
        assert (refusal.status_code, "new key" in refusal.text) == (409, True)


def test_a_key_tells_one_upload_from_another(api):
    def send(text):
        options = {"target": "y", "algorithm": "samme"}
        return api.post("/train", data=options, files={"file": text}, headers=key)

    key = {"Idempotency-Key": fresh_name()}
    first, again = (send(b"x,y\n1,a\n2,a\n3,b\n4,b\n") for _ in range(2))
    assert (first.status_code, first.json()["id"]) == (201, again.json()["id"])
    assert send(b"x,y\n1,a\n2,a\n3,b\n5,b\n").status_code == 409


def test_the_queue_and_the_workers_memory_bound_what_is_accepted(start_server, start_worker):
    server = start_server("--no-train", max_queued_jobs=2)
    api, key = server.client(), {"Idempotency-Key": "first"}
    first = submit(api, TEN_ROWS | {"name": "first"}, headers=key)
    submit(api, TEN_ROWS)

    refusal = api.post("/train", json=TEN_ROWS)
    assert (refusal.status_code, int(refusal.headers["retry-after"]) > 0) == (429, True)
    assert submit(api, TEN_ROWS | {"name": "first"}, headers=key)["id"] == first["id"]
    assert len(every_item(api, "/datasets")) == 2

    # With no worker to ask, the jobs were accepted; a worker checks again before it begins.
    start_worker(server.database_url, worker_memory=100)
    assert job_when(api, first, "failed")["error_kind"] == "memory"
    refusal = api.post("/train", json=TEN_ROWS | {"wait": 0})
    assert (refusal.status_code, "a worker has 100 B" in refusal.text) == (413, True)
    assert len(every_item(api, "/jobs")) == 2


@pytest.mark.parametrize("path", ["/jobs/{}", "/jobs/{}/events", "/datasets/{}", "/models/{}"])
@pytest.mark.parametrize("missing", ["0" * 20, "a%00b", "a:99999999999", "%F0%9F%8C%B2"])
def test_what_does_not_exist_is_a_404(any_api, path, missing):
    assert any_api.get(path.format(missing)).status_code == 404


@pytest.mark.parametrize("file", ["memory.max", "memory/memory.limit_in_bytes"])
def test_a_containers_memory_limit_counts(tmp_path, file):
    machine = memory_limit(tmp_path)
    (tmp_path / "memory").mkdir()
    for text, expected in [("1000000\n", 1_000_000), ("max\n", machine), (f"{2**63}\n", machine)]:
        (tmp_path / file).write_text(text)
        assert memory_limit(tmp_path) == expected
