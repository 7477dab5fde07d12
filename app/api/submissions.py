"""The one reader of requests that bring options and data, in whatever form they come."""

import errno
import math
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO
from urllib.parse import parse_qsl

from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from stumpwise.app.api.bodies import CHUNK_BYTES, Body
from stumpwise.app.api.documents import read_document
from stumpwise.app.api.messages import JSON, Incoming
from stumpwise.app.api.options import field_schemas, read_options
from stumpwise.app.api.services import Injected
from stumpwise.app.errors import StorageFullError
from stumpwise.app.payloads.reading import ReadingOptions
from stumpwise.app.settings import Settings
from stumpwise.app.tables.matching import Matcher
from stumpwise.app.tables.options import Limits, ReadOptions
from stumpwise.app.tables.reading.files import read_table
from stumpwise.app.tables.reading.rows import table_from_arrays, table_from_rows
from stumpwise.app.tables.schema import Schema
from stumpwise.app.tables.table import Table
from stumpwise.core.errors import DataError

DATA_KEYS = ("rows", "X", "y", "sample_weight")
NO_DATA = "The request has no rows. Send them as `rows` in JSON, or send a file."
JSON_ADVICE = "Send the table as a file, or raise STUMPWISE_MAX_JSON_BYTES."

_FILE_ADVICE = "Send less, or raise STUMPWISE_MAX_BYTES."
_URL_ENCODED = b"application/x-www-form-urlencoded"
_JSON_LINES = (b"application/x-ndjson", b"application/jsonl", b"application/jsonlines")
_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
_FORM = re.compile(rb"\w+=[^&\r\n]*+(&\w+=[^&\r\n]*+)*+")
_ONE_LINE_OF_CELLS = re.compile(rb"[^\[{\x00-\x08\r\n][^\x00-\x08\r\n]*+")

Texts = list[tuple[str, str]]


@dataclass(slots=True)
class Submission[Options: BaseModel]:
    """A request's options, with a file or with the lists of its JSON body."""

    options: Options
    file: BinaryIO | None = None
    filename: str | None = None
    rows: list[Any] | None = None
    X: list[Any] | None = None
    y: list[Any] | None = None
    sample_weight: list[Any] | None = None
    n_bytes: int = 0  # of the JSON body or the file

    @property
    def has_data(self) -> bool:
        return self.file is not None or self.rows is not None or self.X is not None

    @property
    def reading(self) -> ReadOptions:
        """Those of the options that say how to read a table."""
        given = {name: getattr(self.options, name, None) for name in ReadingOptions.model_fields}
        given["verbatim"] = getattr(self.options, "id_columns", None)
        return ReadOptions(**{name: value for name, value in given.items() if value is not None})

    def table(self, limits: Limits, schema: Schema | None = None) -> Table:
        """The data, in whichever form it came. This blocks.

        With a model's `schema`, lists that have no names take those of its inputs and target.
        """
        reading = self.reading
        if self.file is not None:
            return read_table(self.file, reading, limits, schema=schema)
        if self.X is not None and self.y is not None:
            table = table_from_arrays(self.X, self.y, self.sample_weight, limits)
            named = table if schema is None else _named_as(schema, table, len(self.X[0]))
            return named.with_options(reading)
        rows = self.X if self.rows is None else self.rows
        if rows is None:
            raise DataError(NO_DATA)
        table = table_from_rows(rows, reading, limits)
        if schema is None or reading.columns is not None or isinstance(rows[0], dict):
            return table
        return _named_as(schema, table, len(table.names))

    def close(self) -> None:
        if self.file is not None:
            self.file.close()


def _named_as(schema: Schema, table: Table, width: int) -> Table:
    """`table` has `width` columns in the order of the inputs, then perhaps y and its weights."""
    if width != len(schema.inputs):
        raise Matcher(schema).wrong_width(0, width)
    names = (*schema.inputs, schema.target, schema.weight or "sample_weight")
    return replace(table, names=names[: len(table.names)])


def submitted[Options: BaseModel](
    kind: type[Options],
) -> Callable[..., AsyncIterator[Submission[Options]]]:
    """A dependency that gives a route its `Submission`, and closes the file afterwards."""

    async def dependency(
        request: Request, services: Injected
    ) -> AsyncIterator[Submission[Options]]:
        submission = await read_submission(Incoming.of(request), kind, services.settings)
        try:
            yield submission
        finally:
            submission.close()

    return dependency


def json_body[Options: BaseModel](kind: type[Options]) -> Callable[..., Awaitable[Options]]:
    """A dependency for a small body of options alone, under any Content-Type."""

    async def dependency(request: Request, services: Injected) -> Options:
        incoming = Incoming.of(request)
        text = await Body(incoming, CHUNK_BYTES, "This route takes options only.").read(math.inf)
        if _FORM.fullmatch(text):
            return read_options(kind, {}, _query(incoming) + _pairs(text))
        values = await read_document(text, services.settings.max_json_depth) if text else {}
        return read_options(kind, values, _query(incoming))

    return dependency


