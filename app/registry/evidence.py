"""What training leaves behind for inspection, beside the model itself."""

from typing import Any

import sqlalchemy as sa

from stumpwise.app.errors import NotFoundError
from stumpwise.app.storage.blobs import read_chunks
from stumpwise.app.storage.database import Database, Row
from stumpwise.app.storage.tables import models


def read_evidence(database: Database, model_id: int, key: str) -> bytes | None:
    """Evidence speaks of single rows, so it goes when the model's dataset is deleted."""
    row = _read(database, model_id, models.c.job_id, models.c.evidence_blob_id)
    if row.job_id is None:
        raise NotFoundError("This model was imported, and a model file holds no training rows.")
    if row.evidence_blob_id is None:
        raise NotFoundError("This model's dataset was deleted, with all that spoke of its rows.")
    chunks = list(read_chunks(database, row.evidence_blob_id, key))
    return b"".join(chunks) if chunks else None


def read_baselines(database: Database, model_id: int) -> dict[str, Any] | None:
    baselines: dict[str, Any] | None = _read(database, model_id, models.c.baselines).baselines
    return baselines


def _read(database: Database, model_id: int, *columns: sa.Column[Any]) -> Row:
    with database.read() as connection:
        row = connection.execute(sa.select(*columns).where(models.c.id == model_id)).first()
    if row is None:
        raise NotFoundError("The model was deleted a moment ago.")
    return row
