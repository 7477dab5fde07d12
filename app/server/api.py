"""An API process: uvicorn on a socket that `serve` has bound."""

import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from signal import SIGINT, SIGTERM, signal
from types import FrameType

import uvicorn

from stumpwise.app.api.counters import Counters
from stumpwise.app.api.factory import create_app
from stumpwise.app.api.services import open_services
from stumpwise.app.server.collector import collect_as_in_service
from stumpwise.app.server.kernels import warn_of_compiling
from stumpwise.app.server.protocol import Protocol
from stumpwise.app.settings import Settings

# The event loop gives up the GIL at each system call. While a thread reads an upload, it would
# wait Python's default of 5 ms to get it back, several times in each request.
_SWITCH_SECONDS = 0.0002
# Longer than the idle time of common load balancers, so that it is they who close.
_KEEP_ALIVE_SECONDS = 75

Hook = Callable[[], object]


def run_api(
    settings: Settings,
    listener: socket.socket,
    counters: Counters,
    *,
    on_ready: Hook,
    on_stop: Hook = lambda: None,
) -> None:
    """Serve until SIGTERM or SIGINT, then finish the requests under way and return."""
    with open_services(settings, counters) as services:
        config = uvicorn.Config(
            create_app(services),
            loop="uvloop",
            http=Protocol,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=settings.drain_seconds,
        )
        warn_of_compiling()
        sys.setswitchinterval(_SWITCH_SECONDS)
        collect_as_in_service()
        _Server(config, on_ready, (services.stopping.set, on_stop)).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Hook, on_stop: tuple[Hook, ...]) -> None:
        super().__init__(config)
        self._on_ready, self._on_stop = on_ready, on_stop

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for hook in self._on_stop:
            hook()
        await super().shutdown(sockets)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again afterwards, and so skip our own clean-up."""
        for number in (SIGINT, SIGTERM):
            signal(number, self._on_signal)
        yield

    def _on_signal(self, number: int, _frame: FrameType | None) -> None:
        self.force_exit = self.should_exit and number == SIGINT
        self.should_exit = True
