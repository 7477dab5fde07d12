"""Measuring a model on new labelled rows."""

from stumpwise.app.payloads.metrics import Evaluation
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.app.registry.evaluations import store_evaluation
from stumpwise.app.storage.database import Database
from stumpwise.app.tables.preparing import labelled
from stumpwise.app.tables.table import Table


def evaluate(
    *,
    database: Database,
    loaded: LoadedModel,
    table: Table,
    target: str | None,
    weight: str | None,
    source: str | None,
) -> Evaluation:
    """`target` and `weight` name columns in place of those that the model was trained with."""
    schema = loaded.schema
    if weight is not None:
        schema = schema.model_copy(update={"weight": table.find(weight, "weight")})
    rows = labelled(schema, table, target)
    metrics = loaded.predictor.measure(rows.data)
    return store_evaluation(
        database, loaded, metrics=metrics, source=source, warnings=rows.warnings
    )
