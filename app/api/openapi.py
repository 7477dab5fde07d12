"""The parts of the OpenAPI document that FastAPI cannot see, since Stumpwise reads its bodies."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from stumpwise.app.api.access import is_open
from stumpwise.app.api.problems import problems
from stumpwise.app.payloads.inference import InferenceError
from stumpwise.app.payloads.problems import Problem

Json = dict[str, Any]

# The model that the example of /train makes, and a row for it.
EXAMPLE_MODEL = "climbers"
EXAMPLE_ROW = {"age": 40, "likes_height": True}
EXAMPLE_LABELLED_ROW = EXAMPLE_ROW | {"summit": "yes"}

_PATH_EXAMPLES = {
    "ref": EXAMPLE_MODEL,
    "name": EXAMPLE_MODEL,
    "alias": "production",
    "version": 1,
    "k": 1,
}
_SCHEMAS = "#/components/schemas/"
_CELL = {"type": ["number", "string", "boolean", "null"]}
_LIST = {"type": "array", "items": _CELL}
_RECORD = {"type": "object", "additionalProperties": _CELL}
FILE = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
_ROWS = {
    "rows": {
        "description": "Records, or lists in the order of `columns`. null is a missing value.",
        "anyOf": [{"type": "array", "items": _RECORD}, {"type": "array", "items": _LIST}],
    }
}
_ARRAYS = {
    "X": {"type": "array", "items": _LIST, "description": "Rows of features named x0, x1, ..."},
    "y": {**_LIST, "description": "The target of each row of `X`."},
    "sample_weight": {"type": "array", "items": {"type": "number"}},
}
_FILE_TYPES = ("text/csv", "application/x-ndjson", "application/octet-stream")


def request_body(kind: type[BaseModel], *, example: Json, arrays: bool = True) -> Json:
    """The `openapi_extra` of a route that takes a `Submission`; `arrays` offers X and y."""
    options = _schema(kind)
    name = kind.__name__.removesuffix("Options")

    def beside_options(title: str, data: Json) -> Json:
        properties = options["properties"] | data
        return _named(title, {**options, "title": title, "properties": properties})

    rows = _ROWS | _ARRAYS if arrays else _ROWS
    content = {
        "application/json": {"schema": beside_options(f"{name}Request", rows), "example": example},
        "multipart/form-data": {"schema": beside_options(f"{name}Upload", {"file": FILE})},
        **{media_type: {"schema": FILE} for media_type in _FILE_TYPES},
    }
    query = [
        {"name": option, "in": "query", "required": False, "schema": _without_default(schema)}
        for option, schema in options["properties"].items()
    ]
    description = "Rows as JSON, a form with a file, or a file alone with its options in the query."
    body = {"required": True, "description": description, "content": content}
    return {"requestBody": body, "parameters": query}


def json_request(kind: type[BaseModel], *, example: Json | None = None) -> Json:
    """The `openapi_extra` of a route that takes a `json_body`."""
    media = {"schema": _named(kind.__name__, _schema(kind))}
    content = {"application/json": media | ({"example": example} if example else {})}
    return {"requestBody": {"required": True, "content": content}}


def complete_document(app: FastAPI) -> Json:
    """FastAPI's document, with the keys, the shared errors and the bodies' named schemas."""
    document = FastAPI.openapi(app)
    components = document.setdefault("components", {})
    if "securitySchemes" in components:
        return document  # FastAPI keeps the document, so this is done once.
    schemas = components.setdefault("schemas", {})
    schemas["Problem"] = Problem.model_json_schema(mode="serialization")
    schemas["InferenceError"] = InferenceError.model_json_schema()
    for path, operations in document["paths"].items():
        for operation in operations.values():
            _complete_operation(path, operation, schemas)
    for replaced in ("HTTPValidationError", "ValidationError"):
        schemas.pop(replaced, None)
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return document


def _complete_operation(path: str, operation: Json, schemas: Json) -> None:
    operation["security"] = [] if is_open(path) else [{"key": []}, {}]
    operation["responses"] |= _shared_errors(path, "requestBody" in operation)
    for parameter in operation.get("parameters", ()):
        if parameter["in"] == "path" and parameter["name"] in _PATH_EXAMPLES:
            example = _PATH_EXAMPLES[parameter["name"]]
            is_text = parameter["schema"].get("type") == "string"
            parameter.setdefault("example", str(example) if is_text else example)
    for status, response in operation["responses"].items():
        if "text/event-stream" in response.get("content", ()):
            # FastAPI describes events with a keyword that OpenAPI 3.1 does not have.
            response["content"]["text/event-stream"] = {"schema": {"type": "string"}}
        if path.startswith("/v2") and status >= "400":
            error = {"$ref": _SCHEMAS + "InferenceError"}
            response["content"] = {"application/json": {"schema": error}}
    for media in operation.get("requestBody", {}).get("content", {}).values():
        _hoist(media.get("schema", {}), schemas)


def _shared_errors(path: str, has_body: bool) -> Json:
    statuses = [403] if is_open(path) else [401, 403, 404, 422, 503]
    responses = problems(*statuses, *([413, 507] if has_body else []))
    return {str(status): response for status, response in responses.items()}


def _schema(kind: type[BaseModel]) -> Json:
    return {"properties": {}} | kind.model_json_schema(ref_template=_SCHEMAS + "{model}")


def _named(name: str, schema: Json) -> Json:
    """A reference that carries its own definition, until `_hoist` moves that away."""
    own = {key: value for key, value in schema.items() if key != "$defs"}
    return {"$ref": _SCHEMAS + name, "$defs": {**schema.get("$defs", {}), name: own}}


def _hoist(schema: Json, schemas: Json) -> None:
    for name, definition in schema.pop("$defs", {}).items():
        schemas.setdefault(name, definition)


def _without_default(schema: Json) -> Json:
    """/docs would send a default in the query, where it could contradict the body."""
    return {key: value for key, value in schema.items() if key not in ("default", "examples")}
