"""Adding a version: all of it becomes visible in one transaction, or none of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from stumpwise.app.exchange.model_file import ModelBundle, pack
from stumpwise.app.payloads.models import ModelCard
from stumpwise.app.registry.leases import await_followers, mark_changed
from stumpwise.app.registry.models import MODEL_PART, find_model
from stumpwise.app.registry.refs import parse_ref
from stumpwise.app.registry.rounds import describe_rounds
from stumpwise.app.storage.blobs import draft, in_chunks
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.tables import model_names, models, rounds


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What a version trained here has, and an imported one lacks."""

    job_id: str | None = None
    dataset_id: str | None = None
    test_dataset_id: str | None = None
    recipe: Mapping[str, Any] | None = None
    baselines: Mapping[str, Any] | None = None
    evidence: Mapping[str, bytes] = field(default_factory=dict)


def import_model(database: Database, bundle: ModelBundle, *, name: str) -> ModelCard:
    version = publish(database, bundle, name=name, origin=Origin())
    await_followers(database)
    return find_model(database, f"{name}:{version}")


def publish(
    database: Database,
    bundle: ModelBundle,
    *,
    name: str,
    origin: Origin,
    together_with: Callable[[sa.Connection], None] = lambda _: None,
) -> int:
    """Store the next version of `name`, unless `together_with` raises in the same transaction."""
    if parse_ref(name).name != name:
        raise ValueError("A model's name cannot hold a version or an alias.")
    history = describe_rounds(bundle)
    card = bundle.card.model_dump(mode="json")
    evidence_parts = {key: in_chunks(content) for key, content in origin.evidence.items()}
    with (
        draft(database, {MODEL_PART: in_chunks(pack(bundle))}) as content,
        draft(database, evidence_parts) as evidence,
        database.write() as connection,
    ):
        together_with(connection)
        content.keep(connection)
        if evidence_parts:
            evidence.keep(connection)
        version = _next_version(connection, name)
        row = {
            "name": name,
            "version": version,
            "job_id": origin.job_id,
            "dataset_id": origin.dataset_id,
            "test_dataset_id": origin.test_dataset_id,
            "blob_id": content.id,
            "evidence_blob_id": evidence.id if evidence_parts else None,
            "size_bytes": content.size_bytes,
            "card": card,
            "baselines": origin.baselines,
            "recipe": origin.recipe,
        }
        model_id = connection.scalar(models.insert().returning(models.c.id), row)
        connection.execute(rounds.insert().values(model_id=model_id), history)
        mark_changed(connection, name)
    return version


def _next_version(connection: sa.Connection, name: str) -> int:
    bump = model_names.update().where(model_names.c.name == name)
    bump = bump.values(last_version=model_names.c.last_version + 1)
    version = connection.scalar(bump.returning(model_names.c.last_version))
    if version is None:
        connection.execute(model_names.insert().values(name=name, last_version=1, revision=0))
    return version or 1
