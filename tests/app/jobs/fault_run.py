"""Two APIs and two workers on PostgreSQL, under random kill -9 and a crash of the database.

    python -m tests.app.jobs.fault_run --jobs 200

Each job trains a model that answers with the job's own label, so every prediction says which job
made the model that gave it. That is checked against the version that the answer claims, and
against all that had been acknowledged when the request was sent.
"""

import argparse
import random
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from tests.app.cluster import own_cluster
from tests.app.servers import Server, Worker
from tests.app.trainings import every_item

NAMES = ["ash", "birch", "cedar"]
CLIENTS = 6
JOB_SECONDS = 0.3
PATIENCE_SECONDS = 180


def request_of(number):
    """The row [0] has the job's label. The rest is noise, which keeps the job busy for a while."""
    chance = random.Random(number)
    X = [[0]] * 200 + [[1 + chance.random()] for _ in range(2000)]
    y = [f"job {number}"] * 200 + [chance.choice("ab") for _ in range(2000)]
    busy = {"algorithm": "logit", "max_depth": 2, "n_estimators": 100_000, "learning_rate": 0.1}
    plain = {"max_seconds": JOB_SECONDS, "test_fraction": 0, "wait": 2}
    return {"name": NAMES[number % len(NAMES)], "X": X, "y": y} | busy | plain


