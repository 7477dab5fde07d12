"""Database URLs. No message here quotes one, since it may hold a password."""

from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from stumpwise.core.errors import OptionError

_FORMS = (
    "STUMPWISE_DATABASE_URL must look like sqlite:////path/to/stumpwise.db or "
    "postgresql://user:password@host/database, with any special character of the password "
    "percent-encoded."
)


def parse_url(text: str) -> URL:
    try:
        url = make_url(text)
    except ArgumentError, ValueError:
        raise OptionError(_FORMS) from None
    backend = url.drivername.partition("+")[0]
    if backend in ("postgresql", "postgres") and "@" not in (url.host or ""):
        return url.set(drivername="postgresql+psycopg")
    # Processes share the database, so it cannot live in the memory of one.
    if backend == "sqlite" and url.database and url.database != ":memory:":
        return URL.create("sqlite", database=str(Path(url.database).expanduser().absolute()))
    raise OptionError(_FORMS)


def describe_url(url: URL) -> str:
    """The URL without its password and its query, which can hold one too."""
    parts = (url.get_backend_name(), url.username, None, url.host, url.port, url.database)
    return URL.create(*parts).render_as_string()
