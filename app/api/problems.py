"""The one place where errors become HTTP statuses and RFC 9457 problems."""

import logging
from http import HTTPStatus
from typing import Any

import orjson
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from stumpwise.app.api.messages import Reply
from stumpwise.app.api.options import describe_errors
from stumpwise.app.errors import (
    BusyError,
    ConflictError,
    DamagedModelError,
    NotFoundError,
    StorageFullError,
    TooLargeError,
    UnavailableError,
)
from stumpwise.app.payloads.problems import Problem
from stumpwise.core.errors import StumpwiseError

logger = logging.getLogger(__name__)

PROBLEM_JSON = "application/problem+json"
MAX_DETAIL_BYTES = 2000

_STATUSES: dict[type[Exception], int] = {
    ClientDisconnect: 400,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    DamagedModelError: 422,
    BusyError: 429,
    UnavailableError: 503,
    StorageFullError: 507,
    StumpwiseError: 422,
}
_RETRY_SECONDS = {429: "5", 503: "1"}
_MEANINGS = {
    401: "The key is missing or wrong.",
    403: "The key does not allow this, or the request came from another site.",
    404: "No such model, version, alias, round, job or dataset.",
    409: "The present state forbids this.",
    413: "The input is past a limit.",
    422: "The options or the data cannot be used; `detail` says why.",
    429: "The queue is full. Try again after `Retry-After` seconds.",
    503: "The database cannot be reached. Try again after `Retry-After` seconds.",
    507: "The disk is full, and nothing was written.",
}


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` with which a route declares its errors in the OpenAPI document."""
    content = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def problem_reply(error: Exception, *, path: str, request_id: str) -> Reply:
    status, detail = _explain(error, request_id)
    detail = _shortened(detail)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if status in _RETRY_SECONDS:
        headers.setdefault("retry-after", _RETRY_SECONDS[status])
    encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    if path.startswith("/v2"):
        # The Open Inference Protocol has an error body of its own.
        return Reply(orjson.dumps({"error": detail}), status=status, headers=encoded)
    title = HTTPStatus(status).phrase
    problem = Problem(title=title, status=status, detail=detail, request_id=request_id)
    return Reply(problem.model_dump_json().encode(), PROBLEM_JSON.encode(), status, encoded)


def _explain(error: Exception, request_id: str) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        if error.status_code in (404, 405):
            return error.status_code, "No route has this method and path. /docs lists them all."
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        # The first part of each location only says "query" or "path".
        return 422, describe_errors([{**each, "loc": each["loc"][1:]} for each in error.errors()])
    for kind in type(error).__mro__:
        if kind in _STATUSES:
            return _STATUSES[kind], str(error) or "The client went away."
    logger.error("A request failed", exc_info=error, extra={"request_id": request_id})
    return 500, f"Stumpwise failed. Its log has the cause, under the request id {request_id}."


def _shortened(text: str) -> str:
    encoded = text.encode(errors="replace")
    ending = "…" if len(encoded) > MAX_DETAIL_BYTES else ""
    return encoded[:MAX_DETAIL_BYTES].decode(errors="ignore") + ending
