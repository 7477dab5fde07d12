"""`stumpwise serve`: the first API process, which also supervises the others and the trainer."""

import logging
import os
import signal
import socket
import sys
from contextlib import ExitStack
from ipaddress import ip_address
from tempfile import TemporaryDirectory

from stumpwise.app.errors import UnavailableError
from stumpwise.app.server.supervisor import Child
from stumpwise.app.settings import Settings
from stumpwise.core.errors import OptionError

logger = logging.getLogger(__name__)


def serve(settings: Settings, *, host: str, port: int, workers: int, train: bool) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until uvicorn takes the signal over
    with ExitStack() as stack:
        listener = stack.enter_context(_bind(host, port, has_keys=settings.has_keys))
        counts = stack.enter_context(TemporaryDirectory(prefix="stumpwise-metrics-"))
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts
        children: list[Child] = []
        stack.callback(_end, children, settings.drain_seconds + 2)
        trainers = [Child("training")] if train else []
        children += trainers
        others = [Child("api", descriptors=[listener.fileno()]) for _ in range(workers - 1)]
        children += others

        # These imports are slow, so the children do theirs meanwhile. prometheus_client also
        # reads its folder as it is imported.
        from stumpwise.app.server.api import run_api
        from stumpwise.app.server.database import prepare_database
        from stumpwise.app.server.kernels import load_prediction_kernels

        prepare_database(settings)
        _begin(trainers)
        load_prediction_kernels()
        _wait_for(trainers)
        _begin(others)
        _wait_for(others)
        run_api(
            settings,
            listener,
            on_ready=lambda: logger.info("Stumpwise is ready at %s", _url(listener)),
            on_stop=lambda: _stop(children),
        )
    logger.info("Stumpwise has stopped.")


def _bind(host: str, port: int, *, has_keys: bool) -> socket.socket:
    """The socket starts to listen only when all is compiled, so that no request waits for that."""
    try:
        found = socket.getaddrinfo(host or None, port, 0, socket.SOCK_STREAM, 0, socket.AI_PASSIVE)
        family, kind, protocol, _, address = min(found)  # IPv4, where the name has both
        if not (has_keys or ip_address(address[0]).is_loopback):
            raise OptionError(
                f"Other machines could reach {host}, so Stumpwise needs a key to listen there. "
                "Make one with: export STUMPWISE_API_KEY=$(stumpwise key)"
            )
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise OptionError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another address with --host and --port."
        ) from None
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _begin(children: list[Child]) -> None:
    for child in children:
        child.begin()


def _wait_for(children: list[Child]) -> None:
    if not all(child.wait_until_ready() for child in children):
        raise UnavailableError("A child process could not start. The lines above say why.")


def _stop(children: list[Child]) -> None:
    for child in children:
        child.stop()


def _end(children: list[Child], seconds: float) -> None:
    _stop(children)
    for child in children:
        child.join(seconds)
