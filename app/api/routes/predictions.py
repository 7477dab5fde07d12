"""Predictions, and metrics on new labelled rows."""

import json
from functools import lru_cache, partial
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from stumpwise.app.api.documents import INLINE_BYTES
from stumpwise.app.api.messages import Incoming, Reply
from stumpwise.app.api.openapi import (
    EXAMPLE_LABELLED_ROW,
    EXAMPLE_MODEL,
    EXAMPLE_ROW,
    FILE,
    request_body,
)
from stumpwise.app.api.scheduling import JSON_NUMBER, check_size, in_thread, is_light
from stumpwise.app.api.services import Injected, Services
from stumpwise.app.api.submissions import Submission, read_submission, submitted
from stumpwise.app.datasets.store import load_table
from stumpwise.app.payloads.metrics import Evaluation
from stumpwise.app.payloads.predictions import EvaluateOptions, Predictions, PredictOptions
from stumpwise.app.prediction import gathering
from stumpwise.app.prediction import predict as predicting
from stumpwise.app.prediction.answers import as_file, as_json
from stumpwise.app.prediction.evaluation import evaluate
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.app.tables.scored import MEDIA_TYPES
from stumpwise.core.errors import OptionError

router = APIRouter(tags=["predictions"])

_FILE_TYPES = ("text/csv", "application/x-ndjson", "application/vnd.apache.parquet")
_MAX_HEADER_BYTES = 3000


@router.post(
    "/predict",
    response_model=Predictions,
    responses={200: {"content": {media_type: {"schema": FILE} for media_type in _FILE_TYPES}}},
    openapi_extra=request_body(
        PredictOptions, example={"model": EXAMPLE_MODEL, "rows": [EXAMPLE_ROW]}, arrays=False
    ),
)
async def predict(request: Request, services: Injected) -> Response:
    """Predict rows sent as JSON or as a file. `Accept` asks for CSV, JSON Lines or Parquet."""
    return (await answer_predict(Incoming.of(request), services)).as_response()


@router.post(
    "/models/{ref}/evaluate",
    openapi_extra=request_body(EvaluateOptions, example={"rows": [EXAMPLE_LABELLED_ROW]}),
)
def evaluate_model(
    ref: str,
    submission: Annotated[Submission[EvaluateOptions], Depends(submitted(EvaluateOptions))],
    services: Injected,
) -> Evaluation:
    """Measure the model on labelled rows. The result is kept with its metrics."""
    loaded, options = services.models.get(ref), submission.options
    if options.dataset is None:
        table = submission.table(services.settings.limits, loaded.schema)
    elif submission.has_data:
        raise OptionError("Send rows or name a dataset, not both.")
    else:
        table = load_table(services.database, options.dataset).with_options(submission.reading)
    check_size(services, loaded, len(table))
    return evaluate(
        database=services.database,
        loaded=loaded,
        table=table,
        target=options.target,
        weight=options.weight or (table.names[-1] if submission.sample_weight else None),
        source=options.dataset or submission.filename,
    )


async def answer_predict(incoming: Incoming, services: Services) -> Reply:
    """What `POST /predict` does. The gateway calls this directly."""
    submission = await read_submission(incoming, PredictOptions, services.settings)
    try:
        options = submission.options
        loaded = services.models.peek(options.model) or await services.models.fetch(options.model)
        media_type = _file_type(incoming.headers.get(b"accept"))
        rows = _plain_rows(submission)
        plain = media_type is None and not options.explain and submission.n_bytes <= INLINE_BYTES
        if plain and rows and is_light(loaded, len(rows), JSON_NUMBER):
            if len(rows) <= gathering.MAX_ROWS and options.rounds is None:
                reply = await _answer_with_others(rows, options.columns, loaded, services)
            else:
                reply = _answer(submission, rows, loaded, None, services, 1)
        else:
            work = partial(_answer, submission, rows, loaded, media_type, services)
            reply = await in_thread(services, work)
    finally:
        submission.close()
    services.monitor.count_rows(loaded.name, reply.n_rows)
    return reply


async def _answer_with_others(
    rows: list[object], columns: list[str] | None, loaded: LoadedModel, services: Services
) -> Reply:
    check_size(services, loaded, len(rows))
    X, warnings = loaded.encoder.rows(rows, columns)
    outputs = await services.gatherer.outputs(loaded.predictor, X)
    prediction = predicting.prediction_of(loaded.schema, outputs, warnings)
    return Reply(as_json(prediction, name=loaded.name, version=loaded.version), n_rows=len(X))


def _answer(
    submission: Submission[PredictOptions],
    rows: list[object] | None,
    loaded: LoadedModel,
    media_type: str | None,
    services: Services,
    n_threads: int,
) -> Reply:
    options, table = submission.options, None
    if rows is None:
        table = submission.table(services.settings.limits, loaded.schema)
        check_size(services, loaded, len(table))
        encoded = loaded.encoder.table(table)
    else:
        check_size(services, loaded, len(rows))
        encoded = loaded.encoder.rows(rows, options.columns)
    prediction = predicting.predict(
        schema=loaded.schema,
        predictor=loaded.predictor,
        encoded=encoded,
        rounds=options.rounds,
        explain=options.explain,
        n_threads=n_threads,
    )
    ids = options.id_columns or ()
    if media_type is None:
        name, version = loaded.name, loaded.version
        reply = Reply(as_json(prediction, name=name, version=version, table=table, id_columns=ids))
    else:
        content = as_file(prediction, MEDIA_TYPES[media_type], table=table, id_columns=ids)
        charset = "; charset=utf-8" if media_type == "text/csv" else ""
        headers = _file_headers(loaded, prediction.warnings)
        reply = Reply(content, (media_type + charset).encode(), headers=headers)
    reply.n_rows = len(encoded.X)
    return reply


def _plain_rows(submission: Submission[PredictOptions]) -> list[object] | None:
    """The JSON rows, unless an option needs them made into a table first."""
    options = submission.options
    if options.id_columns or options.na_values or options.decimal or options.day_first is not None:
        return None
    return submission.X if submission.rows is None else submission.rows


@lru_cache(maxsize=32)
def _file_type(accept: bytes | None) -> str | None:
    """The type of file that the client prefers to JSON, if there is one."""
    choices = []
    for choice in (accept or b"").decode("latin-1").lower().replace(" ", "").split(","):
        media_type, *parameters = choice.split(";")
        quality = next((each[2:] for each in parameters if each.startswith("q=")), "1")
        if media_type in (*MEDIA_TYPES, "application/json", "*/*") and quality.strip("0."):
            # Qualities are 0.ddd or 1, so their digits sort as their values do.
            choices.append(((quality.rstrip("0."), media_type != "*/*"), media_type))
    best = max(choices, key=lambda choice: choice[0])[1] if choices else None
    return best if best in MEDIA_TYPES else None


def _file_headers(loaded: LoadedModel, warnings: list[str]) -> list[tuple[bytes, bytes]]:
    """What a JSON answer says besides its rows."""
    headers = [(b"stumpwise-model", f"{loaded.name}:{loaded.version}".encode())]
    shown: list[str] = []
    for warning in warnings:
        if len(json.dumps([*shown, warning])) > _MAX_HEADER_BYTES:
            shown.append(f"{len(warnings) - len(shown)} more warnings show in a JSON answer.")
            break
        shown.append(warning)
    return [*headers, (b"stumpwise-warnings", json.dumps(shown).encode())] if shown else headers
