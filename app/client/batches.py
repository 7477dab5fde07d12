"""Predicting any number of rows, in requests of a size that a server takes."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from stumpwise.app.client import bodies
from stumpwise.app.client.bodies import Options, Request
from stumpwise.app.client.connection import Connection
from stumpwise.app.client.errors import ResponseError
from stumpwise.app.payloads.predictions import Predictions
from stumpwise.app.rows import is_frame
from stumpwise.core.errors import DataError, OptionError

_BATCH_CELLS = 500_000
_TOO_LARGE = 413
_ROW_NUMBER = re.compile(r"^Row (\d+)")


def predict_in_batches(
    connection: Connection, rows: Any, options: Options, batch_size: int | None
) -> Predictions:
    if batch_size is not None and batch_size < 1:
        raise OptionError("batch_size must be 1 or more.")
    n_rows, width, request_for = _slicer(rows, options)
    size = batch_size or max(1, _BATCH_CELLS // width)
    parts: list[Predictions] = []
    start = 0
    while start < n_rows:
        stop = min(start + size, n_rows)
        try:
            request = request_for(slice(start, stop), options)
            part = connection.ask(Predictions, "POST", "/predict", **request)
        except ResponseError as error:
            if error.status == _TOO_LARGE and stop - start > 1:
                size = (stop - start) // 2
                continue
            detail = _renumbered(error.detail, start)
            raise ResponseError(detail, error.status, error.request_id) from None
        except DataError as error:
            raise DataError(_renumbered(str(error), start)) from None
        parts.append(_first_rows(part, stop - start))
        # A version published or promoted meanwhile must not answer for the later rows.
        options, start = {**options, "model": f"{part.model}:{part.version}"}, stop
    return _joined(parts)


def _slicer(rows: Any, options: Options) -> tuple[int, int, Callable[[slice, Options], Request]]:
    """The number of rows and of columns, and what makes the request for some of the rows."""
    if is_frame(rows) or isinstance(rows, Mapping):
        table = bodies.read_values(rows, options)
        return len(table), len(table.names), lambda at, sent: bodies.table_request(table, sent, at)
    if not len(rows):
        raise DataError("There are no rows. Send at least one.")
    blank: dict[str, None] = {}

    def request_for(at: slice, sent: Options) -> Request:
        batch = rows[at]
        if len(batch) < len(rows) and isinstance(rows[0], Mapping):
            # A feature that no record of a request names is refused. A last, blank record
            # names them all, so that where the batches are cut cannot matter.
            if not blank:
                blank.update({key: None for row in rows if isinstance(row, Mapping) for key in row})
            batch = [*batch, blank]
        return bodies.rows_request(batch, sent)

    width = len(rows[0]) if hasattr(rows[0], "__len__") else 1
    return len(rows), max(width, 1), request_for


def _renumbered(message: str, start: int) -> str:
    """The server counts from the first row of the batch."""
    return _ROW_NUMBER.sub(lambda match: f"Row {start + int(match[1])}", message)


def _row_lists(part: Predictions) -> list[list[Any]]:
    lists = [part.predictions, part.probabilities, part.explanations, *(part.ids or {}).values()]
    return [values for values in lists if values is not None]


def _first_rows(part: Predictions, n_rows: int) -> Predictions:
    for values in _row_lists(part):
        del values[n_rows:]
    return part


def _joined(parts: list[Predictions]) -> Predictions:
    whole = parts[0]
    for part in parts[1:]:
        for values, more in zip(_row_lists(whole), _row_lists(part), strict=True):
            values.extend(more)
        whole.warnings += [warning for warning in part.warnings if warning not in whole.warnings]
    return whole
