"""What a model takes as a row: enough to build a form."""

from fastapi import APIRouter

from stumpwise.app.api.services import Injected
from stumpwise.app.payloads.schemas import InputFeature, InputSchema

router = APIRouter(prefix="/models", tags=["models"])


@router.get("/{ref}/schema")
def read_schema(services: Injected, ref: str) -> InputSchema:
    """The input columns in order, and the type and categories of those that the model uses."""
    loaded = services.models.get(ref)
    features = [
        InputFeature(name=column.name, type=column.type, categories=column.categories)
        for column in loaded.schema.columns
    ]
    return InputSchema(
        model=loaded.name, version=loaded.version, inputs=loaded.schema.inputs, features=features
    )
