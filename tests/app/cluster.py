"""A PostgreSQL server of one's own, to stop, start and freeze."""

import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil

WITH_POSTGRES = Path(__file__).parents[2] / "scripts" / "with-postgres"
# The script keeps the server until this command has read to the end of its input.
_REPORT_AND_WAIT = 'echo "$STUMPWISE_TEST_POSTGRES"; echo "$STUMPWISE_TEST_PG_CTL"; cat'


class Cluster:
    def __init__(self, url, pg_ctl):
        self.url = url
        self._pg_ctl = pg_ctl

    def crash(self):
        subprocess.run([*self._pg_ctl, "-m", "immediate", "stop"], cwd="/", check=True)

    def start(self):
        subprocess.run([*self._pg_ctl, "start"], cwd="/", check=True)

    @contextmanager
    def frozen(self):
        """Connections stay open, and nothing answers."""
        data = Path(self._pg_ctl[self._pg_ctl.index("-D") + 1])
        postmaster = psutil.Process(int((data / "postmaster.pid").read_text().split()[0]))
        postmaster.suspend()
        backends = postmaster.children()
        try:
            for backend in backends:
                backend.suspend()
            yield
        finally:
            for process in (*backends, postmaster):
                process.resume()


@contextmanager
def own_cluster():
    command = [WITH_POSTGRES, "sh", "-c", _REPORT_AND_WAIT]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as script:
        url, pg_ctl = script.stdout.readline().strip(), script.stdout.readline()
        assert url, "PostgreSQL did not start"
        yield Cluster(url, shlex.split(pg_ctl))
