"""A training process."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

import psutil

from stumpwise.app.jobs.worker import run_worker
from stumpwise.app.server.collector import collect_as_in_service
from stumpwise.app.server.kernels import warn_of_compiling
from stumpwise.app.settings import Settings
from stumpwise.app.training.running import run_job

_NICENESS = 10


def run_training(settings: Settings, *, on_ready: Callable[[], object]) -> None:
    _lower_priority()
    warn_of_compiling()
    collect_as_in_service()
    run_worker(settings, run_job, on_ready=on_ready)


def _lower_priority() -> None:
    """Let predictions go first. Linux keeps a priority for each thread, which new ones inherit."""
    niceness = max(_NICENESS, os.getpriority(os.PRIO_PROCESS, 0))
    threads = [each.id for each in psutil.Process().threads()] if sys.platform == "linux" else [0]
    for thread in threads:
        with suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, thread, niceness)
