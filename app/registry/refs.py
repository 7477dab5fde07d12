"""References to a model: `name` for its newest version, `name:3` or `name@alias`."""

import difflib
import re
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from stumpwise.app.errors import NotFoundError
from stumpwise.app.payloads.models import MAX_VERSION, NAME_PATTERN
from stumpwise.app.storage.database import Row, Select
from stumpwise.app.storage.tables import aliases, models

_REF = re.compile(
    rf"(?P<name>{NAME_PATTERN})(?::(?P<version>[1-9][0-9]{{0,9}})|@(?P<alias>{NAME_PATTERN}))?"
)
_NAMES_COMPARED = 1000


@dataclass(frozen=True)
class Ref:
    name: str
    version: int | None = None
    alias: str | None = None


def parse_ref(text: str) -> Ref:
    match = _REF.fullmatch(text)
    if match is None or int(match["version"] or 0) > MAX_VERSION:
        raise NotFoundError(
            f"There is no model {text[:120]!r}. Refer to one as name, name:3 or name@alias."
        )
    return Ref(match["name"], int(match["version"] or 0) or None, match["alias"])


def select_version(ref: Ref, *columns: sa.ColumnElement[Any]) -> Select:
    query = sa.select(*columns).select_from(models).where(models.c.name == ref.name)
    if ref.alias is not None:
        named = (aliases.c.name == ref.name) & (aliases.c.alias == ref.alias)
        return query.join(aliases, aliases.c.model_id == models.c.id).where(named)
    if ref.version is not None:
        return query.where(models.c.version == ref.version)
    return query.order_by(models.c.version.desc()).limit(1)


def resolve(connection: sa.Connection, ref: Ref, *columns: sa.ColumnElement[Any]) -> Row:
    """These columns of the version that `ref` means."""
    row = connection.execute(select_version(ref, *columns)).first()
    if row is None:
        raise NotFoundError(_why_missing(connection, ref))
    return row


def _why_missing(connection: sa.Connection, ref: Ref) -> str:
    newest = connection.scalar(select_version(Ref(ref.name), models.c.version))
    if newest is None:
        names = connection.scalars(sa.select(models.c.name).distinct().limit(_NAMES_COMPARED))
        near = difflib.get_close_matches(ref.name, list(names), n=1, cutoff=0.75)
        advice = f"Did you mean '{near[0]}'?" if near else "GET /models lists them."
        return f"There is no model '{ref.name}'. {advice}"
    if ref.alias is not None:
        return (
            f"The model '{ref.name}' has no alias '{ref.alias}'. "
            f"Set it with PUT /models/{ref.name}/aliases/{ref.alias}."
        )
    return f"The model '{ref.name}' has no version {ref.version}. Its newest is {newest}."
