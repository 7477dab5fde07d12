"""Settings, read from `STUMPWISE_*` environment variables."""

from platformdirs import user_data_path
from pydantic import ByteSize, Field, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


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
