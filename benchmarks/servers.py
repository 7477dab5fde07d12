"""Real servers to measure, and wrk to load them."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil

_START_SECONDS = 180
_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open([[%s]], "rb"):read("*a")
function done(summary, latency)
  local e = summary.errors
  print(string.format("[%%d, %%d, %%d, %%d, %%d]", summary.requests, summary.duration,
    latency:percentile(99), latency.max, e.connect + e.read + e.write + e.status + e.timeout))
end
"""


@dataclass(frozen=True)
class Server:
    client: httpx.Client  # sends the key
    process: psutil.Process


@dataclass(frozen=True)
class Load:
    requests: int
    seconds_each: float  # the run's length over its requests
    p99: float
    slowest: float


@contextmanager
def stumpwise_server(*arguments: str) -> Iterator[Server]:
    """`stumpwise serve` on an empty database, with a key and otherwise its defaults."""
    key = secrets.token_hex(24)
    with TemporaryDirectory() as folder:
        settings = {
            "STUMPWISE_DATABASE_URL": f"sqlite:///{folder}/stumpwise.db",
            "STUMPWISE_API_KEY": key,
            "STUMPWISE_LOG_LEVEL": "warning",
        }
        command = [str(Path(sys.executable).with_name("stumpwise")), "serve", *arguments]
        with running(command, settings, {"Authorization": f"Bearer {key}"}) as server:
            yield server


@contextmanager
def running(
    command: list[str], variables: Mapping[str, str], headers: Mapping[str, str]
) -> Iterator[Server]:
    """Run a command that takes `--port`, from when it answers /health."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with (
        subprocess.Popen([*command, "--port", str(port)], env={**os.environ, **variables}) as child,
        httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as client,
    ):
        try:
            _wait_for_health(child, client)
            yield Server(client, psutil.Process(child.pid))
        finally:
            child.terminate()


def load(
    server: Server,
    path: str,
    body: bytes,
    headers: Mapping[str, str],
    *,
    seconds: int,
    connections: int = 16,
) -> Load:
    """POST `body` for `seconds`, as fast as it is answered. Any failed request is an error."""
    server.client.post(path, content=body, headers=headers).raise_for_status()
    if "authorization" in server.client.headers:
        headers = {**headers, "Authorization": server.client.headers["authorization"]}
    with TemporaryDirectory() as folder:
        body_file, script = Path(folder, "body"), Path(folder, "post.lua")
        body_file.write_bytes(body)
        script.write_text(_SCRIPT % body_file)
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout=30", f"-s{script}"]
        command += [f"-H{name}: {value}" for name, value in headers.items()]
        output = subprocess.check_output([*command, f"{server.client.base_url}{path}"], text=True)
    requests, microseconds, p99, slowest, errors = json.loads(output.splitlines()[-1])
    if errors:
        raise RuntimeError(f"{errors} of {requests} requests to {path} failed.")
    return Load(requests, microseconds / requests / 1e6, p99 / 1e6, slowest / 1e6)


def _wait_for_health(child: subprocess.Popen[bytes], client: httpx.Client) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while child.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            client.get("/health").raise_for_status()
            return
        time.sleep(0.02)
    raise RuntimeError(f"{child.args!r} did not start.")
