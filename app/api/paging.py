"""The query parameters of every list."""

from typing import Annotated

from fastapi import Depends, Query

from stumpwise.app.storage.paging import Paging


async def _paging(
    limit: Annotated[int, Query(ge=1, le=1000, description="The most items in a page.")] = 100,
    cursor: Annotated[
        str | None, Query(pattern="^[0-9]{1,9}$", description="The `next` of the page before.")
    ] = None,
) -> Paging:
    return Paging(limit, None if cursor is None else int(cursor))


Paged = Annotated[Paging, Depends(_paging)]
