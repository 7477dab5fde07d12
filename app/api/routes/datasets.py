"""Tables that are uploaded once and trained on many times."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from stumpwise.app.api.openapi import request_body
from stumpwise.app.api.paging import Paged
from stumpwise.app.api.problems import problems
from stumpwise.app.api.services import Injected
from stumpwise.app.api.submissions import Submission, submitted
from stumpwise.app.datasets import store
from stumpwise.app.payloads.datasets import Dataset, DatasetOptions, ProfiledDataset
from stumpwise.app.payloads.pages import Page

router = APIRouter(prefix="/datasets", tags=["datasets"])

_EXAMPLE = {"name": "walks", "columns": ["km", "rain"], "rows": [[3.5, "no"], [1.2, "yes"]]}


@router.post("", status_code=201, openapi_extra=request_body(DatasetOptions, example=_EXAMPLE))
def create_dataset(
    services: Injected,
    response: Response,
    submission: Annotated[Submission[DatasetOptions], Depends(submitted(DatasetOptions))],
) -> ProfiledDataset:
    """Store a table, and describe its columns. Train on it with `{"dataset": id}`."""
    table = submission.table(services.settings.limits)
    name = submission.options.name or submission.filename
    dataset = store.store_dataset(services.database, table, name=name)
    response.headers["Location"] = f"/datasets/{dataset.id}"
    return dataset


@router.get("")
def list_datasets(services: Injected, paging: Paged) -> Page[Dataset]:
    """Datasets, newest first, among them the tables that came with training requests."""
    return store.list_datasets(services.database, paging)


@router.get("/{dataset_id}")
def read_dataset(services: Injected, dataset_id: str) -> ProfiledDataset:
    return store.read_dataset(services.database, dataset_id)


@router.delete("/{dataset_id}", status_code=204, responses=problems(409, 507))
def delete_dataset(services: Injected, dataset_id: str) -> None:
    """Delete the rows, and every trace of them. Models that were trained on it go on predicting."""
    store.delete_dataset(services.database, dataset_id)
