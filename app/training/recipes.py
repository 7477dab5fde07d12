"""What a worker needs to train, besides the rows. Jobs and versions keep it as JSON."""

from typing import Literal

from pydantic import BaseModel

from stumpwise.app.payloads.models import IgnoredColumn
from stumpwise.app.payloads.training import LearningOptions, TrainOptions
from stumpwise.app.tables.options import ReadOptions
from stumpwise.app.tables.schema import Schema
from stumpwise.core.options import Options


class Recipe(BaseModel):
    format: Literal[1] = 1
    table: Schema
    reading: ReadOptions
    options: Options
    test_fraction: float | None
    baselines: bool
    memory_bytes: int
    ignored: list[IgnoredColumn]
    warnings: list[str]
    continues: str | None = None


def core_options(request: TrainOptions, schema: Schema) -> Options:
    values = {name: getattr(request, name) for name in LearningOptions.model_fields}
    if isinstance(request.class_weight, dict) and schema.classes is not None:
        weights = request.class_weight.items()
        values["class_weight"] = {schema.class_code(label): weight for label, weight in weights}
    options = Options(**values, max_seconds=request.max_seconds)
    options.check(schema.task)
    return options
