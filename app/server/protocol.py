"""uvicorn's HTTP protocol, with a limit on headers and a way to send an answer in one write.

ASGI sends the head and the body apart, and the second system call costs as much as a one-row
prediction. This reaches into uvicorn, whose minor version is therefore pinned.
"""

from functools import partial
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from stumpwise.app.api.messages import SEND_WHOLE, Headers

_SMALL_BYTES = 1 << 16
_MAX_HEAD_BYTES = 1 << 20


class Protocol(HttpToolsProtocol):
    _head_bytes = 0

    def data_received(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        # The scope gets its path when the headers end. Until then they pile up in memory.
        in_head = self.scope is not None and "path" not in self.scope
        self._head_bytes = self._head_bytes + len(data) if in_head else 0
        if self._head_bytes > _MAX_HEAD_BYTES:
            self.send_400_response("The URL and headers are over the limit of 1 MiB.")

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        cast(dict[str, Any], cycle.scope)[SEND_WHOLE] = partial(_send_whole, cycle)
        super()._start_asgi_task(cycle, app)


def _send_whole(cycle: RequestResponseCycle, headers: Headers, body: bytes) -> bool:
    """Send a 200 with trusted headers, or return False and leave the special cases to uvicorn."""
    if cycle.disconnected or cycle.flow.write_paused or not cycle.keep_alive:
        return False
    if len(body) > _SMALL_BYTES or cycle.transport.is_closing():
        return False
    head = b"\r\n".join(map(b": ".join, cycle.default_headers + headers))
    cycle.response_started = cycle.response_complete = True
    cycle.transport.write(b"HTTP/1.1 200 OK\r\n%b\r\n\r\n%b" % (head, body))
    cycle.on_response()
    return True
