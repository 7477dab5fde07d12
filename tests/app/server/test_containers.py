"""The container files, checked without a container engine."""

import json
import re
import subprocess
import sys
from pathlib import Path

import yaml
from sqlalchemy import make_url

from stumpwise.app.settings import Settings
from tests.app.conftest import empty_database
from tests.app.server.test_serve import TINY, predict
from tests.app.servers import Server, Worker, train

ROOT = Path(__file__).parents[3]
COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def test_compose_has_no_default_secret_and_no_open_database():
    assert "ports" not in SERVICES["database"]
    assert all(service["restart"] == "unless-stopped" for service in SERVICES.values())
    assert set(re.findall(r"\$\{(?:POSTGRES_PASSWORD|STUMPWISE_API_KEY)(..)", COMPOSE)) == {":?"}


def test_the_files_and_the_docs_name_the_real_settings():
    real = {name.upper() for name in Settings.model_fields}
    assert set(re.findall(r"STUMPWISE_(\w+)", COMPOSE + DOCKERFILE)) <= real
    assert set(re.findall(r"STUMPWISE_(\w+)", (ROOT / "docs/deployment.md").read_text())) >= real


def test_the_compose_topology_trains_and_predicts_as_plain_processes(
    started, tmp_path, monkeypatch
):
    """The services' own commands, on loopback, with the password apart from the URL."""
    with empty_database("postgres", tmp_path) as full_url:
        url = make_url(full_url)
        monkeypatch.setenv("PGPASSWORD", url.password or "")
        options = {"folder": tmp_path, "database_url": str(url._replace(password=None))}
        serve, *arguments = (
            re.sub(r"\$\{\w+:-(.*)\}", r"\1", a) for a in SERVICES["api"]["command"]
        )
        assert (serve, SERVICES["worker"]["command"]) == ("serve", ["worker"])
        api = started(Server(*arguments, "--host", "127.0.0.1", api_key="k", **options), False)
        for worker in [started(Worker(**options), False) for _ in range(2)]:
            worker.wait_until_ready()
        client = api.wait_until_ready().client()

        assert client.get("/ready").json()["training_workers"] == 2
        assert predict(client, train(client, **TINY)["name"]).json()["predictions"] == [0, 1]
        _, *check = json.loads(re.search(r"HEALTHCHECK.*\n\s*CMD (.*)", DOCKERFILE)[1])
        check = [part.replace("8000", str(client.base_url.port)) for part in check]
        assert subprocess.run([sys.executable, *check]).returncode == 0
        assert api.stop() == 0
        assert subprocess.run([sys.executable, *check], capture_output=True).returncode == 1
