"""How kernels are compiled and cached.

Kernels never allocate: Python hands them their arrays. That lets them be compiled without
numba's reference counting, whose atomic operations would otherwise dominate small tree nodes.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.codegen import get_host_cpu_features
from platformdirs import user_cache_path

# numba keeps a cache for each set of features, so kernels may depend on this.
_FEATURES = (
    get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
)
HAS_AVX512 = "+avx512dq" in _FEATURES
# A routine would otherwise inherit `fastmath` from its first caller.
_FLAGS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": False}
_KERNEL_SOURCE = re.compile(
    rb"core\.jit|import numba|from numba|NamedTuple|MAX_(BINS|DEPTH) =|LEAF ="
)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # numba reads this setting as it wraps the function; users' own kernels keep theirs.
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, **_FLAGS)(function))
    finally:
        numba.config.CACHE_DIR = previous


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call."""
    return _callee(function)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a routine into its callers, for the innermost loops."""
    return _callee(function, forceinline=True)


def summing[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a routine whose sums LLVM may reorder, to vectorise them. The order is fixed."""
    return _callee(function, fastmath={"reassoc", "nsz"})


def _callee[Function: Callable[..., Any]](function: Function, **flags: object) -> Function:
    dispatcher = numba.njit(**{**_FLAGS, "no_cpython_wrapper": True, **flags})(function)
    resolve = dispatcher.get_call_template

    # numba would compile a copy for each constant and each width of integer that is passed.
    def resolve_widened(args: Any, keywords: Any) -> Any:
        plain = (numba.types.unliteral(arg) for arg in args)
        wide = [numba.int64 if isinstance(arg, numba.types.Integer) else arg for arg in plain]
        return resolve(wide, keywords)

    dispatcher.get_call_template = resolve_widened
    return cast(Function, dispatcher)


@cache
def cache_folder() -> Path:
    """A folder named after the kernels' source, since numba misses changes in a callee's file."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    compiled = (source for source in sources if _KERNEL_SOURCE.search(source))
    digest = hashlib.sha256(b"".join(compiled)).hexdigest()[:16]
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("stumpwise")) / digest
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="stumpwise-"))
    return folder
