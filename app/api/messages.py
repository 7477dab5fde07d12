"""A request and its answer, with as little around them as ASGI allows."""

from dataclasses import dataclass
from typing import Self

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope

Headers = list[tuple[bytes, bytes]]
JSON = b"application/json"
# Where the server may put `send(headers, body) -> bool`, a quicker way to answer 200.
SEND_WHOLE = "stumpwise.send_whole"


@dataclass(slots=True)
class Incoming:
    scope: Scope
    receive: Receive
    headers: dict[bytes, bytes]

    @classmethod
    def of(cls, request: Request) -> Self:
        return cls(request.scope, request.receive, dict(request.scope["headers"]))

    @property
    def media_type(self) -> bytes:
        return self.headers.get(b"content-type", b"").partition(b";")[0].strip().lower()


@dataclass(slots=True)
class Reply:
    body: bytes
    media_type: bytes = JSON
    status: int = 200
    headers: Headers | None = None
    n_rows: int = 0  # how many it predicts

    def as_response(self) -> Response:
        response = Response(self.body, self.status, media_type=self.media_type.decode())
        response.raw_headers += self.headers or []
        return response
