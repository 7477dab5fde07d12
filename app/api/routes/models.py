"""The registry: versions, aliases, rounds and stored metrics."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from stumpwise.app.api.openapi import json_request
from stumpwise.app.api.paging import Paged
from stumpwise.app.api.problems import problems
from stumpwise.app.api.services import Injected
from stumpwise.app.api.submissions import json_body
from stumpwise.app.payloads.metrics import Evaluation, StoredMetrics
from stumpwise.app.payloads.models import Alias, AliasTarget, ModelCard, Name, Round
from stumpwise.app.payloads.pages import Page
from stumpwise.app.registry import aliases, evaluations, models, rounds

router = APIRouter(prefix="/models", tags=["models"])


@router.get("")
def list_models(
    services: Injected,
    paging: Paged,
    name: Annotated[Name | None, Query(description="Only the versions of this model.")] = None,
    latest: Annotated[bool, Query(description="Only each model's newest version.")] = False,
) -> Page[ModelCard]:
    """Versions, newest first."""
    return models.list_models(services.database, name=name, newest_only=latest, paging=paging)


@router.get("/{ref}")
def read_model(services: Injected, ref: str) -> ModelCard:
    """The card of `name` (its newest version), `name:3` or `name@alias`."""
    return models.find_model(services.database, ref)


@router.delete("/{ref}", status_code=204, responses=problems(409, 507))
def delete_model(
    services: Injected,
    ref: str,
    every_version: Annotated[bool, Query(alias="all", description="Every version.")] = False,
    force: Annotated[bool, Query(description="Also the aliases that point to it.")] = False,
) -> None:
    """Delete `name:3`, or `name` with `all=true`. The version's number is never used again."""
    models.delete_model(services.database, ref, every_version=every_version, force=force)


@router.put(
    "/{name}/aliases/{alias}", openapi_extra=json_request(AliasTarget, example={"version": 1})
)
def set_alias(
    services: Injected,
    name: Name,
    alias: Name,
    target: Annotated[AliasTarget, Depends(json_body(AliasTarget))],
) -> Alias:
    """Promote or roll back. Once this has answered, every process serves that version."""
    return aliases.set_alias(services.database, name=name, alias=alias, version=target.version)


@router.delete("/{name}/aliases/{alias}", status_code=204, responses=problems(507))
def delete_alias(services: Injected, name: Name, alias: Name) -> None:
    aliases.delete_alias(services.database, name=name, alias=alias)


@router.get("/{ref}/rounds")
def list_rounds(services: Injected, ref: str, paging: Paged) -> Page[Round]:
    """The history of training, from round 1."""
    return rounds.list_rounds(services.database, ref, paging)


@router.get("/{ref}/metrics")
def read_metrics(services: Injected, ref: str) -> StoredMetrics:
    """Metrics on the training and test rows, and the latest evaluations."""
    return evaluations.stored_metrics(services.database, ref)


@router.get("/{ref}/evaluations")
def list_evaluations(services: Injected, ref: str, paging: Paged) -> Page[Evaluation]:
    """Evaluations on new rows, newest first."""
    return evaluations.list_evaluations(services.database, ref, paging)
