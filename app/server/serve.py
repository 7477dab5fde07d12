"""`stumpwise serve`: the first API process, which also supervises the others and the trainer."""

import logging
import os
import signal
import socket
from contextlib import ExitStack
from ipaddress import ip_address

from stumpwise.app.api.counters import Counters, counter_file
from stumpwise.app.errors import UnavailableError
from stumpwise.app.server.supervisor import Child
from stumpwise.app.settings import Settings
from stumpwise.core.errors import OptionError

logger = logging.getLogger(__name__)


def serve(settings: Settings, *, host: str, port: int, workers: int, train: bool) -> None:
    # Until uvicorn takes the signals over there is nothing to finish, and the children follow by
    # themselves. An exception would not do: numba's compiler can swallow it.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))
    with ExitStack() as stack:
        listener = stack.enter_context(_bind(host, port, has_keys=settings.has_keys))
        counts = stack.enter_context(counter_file(workers))
        children: list[Child] = []
        stack.callback(_end, children, settings.drain_seconds + 2)
        trainers = [Child("training")] if train else []
        children += trainers
        shared = [listener.fileno(), counts.fileno()]
        others = [Child("api", number, descriptors=shared) for number in range(1, workers)]
        children += others

        # These imports are slow, so the children do theirs meanwhile.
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
            Counters(counts.fileno(), 0),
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
