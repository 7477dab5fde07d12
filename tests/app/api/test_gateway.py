import json
import re
import socket

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from stumpwise.app.api.problems import problem_reply
from stumpwise.app.payloads.problems import Problem
from tests.app.api.conftest import KEYS, ONE_ROW
from tests.app.servers import wait_for


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {
        (s.name, *map(s.labels.get, sorted(s.labels))): s.value for f in families for s in f.samples
    }


def test_metrics_are_summed_over_the_workers(guarded):
    headers = {"Authorization": f"Bearer {KEYS['api_key']}", "Connection": "close"}
    with httpx.Client(base_url=guarded.url, headers=headers, trust_env=False) as client:
        before, processes = samples(client), []

        def both_have_answered():
            answer = client.post("/predict", json={"model": "m", "rows": [[1], [2]]})
            processes.append(answer.headers["x-request-id"].partition("-")[0])
            return len(set(processes)) == 2

        wait_for(both_have_answered)
        after = samples(client)
    for series, each in {
        ("stumpwise_requests_total", "POST", "/predict", "200"): 1,
        ("stumpwise_request_duration_seconds_count", "POST", "/predict"): 1,
        ("stumpwise_predicted_rows_total", "m"): 2,
    }.items():
        assert after[series] - before.get(series, 0) == each * len(processes)
    assert after["stumpwise_queue_depth",] == 0
    assert after["stumpwise_job_duration_seconds_count",] >= 1


def test_paths_do_not_become_labels(guarded):
    client = guarded.client()
    client.get("/models/a-made-up-name")
    client.get("/a-made-up-path")
    report = client.get("/metrics").text
    assert "made-up" not in report
    assert 'route="/models/{ref}",status="404"' in report


def test_a_request_id_ties_the_answer_to_a_line_of_the_log(guarded):
    client = guarded.client()
    answer = client.get("/models/absent", headers={"X-Request-ID": "mine-1"})
    assert answer.headers["x-request-id"] == answer.json()["request_id"] == "mine-1"
    lines = [json.loads(line) for line in guarded.log().splitlines()]
    (line,) = (line for line in lines if line.get("request_id") == "mine-1")
    assert (line["method"], line["path"], line["status"]) == ("GET", "/models/absent", 404)
    replaced = client.post("/predict", json=ONE_ROW, headers={"X-Request-ID": '"<b>'})
    assert re.fullmatch(r"[0-9a-f-]+", replaced.headers["x-request-id"])


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/nowhere", 404),
        ("GET", "/predict", 405),
        ("GET", "/models?limit=many", 422),
        ("GET", "/models/" + "%F0%9F%90%A7" * 3000, 404),
    ],
    ids=["path", "method", "query", "long"],
)
def test_every_error_is_a_short_problem(api, method, path, status):
    answer = api.request(method, path)
    assert answer.headers["content-type"] == "application/problem+json"
    assert Problem(**answer.json()).status == answer.status_code
    assert answer.status_code in (status, 422)
    assert len(answer.content) < 3000


def test_endless_headers_end_the_connection(api):
    with socket.create_connection(("127.0.0.1", api.base_url.port), timeout=30) as connection:
        head = b"GET /health HTTP/1.1\r\nX-Long: "
        connection.sendall(head.ljust(2**20 + 1, b"x"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_a_fault_of_ours_is_logged_and_not_shown(caplog):
    reply = problem_reply(KeyError("a private cell"), path="/predict", request_id="r-1")
    assert reply.status == 500
    assert b"private" not in reply.body
    assert caplog.records[0].request_id == "r-1"


def test_pages_carry_security_headers(api):
    headers = api.get("/docs").headers
    assert headers["x-content-type-options"] == "nosniff"
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert "access-control-allow-origin" not in headers


def test_the_docs_need_nothing_from_elsewhere(api):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', api.get("/docs").text)
    assert len(addresses) == 4
    assert not any("//" in address for address in addresses)
    assert all(api.get(address).status_code == 200 for address in addresses)
