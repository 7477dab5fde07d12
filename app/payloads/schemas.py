"""What a model takes as a row."""

from pydantic import BaseModel, Field

from stumpwise.app.payloads.models import Feature


class InputFeature(Feature):
    categories: list[str] = Field(description="Those it knows; any other counts as missing.")


class InputSchema(BaseModel):
    model: str
    version: int
    inputs: list[str] = Field(description="The order of a row that is sent as a list.")
    features: list[InputFeature] = Field(description="The inputs that the model uses.")
