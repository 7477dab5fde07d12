"""How much memory a worker has, and refusing a job that needs more."""

from pathlib import Path

import psutil
from pydantic import ByteSize

from stumpwise.app.errors import TooLargeError
from stumpwise.app.settings import Settings


def worker_memory(settings: Settings) -> int:
    return int(settings.worker_memory or memory_limit(Path("/sys/fs/cgroup")))


def memory_limit(cgroup: Path) -> int:
    """The machine's memory, or its container's limit under cgroup v2 or v1."""
    files = (cgroup / "memory.max", cgroup / "memory/memory.limit_in_bytes")
    limits = (file.read_text().strip() for file in files if file.exists())
    return min([psutil.virtual_memory().total, *(int(text) for text in limits if text.isdigit())])


def require_memory(needed: int, available: int | None) -> None:
    if available is not None and needed > available:
        raise TooLargeError(
            f"This job needs about {_size(needed)} of memory, and a worker has {_size(available)}. "
            "Train on fewer rows or columns, lower n_estimators or max_depth, "
            "or give the worker more memory."
        )


def _size(n_bytes: int) -> str:
    return ByteSize(n_bytes).human_readable(separator=" ")
