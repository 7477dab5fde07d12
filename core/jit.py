"""How kernels are compiled and cached.

Kernels never allocate: Python hands them their arrays. That lets them be compiled without
numba's reference counting, whose atomic operations would otherwise dominate small tree nodes.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_FLAGS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # numba reads this setting as it wraps the function; users' own kernels keep theirs.
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, **_FLAGS)(function))
    finally:
        numba.config.CACHE_DIR = previous


def routine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_FLAGS)(function))


def inlined(function: Function) -> Function:
    """Compile a routine into its callers, for the innermost loops."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_FLAGS)(function))


@cache
def cache_folder() -> Path:
    """A folder named after the kernels' source, since numba misses changes in a callee's file."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    compiled = (source for source in sources if b"core.jit" in source or b"numba" in source)
    digest = hashlib.sha256(b"".join(compiled)).hexdigest()[:16]
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("stumpwise")) / digest
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="stumpwise-"))
    return folder
