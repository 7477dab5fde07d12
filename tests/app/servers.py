"""Real `stumpwise` processes, for tests."""

import os
import re
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

STUMPWISE = str(Path(sys.executable).with_name("stumpwise"))
PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"
START_SECONDS = 240  # the very first start compiles


def environment(**settings):
    """This process's environment with only the given settings, as STUMPWISE_* variables."""
    others = {name: value for name, value in os.environ.items() if "STUMPWISE_" not in name}
    return others | {f"STUMPWISE_{name.upper()}": str(value) for name, value in settings.items()}


def wait_for(condition, seconds=30):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.02)
    return value


def fresh_name():
    return f"m{uuid.uuid4().hex[:12]}"


def train(api, **body):
    """Train from a JSON body, under a fresh name unless it gives one, and return the model."""
    answer = api.post("/train", json={"name": fresh_name(), "wait": 120} | body)
    assert answer.status_code == 201, answer.text
    return answer.json()["model"]


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Command:
    """A `stumpwise` command that runs in `folder` until it is stopped."""

    def __init__(self, *arguments, folder, database_url, **settings):
        self.database_url = database_url
        self._log = folder / f"{uuid.uuid4().hex}.log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [STUMPWISE, *map(str, arguments)],
                cwd=folder,
                env=environment(database_url=database_url, **settings),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for_log(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log())
            assert match or not ended, f"the process ended:\n{self.log()}"
            return match

        return wait_for(found, START_SECONDS)

    def children(self, role=None):
        """The live child processes; `role` is "training" or "api"."""
        found = []
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self.process.pid).children():
                with suppress(psutil.Error):
                    if not has_ended(child) and (role is None or role in child.cmdline()):
                        found.append(child)
        return found

    def stop(self):
        """Send SIGTERM, and return the exit code."""
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        """Send SIGKILL to the process and its children."""
        children = self.children() if self.process.poll() is None else []
        self.process.kill()
        self.process.wait()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()


class Worker(Command):
    def __init__(self, **options):
        super().__init__("worker", **options)

    def wait_until_ready(self):
        self.wait_for_log("The worker is ready")
        return self


class Server(Command):
    def __init__(self, *arguments, **options):
        super().__init__("serve", "--port", 0, *arguments, **options)
        self._key = options.get("api_key")
        self._clients = []

    def wait_until_ready(self):
        self.url = self.wait_for_log(r"ready at (http://[\w.:\[\]]+)")[1]
        return self

    def client(self, key=...):
        """A client that sends `key`; by default the full key, if the server has one."""
        key = self._key if key is ... else key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=150, trust_env=False)
        self._clients.append(client)
        return client

    def kill(self):
        super().kill()
        for client in self._clients:
            client.close()
