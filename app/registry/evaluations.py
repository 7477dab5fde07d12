"""A version's stored metrics: those of its training, and those measured on new rows since."""

from collections.abc import Sequence

import sqlalchemy as sa

from stumpwise.app.payloads.metrics import (
    Evaluation,
    StoredMetrics,
)
from stumpwise.app.payloads.pages import Page
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.app.registry.cards import describe_metrics
from stumpwise.app.registry.models import LOCATION
from stumpwise.app.registry.refs import Ref, parse_ref, resolve
from stumpwise.app.storage.database import Database, Row
from stumpwise.app.storage.paging import Paging, read_page
from stumpwise.app.storage.tables import evaluations, models
from stumpwise.core import metrics as core

_LATEST = Paging(limit=20)


def store_evaluation(
    database: Database,
    loaded: LoadedModel,
    *,
    metrics: core.Metrics,
    source: str | None,
    warnings: Sequence[str] = (),
) -> Evaluation:
    values = {
        "model_id": loaded.id,
        "source": source,
        "metrics": describe_metrics(metrics, loaded.card.classes).model_dump(mode="json"),
        "warnings": list(warnings),
    }
    with database.write() as connection:
        location = resolve(connection, Ref(loaded.name, loaded.version), *LOCATION)
        row = connection.execute(evaluations.insert().returning(evaluations), values).one()
    return _evaluation(location, row)


def stored_metrics(database: Database, ref: str) -> StoredMetrics:
    with database.read() as connection:
        model = resolve(connection, parse_ref(ref), *LOCATION, models.c.card)
        latest = _page(connection, model, _LATEST).items
    return StoredMetrics(
        model=model.name, version=model.version, evaluations=latest, **model.card["metrics"]
    )


def list_evaluations(database: Database, ref: str, paging: Paging) -> Page[Evaluation]:
    with database.read() as connection:
        return _page(connection, resolve(connection, parse_ref(ref), *LOCATION), paging)


def _page(connection: sa.Connection, model: Row, paging: Paging) -> Page[Evaluation]:
    query = sa.select(evaluations).where(evaluations.c.model_id == model.id)
    rows, cursor = read_page(connection, query, evaluations.c.id, paging)
    return Page(items=[_evaluation(model, row) for row in rows], next=cursor)


def _evaluation(model: Row, row: Row) -> Evaluation:
    return Evaluation(model=model.name, version=model.version, **row._asdict())
