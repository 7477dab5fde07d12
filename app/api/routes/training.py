"""Training a model, and training one further."""

import hashlib
from collections.abc import Callable
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Header, HTTPException, Response
from starlette.concurrency import run_in_threadpool

from stumpwise.app.api.openapi import json_request, request_body
from stumpwise.app.api.problems import problems
from stumpwise.app.api.services import Injected, Services
from stumpwise.app.api.submissions import Submission, json_body, submitted
from stumpwise.app.errors import StorageFullError, TooLargeError
from stumpwise.app.jobs.following import follow
from stumpwise.app.jobs.records import Idempotency
from stumpwise.app.payloads.jobs import Job
from stumpwise.app.payloads.training import ContinueOptions, JobOptions, TrainOptions
from stumpwise.app.training.submitting import Intake, submit_more_rounds, submit_training
from stumpwise.core.errors import DataError, OptionError

router = APIRouter(tags=["training"])

IdempotencyKey = Annotated[
    str | None,
    Header(
        pattern="^[ -~]{0,255}$",
        description="The same request under the same key gets the same job, so retries are safe.",
    ),
]

_FAILURES = {"data": DataError, "memory": TooLargeError, "storage": StorageFullError}
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"model": Job, "description": "The job was cancelled."},
    201: {"description": "The job succeeded within `wait`."},
    202: {"model": Job, "description": "The job is queued or running; `Location` has it."},
    **problems(409, 429),
}
_EXAMPLE = {
    "name": "climbers",
    "target": "summit",
    "columns": ["age", "likes_height", "summit"],
    "rows": [
        [23, False, "no"],
        [31, True, "yes"],
        [35, True, "yes"],
        [35, False, "no"],
        [42, False, "no"],
        [43, True, "yes"],
        [45, False, "yes"],
        [46, True, "yes"],
        [46, True, "no"],
        [51, True, "yes"],
    ],
}


@router.post(
    "/train",
    status_code=201,
    responses=_RESPONSES,
    openapi_extra=request_body(TrainOptions, example=_EXAMPLE),
)
async def train_model(
    services: Injected,
    response: Response,
    submission: Annotated[Submission[TrainOptions], Depends(submitted(TrainOptions))],
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Train a model on a file, on rows or on a stored dataset. The answer is the job."""

    def submit() -> Job:
        lists = (submission.rows, submission.X, submission.y, submission.sample_weight)
        intake = _intake(services, idempotency_key, submission.options, lists, submission)
        limits = services.settings.limits
        job = submit_training(
            intake,
            _with_array_columns(submission),
            read_table=(lambda: submission.table(limits)) if submission.has_data else None,
            filename=submission.filename,
        )
        submission.close()  # The wait can be long.
        return job

    return await _outcome(services, submit, submission.options.wait, response)


@router.post(
    "/models/{ref}/continue",
    status_code=201,
    responses=_RESPONSES,
    openapi_extra=json_request(ContinueOptions, example={"rounds": 50}),
)
async def continue_training(
    services: Injected,
    response: Response,
    ref: str,
    options: Annotated[ContinueOptions, Depends(json_body(ContinueOptions))],
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Add rounds to a model, on the same dataset, as the next version of its name."""

    def submit() -> Job:
        return submit_more_rounds(_intake(services, idempotency_key, options, ref), ref, options)

    return await _outcome(services, submit, options.wait, response)


def _with_array_columns(submission: Submission[TrainOptions]) -> TrainOptions:
    options = submission.options
    if submission.X is None:
        return options
    if submission.y is None:
        raise DataError("`X` needs `y`, with the target of each row.")
    if options.target not in (None, "y"):
        raise OptionError("With X and y, the target is y. Leave `target` out, or send `rows`.")
    if submission.sample_weight is not None and options.weight not in (None, "sample_weight"):
        raise OptionError("Give `sample_weight` or `weight`, not both.")
    weight = options.weight if submission.sample_weight is None else "sample_weight"
    return options.model_copy(update={"target": "y", "weight": weight})


def _intake(
    services: Services,
    key: str | None,
    options: JobOptions,
    subject: object,
    upload: Submission[TrainOptions] | None = None,
) -> Intake:
    idempotency = None
    if key:
        asked = options.model_dump_json(exclude={"wait"}, exclude_defaults=True)
        digest = hashlib.sha256(orjson.dumps([asked, subject]))
        if upload and upload.file:
            while block := upload.file.read(2**20):
                digest.update(block)
            upload.file.seek(0)
        idempotency = Idempotency(key, digest.hexdigest())
    return Intake(services.database, services.queue, services.settings, idempotency)


async def _outcome(
    services: Services, submit: Callable[[], Job], wait: float, response: Response
) -> Job:
    job = await run_in_threadpool(submit)
    async for state in follow(services.database, job, seconds=wait, stop=services.stopping):
        job = state
    if job.status == "failed":
        failure = _FAILURES.get(job.error_kind or "")
        raise failure(job.error) if failure else HTTPException(500, f"Job {job.id}: {job.error}")
    response.status_code = {"succeeded": 201, "cancelled": 200}.get(job.status, 202)
    response.headers["Location"] = f"/jobs/{job.id}"
    return job
