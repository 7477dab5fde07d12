"""`stumpwise serve`: the first API process, which also supervises the others and the trainer."""

import logging
import os
import signal
import socket
from collections.abc import Sequence
from contextlib import ExitStack

from stumpwise.app.api.counters import Counters, counter_file
from stumpwise.app.errors import UnavailableError
from stumpwise.app.server.sockets import bind, url_of
from stumpwise.app.server.supervisor import Child
from stumpwise.app.settings import Settings

logger = logging.getLogger(__name__)


def serve(settings: Settings, *, host: str, port: int, workers: int, train: bool) -> None:
    # Until uvicorn takes the signals over there is nothing to finish, and the children follow by
    # themselves. An exception would not do: numba's compiler can swallow it.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))
    with ExitStack() as stack:
        own, *theirs = bind(host, port, workers, has_keys=settings.has_keys)
        for listener in (own, *theirs):
            stack.enter_context(listener)
        counts = stack.enter_context(counter_file(workers))
        children: list[Child] = []
        stack.callback(_end, children, settings.drain_seconds + 2)
        trainers = [Child("training")] if train else []
        children += trainers
        others = [
            Child("api", number, descriptors=[listener.fileno(), counts.fileno()])
            for number, listener in enumerate(theirs, 1)
        ]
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
            own,
            Counters(counts.fileno(), 0),
            on_ready=lambda: logger.info("Stumpwise is ready at %s", url_of(own)),
            on_stop=lambda: _stop(children, theirs),
        )
    logger.info("Stumpwise has stopped.")


def _begin(children: list[Child]) -> None:
    for child in children:
        child.begin()


def _wait_for(children: list[Child]) -> None:
    if not all(child.wait_until_ready() for child in children):
        raise UnavailableError("A child process could not start. The lines above say why.")


def _stop(children: list[Child], listeners: Sequence[socket.socket] = ()) -> None:
    for child in children:
        child.stop()
    for listener in listeners:  # Left open here, it would take connections that none answers.
        listener.close()


def _end(children: list[Child], seconds: float) -> None:
    _stop(children)
    for child in children:
        child.join(seconds)
