"""The tables. Times are seconds since 1970, by the database's clock."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

from stumpwise.app.storage.clock import Now

VERSION_TABLE = "stumpwise_version"

# Constraints are named, so that later migrations can alter them.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

# Users' text goes in documents, because PostgreSQL's text type refuses the character NUL.
Document = JSON(none_as_null=True)


def _created_at() -> Column[float]:
    return Column("created_at", Double, nullable=False, default=Now())


def _dataset(name: str) -> Column[Any]:
    return Column(name, ForeignKey("datasets.id", ondelete="SET NULL"), index=True)


def _model(*, primary_key: bool = False) -> Column[Any]:
    owner = ForeignKey("models.id", ondelete="CASCADE")
    return Column("model_id", owner, nullable=False, primary_key=primary_key, index=not primary_key)


blobs = Table(
    "blobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("expires_at", Double, index=True),  # null while something refers to the blob
)

chunks = Table(
    "chunks",
    metadata,
    Column("blob_id", ForeignKey("blobs.id"), primary_key=True),
    Column("part", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

datasets = Table(
    "datasets",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Document),
    Column("temporary", Boolean, nullable=False),  # goes with the last model trained on it
    Column("n_rows", BigInteger, nullable=False),
    Column("n_columns", Integer, nullable=False),
    Column("size_bytes", BigInteger, nullable=False),
    Column("blob_id", ForeignKey("blobs.id"), nullable=False, index=True),
    _created_at(),
    Column("profile", Document),
    sqlite_autoincrement=True,
)

jobs = Table(
    "jobs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("status", Text, nullable=False, index=True),
    Column("name", Text, nullable=False),
    _dataset("dataset_id"),
    _dataset("test_dataset_id"),
    Column("idempotency_key", Text, unique=True),
    Column("fingerprint", Text),  # of the request, to tell a retry from a reused key
    Column("worker_id", Text),
    Column("attempts", Integer, nullable=False, default=0),
    Column("error", Document),
    Column("error_kind", Text),
    _created_at(),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("progress", Document, nullable=False),
    sqlite_autoincrement=True,
)

# Apart from `jobs`, whose rows are rewritten with every report of progress.
job_recipes = Table(
    "job_recipes",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("recipe", Document, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
    Column("memory_bytes", BigInteger, nullable=False),
)

# A name's row outlives its versions, so that no version is ever reused.
model_names = Table(
    "model_names",
    metadata,
    Column("name", Text, primary_key=True),
    Column("last_version", Integer, nullable=False),
    Column("revision", BigInteger, nullable=False, index=True),  # highest for the latest change
)

models = Table(
    "models",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", ForeignKey("model_names.name"), nullable=False),
    Column("version", Integer, nullable=False),
    Column("job_id", ForeignKey("jobs.id"), unique=True),  # null for an imported model
    _dataset("dataset_id"),
    _dataset("test_dataset_id"),
    Column("blob_id", ForeignKey("blobs.id"), nullable=False, index=True),
    Column("evidence_blob_id", ForeignKey("blobs.id"), index=True),
    Column("size_bytes", BigInteger, nullable=False),
    _created_at(),
    Column("card", Document, nullable=False),
    Column("baselines", Document),
    Column("recipe", Document),  # with every choice made, for training further
    UniqueConstraint("name", "version"),
    sqlite_autoincrement=True,
)

aliases = Table(
    "aliases",
    metadata,
    Column("name", ForeignKey("model_names.name"), primary_key=True),
    Column("alias", Text, primary_key=True),
    _model(),
)

rounds = Table(
    "rounds",
    metadata,
    _model(primary_key=True),
    Column("round", Integer, primary_key=True),
    Column("error", Double, nullable=False),
    Column("alpha", Double, nullable=False),
    Column("split", Document),
    Column("n_leaves", Integer, nullable=False),
    Column("train_score", Double),
    Column("test_score", Double),
    Column("seconds", Double, nullable=False),
)

evaluations = Table(
    "evaluations",
    metadata,
    Column("id", Integer, primary_key=True),
    _model(),
    Column("source", Document),
    _created_at(),
    Column("metrics", Document, nullable=False),
    Column("warnings", Document, nullable=False),
    sqlite_autoincrement=True,
)