class FaultRun:
    def __init__(self, cluster, folder, http, *, n_jobs, kill_seconds, seed):
        self.cluster, self.http = cluster, http
        self.n_jobs, self.kill_seconds, self.chance = n_jobs, kill_seconds, random.Random(seed)
        # Here a job's worker dies through no fault of the job's, so attempts are not to run out.
        self.options = {
            "folder": folder,
            "database_url": cluster.url,
            "worker_lease_seconds": 3,
            "max_job_attempts": 100,
            "training_threads": 1,
        }
        self.processes = [self.start(slot) for slot in range(4)]
        self.urls = {}
        self.done = threading.Event()
        self.job_ids = defaultdict(set)  # by the request's number
        self.label_of = {}  # by name and version, once acknowledged
        self.newest = Counter()  # acknowledged versions, by reference
        self.answers = []
        self.counts = Counter()

    def start(self, slot):
        return Server("--no-train", **self.options) if slot < 2 else Worker(**self.options)

    def await_ready(self, slot):
        self.processes[slot].wait_until_ready()
        if slot < 2:
            self.urls[slot] = self.processes[slot].url

    def kill_all(self):
        for process in self.processes:
            process.kill()

    def call(self, method, path, **request):
        """Ask either API until one answers, as a careful client would."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and not self.done.is_set():
            with suppress(httpx.TransportError):
                if not (url := random.choice([self.urls.get(0), self.urls.get(1)])):
                    continue
                answer = self.http.request(method, url + path, **request)
                if answer.status_code != 503:
                    assert answer.is_success, f"{method} {path}: {answer.text}"
                    return answer.json()
            self.counts["retries"] += 1
            time.sleep(0.1)
        raise TimeoutError(f"{method} {path} got no answer")

    def train(self, number):
        request = {"json": request_of(number), "headers": {"Idempotency-Key": f"key {number}"}}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            job = self.call("POST", "/train", **request)
            self.job_ids[number].add(job["id"])
            if job["status"] == "succeeded":
                break
            assert time.monotonic() < deadline, f"job {number} is lost: {job}"
        name, version = job["model"]["name"], job["model"]["version"]
        assert self.label_of.setdefault((name, version), f"job {number}") == f"job {number}"
        self.newest[name] = max(self.newest[name], version)

    def promote(self):
        """Move each name's alias ever forward, so that a stale answer shows as a lower version."""
        while not self.done.wait(0.2):
            for name in NAMES:
                if (version := self.newest[name]) > self.newest[f"{name}@live"]:
                    with suppress(TimeoutError):
                        self.call("PUT", f"/models/{name}/aliases/live", json={"version": version})
                        self.newest[f"{name}@live"] = version

    def predict(self):
        while not self.done.wait(0.01):
            ref = random.choice(NAMES) + random.choice(["", "@live"])
            if acknowledged := self.newest[ref]:
                with suppress(TimeoutError):
                    answer = self.call("POST", "/predict", json={"model": ref, "rows": [[0]]})
                    self.answers.append((ref, acknowledged, answer))

    def cause_faults(self):
        """Kill each process in turn, in random order; a third of the way in, crash the database."""
        victims = []
        while not self.done.wait(self.chance.uniform(0.5, 1.5) * self.kill_seconds):
            if not self.counts["database crashes"] and len(self.label_of) >= self.n_jobs / 3:
                self.cluster.crash()
                self.counts["database crashes"] += 1
                time.sleep(2)
                self.cluster.start()
                continue
            victims = victims or self.chance.sample(range(4), 4)
            slot = victims.pop()
            self.urls.pop(slot, None)  # Its port is anybody's from now on.
            self.processes[slot].kill()
            self.counts["APIs killed" if slot < 2 else "workers killed"] += 1
            self.processes[slot] = self.start(slot)
            self.await_ready(slot)

    def run(self):
        for slot in range(4):
            self.await_ready(slot)
        with ThreadPoolExecutor(3) as background, ThreadPoolExecutor(CLIENTS) as clients:
            chores = [background.submit(c) for c in (self.promote, self.predict, self.cause_faults)]
            try:
                list(clients.map(self.train, range(self.n_jobs)))
                # However quickly the jobs went, every kind of fault has its turn.
                kinds = ("database crashes", "APIs killed", "workers killed")
                while not (all(map(self.counts.get, kinds)) or chores[-1].done()):
                    time.sleep(0.1)
            finally:
                self.done.set()
            for chore in chores:
                chore.result()
        self.check()
        return self.counts

    def check(self):
        api = self.processes[0].client()
        jobs, models = every_item(api, "/jobs"), every_item(api, "/models")
        assert all(len(ids) == 1 for ids in self.job_ids.values()), "a retry made a second job"
        assert Counter(job["status"] for job in jobs) == {"succeeded": self.n_jobs}
        assert sorted(model["job"] for model in models) == sorted(job["id"] for job in jobs)
        for name in NAMES:
            versions = sorted(model["version"] for model in models if model["name"] == name)
            assert versions == list(range(1, len(versions) + 1))
        assert len(every_item(api, "/datasets")) == self.n_jobs
        assert self.answers
        for ref, acknowledged, answer in self.answers:
            assert answer["version"] >= acknowledged, f"{ref} was stale: {answer}"
            assert answer["predictions"] == [self.label_of[answer["model"], answer["version"]]]
        self.counts["jobs"] = len(jobs)
        self.counts["jobs taken up again"] = sum(job["attempts"] > 1 for job in jobs)
        self.counts["predictions checked"] = len(self.answers)


def fault_run(folder, *, n_jobs, kill_seconds, seed):
    """Raises unless no job was lost, no version doubled and no prediction wrong."""
    with ExitStack() as stack:
        cluster = stack.enter_context(own_cluster())
        http = stack.enter_context(httpx.Client(timeout=60, trust_env=False))
        run = FaultRun(cluster, folder, http, n_jobs=n_jobs, kill_seconds=kill_seconds, seed=seed)
        stack.callback(run.kill_all)
        return run.run()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logs = Path(tempfile.mkdtemp(prefix="stumpwise-fault-run-"))
    print(f"Logs are in {logs}.")
    counts = fault_run(logs, n_jobs=arguments.jobs, kill_seconds=1.5, seed=arguments.seed)
    print("No job was lost, no version doubled and no prediction wrong.")
    for what, count in sorted(counts.items()):
        print(f"{count:>7} {what}")
