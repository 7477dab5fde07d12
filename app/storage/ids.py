"""The ids of jobs, datasets, blobs and workers."""

import re
import secrets

import sqlalchemy as sa


def new_id() -> str:
    return secrets.token_hex(10)


def has_id(column: sa.Column[str], text: str) -> sa.ColumnElement[bool]:
    """Compare with an id that a user sent, which may be text that the database would refuse."""
    return column == text if re.fullmatch("[0-9a-f]{20}", text) else sa.false()
