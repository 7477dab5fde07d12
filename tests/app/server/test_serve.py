import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import pytest

from tests.app.servers import STUMPWISE, environment, has_ended, train, wait_for

TINY = {"X": [[0], [1], [2], [3]], "y": [0, 0, 1, 1], "algorithm": "samme"}
TINY |= {"n_estimators": 1, "max_depth": 1}


def run(*arguments, folder, **settings):
    settings = {"database_url": f"sqlite:///{folder / 'stumpwise.db'}"} | settings
    return subprocess.run(
        [STUMPWISE, *map(str, arguments)],
        env=environment(**settings),
        capture_output=True,
        text=True,
        timeout=60,
    )


def predict(client, name):
    return client.post("/predict", json={"model": name, "rows": [[0], [3]]})


def test_children_start_anywhere_come_back_and_leave_no_orphan(start_server, tmp_path):
    for package in ("core", "app", "migrations", "stumpwise"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    server = start_server("--workers", 2)
    client, (trainer,), (other,) = server.client(), *map(server.children, ("training", "api"))
    assert client.get("/ready").json() == {"status": "ready", "training_workers": 1}
    assert trainer.nice() == max(10, os.getpriority(os.PRIO_PROCESS, 0))

    trainer.kill()
    other.kill()
    client = server.client()
    assert predict(client, train(client, **TINY)["name"]).json()["predictions"] == [0, 1]
    children = wait_for(lambda: len(server.children()) == 2 and server.children())

    server.process.kill()
    wait_for(lambda: all(map(has_ended, children)))


def test_sigterm_finishes_requests_and_models_outlast_it(start_server, tmp_path):
    server = start_server()
    client, children = server.client(), server.children()
    for name in ("sound", "damaged"):
        train(client, name=name, **TINY)
    expected = predict(client, "sound").json()

    body = b'{"model": "sound", "rows": [[0], [3]]}'
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as under_way:
        under_way.sendall(head + b"Content-Length: %d\r\n\r\n" % len(body))
        assert under_way.recv(100).startswith(b"HTTP/1.1 100")
        server.process.terminate()
        wait_for(lambda: is_refused(server))
        under_way.sendall(body)
        assert under_way.recv(100).startswith(b"HTTP/1.1 200")
    assert server.process.wait(30) == 0
    assert all(map(has_ended, children))

    with closing(sqlite3.connect(tmp_path / "stumpwise.db")) as database, database:
        database.execute(
            "UPDATE chunks SET content = substr(content, 9) "
            "WHERE blob_id = (SELECT blob_id FROM models WHERE name = 'damaged')"
        )
    again = start_server("--no-train", allowed_hosts="ml.test, other.test")
    client = again.client()
    assert "Compiling" not in again.log()
    assert not again.children()
    assert client.get("/ready", headers={"Host": "ml.test"}).json()["training_workers"] == 0
    assert "damaged" in predict(client, "damaged").json()["detail"]
    assert predict(client, "sound").json() == expected


def is_refused(server):
    try:
        server.client().get("/health")
    except httpx.TransportError:
        return True
    return False


def test_the_first_start_says_that_it_compiles_and_can_be_stopped(
    start_server, tmp_path, monkeypatch
):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    server = start_server("--no-train", wait=False)
    server.wait_for_log("Compiling the prediction kernels")
    assert str(tmp_path / "stumpwise.db") in server.log()
    assert "ready" not in server.log().replace(str(tmp_path), "")
    assert server.stop() == 0


@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_other_addresses_need_a_key(tmp_path, host):
    result = run("serve", "--host", host, "--port", 0, folder=tmp_path)
    assert result.returncode == 1
    assert "STUMPWISE_API_KEY=$(stumpwise key)" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("workers", [1, 2])
def test_a_port_in_use_is_a_plain_error(tmp_path, workers):
    # Another server's workers share their port too, and ours must not join them.
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        result = run("serve", "--port", port, "--workers", workers, folder=tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: Cannot listen")


@pytest.mark.parametrize(
    ("settings", "word"),
    [
        ({"max_rows": "many"}, "STUMPWISE_MAX_ROWS"),
        ({"api_key": "hunter2", "predict_key": "hunter2"}, "Keys must differ"),
        ({"database_url": "nonsense:hunter2"}, "STUMPWISE_DATABASE_URL"),
    ],
)
def test_a_bad_setting_is_named_and_no_secret_shown(tmp_path, settings, word):
    result = run("migrate", folder=tmp_path, **settings)
    assert result.returncode == 1
    assert word in result.stderr
    assert "hunter2" not in result.stderr
    assert "Traceback" not in result.stderr


def test_keys_are_long_and_new(tmp_path):
    first, second = (run("key", folder=tmp_path).stdout.strip() for _ in range(2))
    assert first != second
    assert len(first) >= 32


def test_help_imports_nothing_heavy():
    code = "import sys, stumpwise.app.cli.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "fastapi", "polars", "pydantic", "sqlalchemy"} & set(modules)