async def read_submission[Options: BaseModel](
    incoming: Incoming, kind: type[Options], settings: Settings
) -> Submission[Options]:
    """The caller closes the result."""
    body = Body(incoming, settings.max_bytes, _FILE_ADVICE)
    texts, media_type = _query(incoming), incoming.media_type
    try:
        if media_type == b"multipart/form-data":
            return await _from_form(incoming, body, kind, texts)
        head = await body.read()
        if _is_document(head, media_type):
            body.limit_to(settings.max_json_bytes, JSON_ADVICE)
            text = head + await body.read(math.inf) if body.has_more else head
            values = await read_document(text, settings.max_json_depth)
            if not (texts and _is_table(values, kind)):
                return _from_document(values, kind, texts, len(text))
            head = text
        if not head or (not body.has_more and _FORM.fullmatch(head)):
            return Submission(read_options(kind, {}, texts + _pairs(head), other_names=DATA_KEYS))
        if media_type == _URL_ENCODED and _ONE_LINE_OF_CELLS.fullmatch(head):
            raise DataError(
                "The body is one line, and not a JSON object. "
                "curl's -d removes a file's line ends: use --data-binary @FILE."
            )
        return await _from_file(head, body, read_options(kind, {}, texts, other_names=DATA_KEYS))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise StorageFullError("The temporary folder has no room for this upload.") from error


def _query(incoming: Incoming) -> Texts:
    return _pairs(query) if (query := incoming.scope["query_string"]) else []


def _pairs(encoded: bytes) -> Texts:
    return parse_qsl(encoded.decode(errors="replace"), keep_blank_values=True)


def _is_document(head: bytes, media_type: bytes) -> bool:
    """Whether the body is one JSON object, with options and rows, rather than a file."""
    if not _OBJECT.match(head):
        # Whatever else claims to be JSON is best refused as such; an array is a file of rows.
        return media_type == JSON and head.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] not in b"[\x1f\xff"
    line_end = head.find(b"\n")
    if line_end > 0 and _OBJECT.match(head, line_end) and head[:line_end].rstrip().endswith(b"}"):
        return False
    return media_type not in _JSON_LINES


def _is_table(values: dict[str, Any], kind: type[BaseModel]) -> bool:
    """Whether a JSON object is a file after all: a record, cells by column, or pandas' forms."""
    if "data" in values and values.keys() <= {"data", "columns", "index", "schema"}:
        return True
    holds_rows = any(
        type(value) is list and value and isinstance(value[0], list | dict)
        for value in values.values()
    )
    return (
        bool(values) and not holds_rows and values.keys().isdisjoint(("rows", *field_schemas(kind)))
    )


def _from_document[Options: BaseModel](
    values: dict[str, Any], kind: type[Options], texts: Texts, n_bytes: int
) -> Submission[Options]:
    lists = {name: values.pop(name) for name in DATA_KEYS if name in values}
    options = read_options(kind, values, texts, other_names=DATA_KEYS)
    for name, value in lists.items():
        if value is not None and type(value) is not list:
            raise DataError(f"{name} must be a list, with one item for each row.")
    submission = Submission(options, n_bytes=n_bytes, **lists)
    if submission.rows is not None and submission.X is not None:
        raise DataError("The body has both rows and X. Send one of them.")
    if submission.X is None and not (submission.y is None and submission.sample_weight is None):
        raise DataError("y and sample_weight go with X. With rows, name their columns instead.")
    return submission


async def _from_file[Options: BaseModel](
    head: bytes, body: Body, options: Options
) -> Submission[Options]:
    spool = UploadFile(SpooledTemporaryFile(CHUNK_BYTES))  # type: ignore[arg-type]  # noqa: SIM115
    try:
        await spool.write(head)
        async for chunk in body.chunks():
            await spool.write(chunk)
        n_bytes = spool.file.tell()
        await spool.seek(0)
    except BaseException:
        await run_in_threadpool(spool.file.close)
        raise
    return Submission(options, file=spool.file, n_bytes=n_bytes)


class _FormParser(MultiPartParser):
    """Starlette's parser takes a form that stops halfway for a whole one."""

    has_ended = False

    def on_end(self) -> None:
        self.has_ended = True


async def _from_form[Options: BaseModel](
    incoming: Incoming, body: Body, kind: type[Options], texts: Texts
) -> Submission[Options]:
    parser = _FormParser(Headers(scope=incoming.scope), body.chunks(), max_files=1)
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise DataError(f"The form cannot be read. {error.message}") from None
    try:
        if not parser.has_ended:
            raise DataError("The form is cut short: its last boundary is missing. Send it again.")
        upload = None
        for name, value in form.multi_items():
            if name == "file" and not isinstance(value, str):
                upload = value
            elif name == "file" and value:
                raise DataError("The part 'file' is text, not a file. With curl: -F file=@FILE.")
            elif not isinstance(value, str):
                raise DataError("The file must be in a part named 'file': -F file=@FILE.")
            elif name != "file":
                texts.append((name, value))
        options = read_options(kind, {}, texts, other_names=DATA_KEYS)
    except BaseException:
        await form.close()
        raise
    if upload is None:
        return Submission(options)
    return Submission(options, upload.file, upload.filename, n_bytes=upload.size or 0)
