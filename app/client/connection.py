"""Requests to one server, sent again only where that cannot do anything twice."""

import random
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError

from stumpwise.app.client.errors import ResponseError, UnreachableError
from stumpwise.app.payloads.problems import Problem
from stumpwise.core.errors import OptionError

# After these, the server has certainly not acted.
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_QUEUE_FULL = 429
# After these it may have, so only a request that changes nothing is sent again.
PASSING_STATUSES = (502, 503, 504)

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 30.0
_CONNECT_SECONDS = 5.0
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
_KEY_ADVICE = "The client and the command line read it from STUMPWISE_API_KEY."


class Connection:
    def __init__(self, url: str, key: str | None, *, timeout: float | None, retries: int) -> None:
        address = _address(url)
        if key and not (key.strip().isascii() and key.strip().isprintable()):
            raise OptionError("The key may hold only printable ASCII characters.")
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._retries = retries
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key.strip()}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
            # A proxy from the environment cannot reach this machine's own ports.
            trust_env=address.host not in _LOCAL_HOSTS,
        )

    def close(self) -> None:
        self._http.close()

    def ask[Payload: BaseModel](
        self, kind: type[Payload], method: str, path: str, **request: Any
    ) -> Payload:
        with self.stream(method, path, **request) as response:
            body = response.read()
        try:
            return kind.model_validate_json(body)
        except ValidationError as error:
            raise self._not_stumpwise(response) from error

    @contextmanager
    def stream(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        """A successful response whose body is still to be read."""
        repeatable = method in ("GET", "PUT") or path == "/predict"
        try:
            with closing(self._send(repeatable, method, path, request)) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except httpx.RequestError as error:
            raise UnreachableError(self._explain(error, repeatable)) from error

    def _send(
        self, repeatable: bool, method: str, path: str, request: dict[str, Any]
    ) -> httpx.Response:
        for attempt in count():
            last = attempt >= self._retries
            pause = _FIRST_PAUSE_SECONDS * 2**attempt * random.uniform(0.5, 1.5)
            try:
                built = self._http.build_request(method, path, **request)
                response = self._http.send(built, stream=True)
            except httpx.TransportError as error:
                # A server that is merely slow would only be given the same work again.
                broken = repeatable and not isinstance(error, httpx.TimeoutException)
                if last or not (broken or isinstance(error, _NEVER_SENT)):
                    raise
            else:
                status = response.status_code
                if last or not (
                    status == _QUEUE_FULL or (repeatable and status in PASSING_STATUSES)
                ):
                    break
                response.close()
                asked = response.headers.get("Retry-After", "")
                pause += float(asked) if asked.isdecimal() else 0
            time.sleep(min(pause, _LONGEST_PAUSE_SECONDS))
        return response

    def _refusal(self, response: httpx.Response) -> ResponseError:
        try:
            problem = Problem.model_validate_json(response.read())
        except ValidationError:
            return self._not_stumpwise(response)
        detail = f"{problem.detail} {_KEY_ADVICE}" if problem.status == 401 else problem.detail
        return ResponseError(detail, response.status_code, problem.request_id)

    def _not_stumpwise(self, response: httpx.Response) -> ResponseError:
        return ResponseError(
            f"{self.url} answered {response.status_code} {response.reason_phrase}, but not as "
            "Stumpwise does. Check the URL, and any proxy in between.",
            response.status_code,
        )

    def _explain(self, error: httpx.RequestError, repeatable: bool) -> str:
        cause = str(error) or type(error).__name__
        if isinstance(error, _NEVER_SENT):
            return (
                f"No server answers at {self.url} ({cause}). Start one with `stumpwise serve`, "
                "or set STUMPWISE_URL to where it runs."
            )
        advice = "Try again." if repeatable else "It may have acted: check before trying again."
        return f"The server at {self.url} did not finish its answer ({cause}). {advice}"


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise OptionError("The server's URL must look like http://localhost:8000.")
    return address
