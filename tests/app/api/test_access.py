import re

import pytest

from tests.app.api.conftest import KEYS, ONE_ROW

OPEN = {"/health", "/ready", "/v2/health/live", "/v2/health/ready"}


def refused(client, status):
    """The documented paths that `client` may use, and those that answer it with `status`."""
    paths = client.get("/openapi.json").json()["paths"]
    answers = {
        (method, path): client.request(method, re.sub(r"\{\w+\}", "1", path)).status_code
        for path, methods in paths.items()
        for method in methods
    }
    allowed = {path for (_, path), got in answers.items() if got != status}
    return allowed, paths.keys() - allowed


@pytest.mark.parametrize("key", [None, "wrong", KEYS["api_key"][:-1], KEYS["api_key"] + "x"])
def test_without_a_right_key_only_health_and_pages_are_open(guarded, key):
    client = guarded.client(key)
    assert refused(client, 401)[0] == OPEN
    assert client.get("/docs").status_code == 200
    assert client.get("/models").headers["www-authenticate"] == "Bearer"


def test_the_predict_key_only_predicts(guarded):
    client = guarded.client(KEYS["predict_key"])
    allowed, closed = refused(client, 403)
    assert {path for path in allowed - OPEN if not path.startswith("/v2")} == {"/predict"}
    assert not any(path.startswith("/v2") for path in closed)
    assert client.post("/predict", json=ONE_ROW).json()["predictions"] == [0]


def test_the_metrics_key_only_reads_metrics(guarded):
    assert refused(guarded.client(KEYS["metrics_key"]), 403)[0] == OPEN | {"/metrics"}


@pytest.mark.parametrize("path", ["/static/%2e%2e/models", "/health/%2e%2e/models", "/models/"])
def test_an_open_path_leads_nowhere_else(guarded, path):
    assert guarded.client(None).get(path).status_code in (401, 404)


def test_the_log_has_neither_keys_nor_rows(guarded):
    client = guarded.client()
    answer = client.post("/predict", json={"model": "m", "rows": [["a private cell"]]})
    client.get("/models", params={"key": KEYS["api_key"]})
    guarded.client("a-wrong-key").get("/models")
    assert "a private cell" in answer.text
    assert answer.headers["x-request-id"] in guarded.log()
    assert not any(text in guarded.log() for text in [*KEYS.values(), "a-wrong-key", "private"])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.test"}, 403),
        ({"Host": "localhost.other.test"}, 403),
        ({"Host": "127.0.0.1.other.test:1"}, 403),
        ({"Host": "other.test", "Origin": "http://other.test"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "https://other.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_without_keys_other_sites_are_kept_out(api, headers, status):
    assert api.get("/models", headers=headers).status_code == status
    assert (api.post("/predict", headers=headers).status_code == 403) == (status == 403)


def test_a_link_from_another_site_opens_the_docs(api):
    assert api.get("/docs", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200


def test_with_a_key_any_host_name_will_do(guarded):
    assert guarded.client().get("/models", headers={"Host": "ml.test"}).status_code == 200
