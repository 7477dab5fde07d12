"""The Open Inference Protocol (V2) over REST, with the binary tensor extension."""

import math
from functools import partial
from importlib.metadata import version as installed_version
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from stumpwise.app.api import scheduling
from stumpwise.app.api.bodies import Body
from stumpwise.app.api.documents import INLINE_BYTES, read_document
from stumpwise.app.api.messages import Incoming, Reply
from stumpwise.app.api.openapi import FILE, json_request
from stumpwise.app.api.options import describe_errors
from stumpwise.app.api.problems import problems
from stumpwise.app.api.routes.health import readiness
from stumpwise.app.api.services import Injected, Services
from stumpwise.app.api.submissions import JSON_ADVICE
from stumpwise.app.payloads import inference as payloads
from stumpwise.app.prediction import tensors
from stumpwise.app.prediction.predict import predict
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.core.errors import DataError

router = APIRouter(tags=["open inference protocol"])

INFER = "/v2/models/{name}/infer"
INFER_VERSION = "/v2/models/{name}/versions/{version}/infer"

_JSON_LENGTH = b"inference-header-content-length"
_BINARY = "application/octet-stream"
_INFER_DOCUMENT: dict[str, Any] = {
    "response_model": payloads.InferenceResponse,
    "responses": {200: {"content": {_BINARY: {"schema": FILE}}}},
    "openapi_extra": json_request(
        payloads.InferenceRequest,
        example={"inputs": [{"name": "x", "shape": [1, 2], "datatype": "FP64", "data": [40, 1]}]},
    ),
}


@router.get("/v2")
async def v2_server_metadata() -> payloads.ServerMetadata:
    return payloads.ServerMetadata(
        name="stumpwise", version=installed_version("stumpwise"), extensions=["binary_tensor_data"]
    )


@router.get("/v2/health/live")
async def v2_server_live() -> payloads.ServerLive:
    return payloads.ServerLive(live=True)


@router.get("/v2/health/ready", responses=problems(503))
async def v2_server_ready(services: Injected) -> payloads.ServerReady:
    await readiness(services)
    return payloads.ServerReady(ready=True)


@router.get("/v2/models/{name}")
async def v2_model_metadata(name: str, services: Injected) -> payloads.ModelMetadata:
    """`name` may also be `name:3` or `name@alias`."""
    return _metadata(await services.models.fetch(name))


@router.get("/v2/models/{name}/versions/{version}")
async def v2_version_metadata(
    name: str, version: str, services: Injected
) -> payloads.ModelMetadata:
    return _metadata(await services.models.fetch(f"{name}:{version}"))


@router.get("/v2/models/{name}/ready")
async def v2_model_ready(name: str, services: Injected) -> payloads.ModelReady:
    """Loads the model, so that its first inference does not wait."""
    return payloads.ModelReady(name=(await services.models.fetch(name)).name, ready=True)


@router.get("/v2/models/{name}/versions/{version}/ready")
async def v2_version_ready(name: str, version: str, services: Injected) -> payloads.ModelReady:
    return await v2_model_ready(f"{name}:{version}", services)


@router.post(INFER, **_INFER_DOCUMENT)
async def v2_infer(name: str, request: Request, services: Injected) -> Response:
    """Binary tensors follow the JSON, whose length is in `Inference-Header-Content-Length`."""
    return (await answer_infer(Incoming.of(request), services)).as_response()


@router.post(INFER_VERSION, **_INFER_DOCUMENT)
async def v2_infer_version(
    name: str, version: str, request: Request, services: Injected
) -> Response:
    return await v2_infer(name, request, services)


async def answer_infer(incoming: Incoming, services: Services) -> Reply:
    """What both infer routes do. The gateway calls this directly."""
    ref = ":".join(incoming.scope["path_params"].values())
    loaded = services.models.peek(ref) or await services.models.fetch(ref)
    request, binary = await _read_request(incoming, services)
    n_rows = tensors.count_rows(request.inputs, loaded.schema)
    scheduling.check_size(services, loaded, n_rows)
    services.settings.limits.check_shape(n_rows, len(request.inputs))
    first = request.inputs[0]
    if len(request.inputs) > 1 or first.datatype == "BYTES":
        cell_cost = scheduling.OTHER_CELL
    else:
        cell_cost = scheduling.BINARY_NUMBER if binary else scheduling.JSON_NUMBER
    answer = partial(_answer, request, binary, loaded)
    if len(binary) <= INLINE_BYTES and scheduling.is_light(loaded, n_rows, cell_cost):
        reply = answer(1)
    else:
        reply = await scheduling.in_thread(services, answer)
    services.monitor.count_rows(loaded.name, n_rows)
    return reply


async def _read_request(
    incoming: Incoming, services: Services
) -> tuple[payloads.InferenceRequest, memoryview]:
    settings = services.settings
    body = await Body(incoming, settings.max_json_bytes, JSON_ADVICE).read(math.inf)
    length = incoming.headers.get(_JSON_LENGTH, b"%d" % len(body))
    if not (length.isdigit() and len(length) < 20 and int(length) <= len(body)):
        raise DataError("Inference-Header-Content-Length must be the JSON's length in bytes.")
    document = await read_document(body[: int(length)], settings.max_json_depth)
    try:
        request = payloads.InferenceRequest.model_validate(document, strict=True)
    except ValidationError as error:
        faults = error.errors(include_input=False, include_url=False)[:5]
        raise DataError(
            describe_errors({**each, "loc": [".".join(map(str, each["loc"]))]} for each in faults)
        ) from None
    return request, memoryview(body)[int(length) :]


def _answer(
    request: payloads.InferenceRequest, binary: memoryview, loaded: LoadedModel, n_threads: int
) -> Reply:
    prediction = predict(
        schema=loaded.schema,
        predictor=loaded.predictor,
        encoded=tensors.encode_inputs(request.inputs, binary, loaded.encoder),
        rounds=request.parameters.rounds if request.parameters else None,
        n_threads=n_threads,
    )
    head, tails = tensors.write_response(
        request, prediction, name=loaded.name, version=loaded.version
    )
    if not tails:
        return Reply(head)
    headers = [(_JSON_LENGTH, b"%d" % len(head))]
    return Reply(b"".join([head, *tails]), _BINARY.encode(), headers=headers)


def _metadata(loaded: LoadedModel) -> payloads.ModelMetadata:
    schema = loaded.schema
    lists = {"columns": schema.inputs, "classes": schema.classes}
    return payloads.ModelMetadata(
        name=loaded.name,
        versions=[str(loaded.version)],
        platform="stumpwise",
        inputs=tensors.describe_inputs(schema),
        outputs=tensors.describe_outputs(schema),
        parameters={name: orjson.dumps(items).decode() for name, items in lists.items() if items},
    )
