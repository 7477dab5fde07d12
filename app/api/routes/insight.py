"""Looking inside a model."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response

from stumpwise.app.api.openapi import (
    EXAMPLE_LABELLED_ROW,
    EXAMPLE_MODEL,
    EXAMPLE_ROW,
    json_request,
    request_body,
)
from stumpwise.app.api.paging import Paged
from stumpwise.app.api.services import Injected
from stumpwise.app.api.submissions import Submission, json_body, submitted
from stumpwise.app.datasets.store import load_table
from stumpwise.app.insight import comparison, diagnostics, features, hardest, paths, rounds, trees
from stumpwise.app.insight.drawing import draw
from stumpwise.app.insight.palette import Theme
from stumpwise.app.payloads.diagnostics import (
    Baselines,
    CompareOptions,
    Comparison,
    Diagnostics,
    HardestRows,
)
from stumpwise.app.payloads.explanations import Effects, Importances, Paths, PathsRequest
from stumpwise.app.payloads.trees import RoundDetail, Tree
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.core.errors import DataError
from stumpwise.core.options import MAX_DEPTH

router = APIRouter(prefix="/models/{ref}", tags=["insight"])

_SVG = "image/svg+xml"
_TEXT = {"schema": {"type": "string"}}


async def _loaded(services: Injected, ref: str) -> LoadedModel:
    return await services.models.fetch(ref)


Loaded = Annotated[LoadedModel, Depends(_loaded)]
TreeNumber = Annotated[int, Query(ge=1, description="Where a round has a tree for each class.")]
Depth = Annotated[int, Query(ge=1, le=MAX_DEPTH, description="The tree is cut below this.")]


@router.get("/rounds/{k}")
def read_round(
    services: Injected,
    loaded: Loaded,
    k: int,
    tree: TreeNumber = 1,
    depth: Depth = trees.READABLE_DEPTH,
    cursor: Annotated[int, Query(ge=0, le=10**9, description="The trace's `next`.")] = 0,
) -> RoundDetail:
    """One round in full: its tree and, for a small table, every step that a person would take."""
    return rounds.describe_round_in_full(
        database=services.database,
        loaded=loaded,
        round_number=k,
        tree=tree,
        depth=depth,
        start=cursor,
    )


@router.get(
    "/rounds/{k}/tree",
    response_model=Tree,
    responses={200: {"content": {"text/plain": _TEXT, _SVG: _TEXT}}},
)
def read_tree(
    loaded: Loaded,
    k: int,
    form: Annotated[Literal["json", "text", "svg"], Query(alias="format")] = "json",
    tree: TreeNumber = 1,
    depth: Depth = trees.READABLE_DEPTH,
    node: Annotated[int, Query(ge=0, description="Start here, to see below a cut.")] = 0,
    theme: Annotated[Theme, Query(description="Of an SVG; `auto` follows the reader's.")] = "auto",
) -> Tree | Response:
    """A round's tree as JSON, as text rules or as a picture."""
    position = trees.find_tree(loaded, k, tree)
    found = trees.describe_tree(loaded=loaded, position=position, depth=depth, top=node)
    if form == "text":
        return Response(trees.as_rules(found), media_type="text/plain")
    if form == "svg":
        return Response(draw(found, classes=loaded.schema.classes, theme=theme), media_type=_SVG)
    return found


@router.post("/paths", openapi_extra=json_request(PathsRequest, example={"row": EXAMPLE_ROW}))
def follow_row(
    loaded: Loaded, request: Annotated[PathsRequest, Depends(json_body(PathsRequest))]
) -> Paths:
    """For one row: each tree's path, vote and α, and the prediction after each round."""
    return paths.follow_row(loaded=loaded, request=request)


@router.get("/importances")
def read_importances(loaded: Loaded) -> Importances:
    """How much the model relies on each column."""
    return features.importances(loaded=loaded)


@router.get("/effects")
def read_effects(
    loaded: Loaded,
    feature: Annotated[str | None, Query(description="Only this column.")] = None,
    limit: Annotated[int, Query(ge=1, le=100, description="The most important so many.")] = 8,
) -> Effects:
    """What each feature does to the score, over its range or its categories."""
    return features.feature_effects(loaded=loaded, column=feature, limit=limit)


@router.get("/hardest")
def list_hardest_rows(services: Injected, loaded: Loaded, paging: Paged) -> HardestRows:
    """The training rows that boosting weighted most. They are often mislabelled."""
    return hardest.hardest_rows(database=services.database, loaded=loaded, paging=paging)


@router.get("/diagnostics")
def read_diagnostics(services: Injected, loaded: Loaded) -> Diagnostics:
    """Margins, ROC, precision-recall and calibration curves, or residuals."""
    return diagnostics.diagnose(database=services.database, loaded=loaded)


@router.get("/baselines")
def read_baselines(services: Injected, loaded: Loaded) -> Baselines:
    """For a model trained with `baselines`: a constant, a tree and a forest on its test rows."""
    return comparison.baseline_table(database=services.database, loaded=loaded)


@router.post(
    "/compare",
    openapi_extra=request_body(
        CompareOptions,
        example={"other": f"{EXAMPLE_MODEL}:1", "rows": [EXAMPLE_LABELLED_ROW]},
    ),
)
def compare_models(
    services: Injected,
    loaded: Loaded,
    submission: Annotated[Submission[CompareOptions], Depends(submitted(CompareOptions))],
) -> Comparison:
    """This model beside `other`, on labelled rows, a file or a stored dataset."""
    dataset, other = submission.options.dataset, services.models.get(submission.options.other)
    comparison.check_comparable(loaded, other)
    if submission.has_data == (dataset is not None):
        raise DataError("Send labelled rows or a file, or else name a stored `dataset`.")
    if dataset is None:
        table = submission.table(services.settings.limits, loaded.schema)
    else:
        table = load_table(services.database, dataset).with_options(submission.reading)
    return comparison.compare(
        database=services.database, first=loaded, second=other, table=table, dataset=dataset
    )
