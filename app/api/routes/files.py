"""Models as files: export and import."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from stumpwise.app.api.problems import problems
from stumpwise.app.api.services import Injected
from stumpwise.app.api.submissions import Submission, submitted
from stumpwise.app.exchange.export import export
from stumpwise.app.payloads.files import FileFormat, ImportOptions, file_name
from stumpwise.app.payloads.models import ModelCard, Name
from stumpwise.app.registry.importing import import_file
from stumpwise.app.registry.models import read_bundle
from stumpwise.core.errors import DataError

router = APIRouter(prefix="/models", tags=["models"])

_BINARY = "application/octet-stream"
_FILE = {"type": "string", "format": "binary", "contentMediaType": _BINARY}
_FORM = {
    "type": "object",
    "properties": {"file": _FILE, "name": {"type": "string"}},
    "required": ["file"],
}
_UPLOAD = {
    "required": True,
    "content": {"multipart/form-data": {"schema": _FORM}, _BINARY: {"schema": _FILE}},
}


@router.post("/import", status_code=201, openapi_extra={"requestBody": _UPLOAD})
def import_model(
    services: Injected,
    submission: Annotated[Submission[ImportOptions], Depends(submitted(ImportOptions))],
    response: Response,
    name: Name | None = None,
) -> ModelCard:
    """Store a model file as the next version of `name`: by default, the name in the file."""
    if submission.file is None:
        raise DataError("Send a model file: curl -F file=@model.stumpwise URL/models/import.")
    card = import_file(
        services.database,
        submission.file.read(),
        name=name or submission.options.name,
        limits=services.settings.limits,
    )
    response.headers["Location"] = f"/models/{card.name}:{card.version}"
    return card


@router.get(
    "/{ref}/export",
    response_class=Response,
    responses={200: {"description": "The file.", "content": {_BINARY: {"schema": _FILE}}}}
    | problems(413),
)
def export_model(services: Injected, ref: str, format: FileFormat = "stumpwise") -> Response:
    """The model as one file, which holds no training rows."""
    bundle = read_bundle(services.database, ref)
    disposition = f'attachment; filename="{file_name(bundle.card, format)}"'
    return Response(
        export(bundle, format), media_type=_BINARY, headers={"Content-Disposition": disposition}
    )
