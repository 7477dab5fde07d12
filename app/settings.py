"""Settings, read from `STUMPWISE_*` environment variables."""

from dataclasses import fields
from functools import cached_property
from typing import Annotated, Literal, Self

from platformdirs import user_data_path
from pydantic import (
    BeforeValidator,
    ByteSize,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from stumpwise.app.tables.options import Limits

_CommaSeparated = Annotated[
    tuple[str, ...],
    NoDecode,
    BeforeValidator(lambda v: v.replace(",", " ").split() if isinstance(v, str) else v),
]
_AnyCase = BeforeValidator(str.lower)


def _default_database_url() -> str:
    return f"sqlite:///{user_data_path('stumpwise') / 'stumpwise.db'}"


class Settings(BaseSettings):
    # An error must not quote its input, which may hold a key or the database's password.
    model_config = SettingsConfigDict(
        env_prefix="STUMPWISE_", env_ignore_empty=True, hide_input_in_errors=True
    )

    database_url: str = Field(default_factory=_default_database_url, repr=False)

    # Jobs
    max_queued_jobs: PositiveInt = 1000
    max_job_attempts: PositiveInt = 3
    worker_lease_seconds: PositiveFloat = 10.0
    worker_memory: ByteSize | None = None  # by default, the container's or the machine's
    training_threads: PositiveInt | None = None  # by default, every processor allowed

    # Registry
    model_cache_bytes: ByteSize = ByteSize(2**30)

    # Access
    api_key: SecretStr | None = None
    predict_key: SecretStr | None = None
    metrics_key: SecretStr | None = None
    allowed_hosts: _CommaSeparated = ()

    # Requests
    max_bytes: ByteSize = ByteSize(Limits.max_bytes)
    max_json_bytes: ByteSize = ByteSize(2**28)
    max_json_depth: int = Field(default=Limits.max_json_depth, ge=4, le=200)
    max_rows: PositiveInt = Limits.max_rows
    max_columns: PositiveInt = Limits.max_columns
    max_cells: PositiveInt = Limits.max_cells
    max_classes: PositiveInt = Limits.max_classes
    max_probabilities: PositiveInt = 100_000_000  # rows × classes in one answer

    # Operations
    drain_seconds: PositiveInt = 25
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _AnyCase] = "info"
    log_format: Annotated[Literal["auto", "json", "text"], _AnyCase] = "auto"

    @cached_property
    def limits(self) -> Limits:
        return Limits(**{limit.name: getattr(self, limit.name) for limit in fields(Limits)})

    @property
    def has_keys(self) -> bool:
        return bool(self.api_key or self.predict_key or self.metrics_key)

    @model_validator(mode="after")
    def _keys_differ(self) -> Self:
        keys = (self.api_key, self.predict_key, self.metrics_key)
        given = [key.get_secret_value().strip() for key in keys if key]
        if len(set(given)) < len(given) or not all(given):
            raise ValueError("Keys must differ and not be blank. `stumpwise key` makes one.")
        return self
