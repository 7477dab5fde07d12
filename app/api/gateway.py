"""The front of the service: request ids, the guard, errors, metrics and the log, in one layer.

FastAPI's own stack costs several times what a one-row prediction does, so the routes listed as
shortcuts are called from here. All others go on to FastAPI.
"""

import logging
import re
import secrets
from collections.abc import Awaitable, Callable, Mapping
from itertools import count
from time import perf_counter

from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stumpwise.app.api.access import guard_for, is_open
from stumpwise.app.api.messages import SEND_WHOLE, Incoming, Reply
from stumpwise.app.api.problems import problem_reply
from stumpwise.app.api.services import Services

logger = logging.getLogger("stumpwise.requests")

Shortcut = Callable[[Incoming, Services], Awaitable[Reply]]

_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
# For whatever a browser might display. A route may set its own value for any of them.
_BROWSER_HEADERS = dict(
    [
        _NO_SNIFFING,
        (b"referrer-policy", b"same-origin"),
        (b"cache-control", b"no-cache"),
        (
            b"content-security-policy",
            b"default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
            b"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
        ),
    ]
)
_UNMATCHED = "unmatched"


class Gateway:
    def __init__(self, app: ASGIApp, services: Services, shortcuts: Mapping[str, Shortcut]) -> None:
        self._app = app
        self._services = services
        self._check = guard_for(services.settings).check
        self._fixed = {path: handler for path, handler in shortcuts.items() if "{" not in path}
        self._patterns = [
            (compile_path(path)[0], path, handler)
            for path, handler in shortcuts.items()
            if path not in self._fixed
        ]
        self._id_format = secrets.token_hex(6).encode() + b"-%x"
        self._numbers = count(1)
        self._logs_all = logger.isEnabledFor(logging.DEBUG)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = perf_counter()
        send_whole = scope.pop(SEND_WHOLE, None)  # It refers to the scope, which would be a cycle.
        incoming = Incoming(scope, receive, dict(scope["headers"]))
        request_id = incoming.headers.get(b"x-request-id")
        if request_id is None or not _REQUEST_ID.fullmatch(request_id):
            request_id = self._id_format % next(self._numbers)
        route, shortcut = self._shortcut(scope)
        passed = None
        try:
            self._check(incoming)
            if shortcut is None:
                passed = _PassedOn(send, request_id)
                await self._app(scope, receive, passed.send)
                reply = None
            else:
                reply = await shortcut(incoming, self._services)
        except Exception as error:
            reply = problem_reply(error, path=scope["path"], request_id=request_id.decode())

        status = reply.status if reply else 0
        if passed is not None:
            route = getattr(scope.get("route"), "path", _UNMATCHED)
            if passed.status:  # Its answer has begun, so an error can only cut it short.
                status, reply = passed.status, None
        seconds = perf_counter() - started
        self._services.monitor.count_request(scope["method"], route, status, seconds)
        if shortcut is None or status != 200 or self._logs_all:
            _log(scope, status, seconds, request_id)
        if reply is not None:
            headers = [
                (b"content-type", reply.media_type),
                (b"content-length", b"%d" % len(reply.body)),
                (b"x-request-id", request_id),
                _NO_SNIFFING,
            ]
            if reply.headers:
                headers += reply.headers
            if status == 200 and send_whole and send_whole(headers, reply.body):
                return
            await send({"type": "http.response.start", "status": status, "headers": headers})
            await send({"type": "http.response.body", "body": reply.body})

    def _shortcut(self, scope: Scope) -> tuple[str, Shortcut | None]:
        if scope["method"] == "POST":
            path = scope["path"]
            if path in self._fixed:
                return path, self._fixed[path]
            for pattern, route, handler in self._patterns:
                if match := pattern.fullmatch(path):
                    scope["path_params"] = match.groupdict()
                    return route, handler
        return _UNMATCHED, None


class _PassedOn:
    """Adds our headers to FastAPI's answer, and notes its status."""

    def __init__(self, send: Send, request_id: bytes) -> None:
        self._send = send
        self._request_id = request_id
        self.status = 0

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            own = list(message.get("headers", ()))
            taken = dict(own)
            added = [header for header in _BROWSER_HEADERS.items() if header[0] not in taken]
            message["headers"] = [*own, *added, (b"x-request-id", self._request_id)]
        await self._send(message)


def _log(scope: Scope, status: int, seconds: float, request_id: bytes) -> None:
    """Never the query, the headers or a problem's detail: they can hold keys and users' data."""
    path = scope["path"]
    routine = status < 400 and (is_open(path) or path == "/metrics")
    logger.log(
        logging.DEBUG if routine else logging.WARNING if status >= 500 else logging.INFO,
        "request",
        extra={
            "method": scope["method"],
            "path": path[:200],
            "status": status,
            "ms": round(seconds * 1000, 2),
            "request_id": request_id.decode(),
        },
    )
