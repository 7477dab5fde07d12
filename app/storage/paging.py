"""Reading a list one page at a time, by a key, so that later changes shift nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from stumpwise.app.storage.database import Row, Select


@dataclass(frozen=True)
class Paging:
    limit: int
    after: int | None = None  # the key of the last row of the page before


def read_page(
    connection: sa.Connection,
    query: Select,
    key: sa.Column[int],
    paging: Paging,
    *,
    descending: bool = True,
) -> tuple[Sequence[Row], str | None]:
    """The page's rows, and the cursor of the next page if there is one."""
    if paging.after is not None:
        query = query.where(key < paging.after if descending else key > paging.after)
    query = query.order_by(key.desc() if descending else key).limit(paging.limit + 1)
    rows = connection.execute(query).all()
    page = rows[: paging.limit]
    return page, str(page[-1]._mapping[key]) if len(rows) > len(page) else None
