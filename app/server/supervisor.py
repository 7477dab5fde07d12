"""Child processes that are restarted when they die, and that never outlive their parent.

A child's standard input is its lifeline: one byte on it says "begin", and its end says that the
parent is gone, however it went. The child writes one byte to its standard output once it is ready.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

logger = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 10.0
_ORPHAN_SECONDS = 3.0


class Child:
    """The parent's side. The process starts at once, and imports while it waits for `begin`."""

    def __init__(self, role: str, number: int = 0, *, descriptors: Sequence[int] = ()) -> None:
        self._role = role
        self._number = number
        self._descriptors = descriptors
        self._stopping = threading.Event()
        self._ready = threading.Event()
        self._came_up = False
        self._replacing = threading.Lock()
        self._process = self._spawn()

    def begin(self) -> None:
        threading.Thread(target=self._keep_alive, name=self._role, daemon=True).start()

    def wait_until_ready(self) -> bool:
        """False if its first process ended before it was ready."""
        self._ready.wait()
        return self._came_up

    def stop(self) -> None:
        with self._replacing:
            if not self._stopping.is_set():
                self._stopping.set()
                self._process.terminate()

    def join(self, seconds: float) -> None:
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            logger.warning("The %s process did not stop in time, and is killed.", self._role)
            self._process.kill()
            self._process.wait()

    def _spawn(self) -> subprocess.Popen[bytes]:
        # -P keeps the working folder, and any `core` or `app` of its own, off the import path.
        command = [sys.executable, "-P", "-m", "stumpwise.app.server.child", self._role]
        return subprocess.Popen(
            [*command, str(self._number), *map(str, self._descriptors)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=self._descriptors,
            bufsize=0,
            process_group=0,  # Ctrl-C reaches only the parent, which then stops its children.
        )

    def _keep_alive(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            with self._process as process:
                assert process.stdin is not None
                assert process.stdout is not None
                with suppress(BrokenPipeError):
                    process.stdin.write(b".")
                self._came_up = bool(process.stdout.read(1))
                self._ready.set()
                code = process.wait()
            pause = _FIRST_PAUSE if self._came_up else min(2 * pause, _LONGEST_PAUSE)
            if self._stopping.wait(pause):
                return
            with self._replacing:
                if self._stopping.is_set():
                    return
                logger.warning("The %s process ended (%d) and is restarted.", self._role, code)
                self._process = self._spawn()


class Parent:
    """The child's side."""

    def __init__(self) -> None:
        self._begin = threading.Event()
        self._answers = os.dup(1)
        os.dup2(2, 1)  # Stray prints must not pass for the sign of readiness.
        threading.Thread(target=self._watch, name="lifeline", daemon=True).start()

    def wait_for_turn(self) -> None:
        self._begin.wait()

    def report_ready(self) -> None:
        with suppress(BrokenPipeError):
            os.write(self._answers, b".")

    def _watch(self) -> None:
        while os.read(0, 1):
            self._begin.set()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_ORPHAN_SECONDS)
        os._exit(1)
