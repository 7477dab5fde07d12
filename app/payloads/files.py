"""Models as files."""

from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from stumpwise.app.payloads.models import ModelCard, Name

FileFormat = Literal["stumpwise", "onnx"]


class ImportOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(None, description="By default, the name that it was exported under.")


def file_name(card: ModelCard, format: FileFormat) -> str:
    return f"{card.name}-v{card.version}.{format}"


def format_of(path: PurePath) -> FileFormat:
    return "onnx" if path.suffix.lower() == ".onnx" else "stumpwise"
