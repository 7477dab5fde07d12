"""The web page and its files."""

from importlib.metadata import version
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from starlette.staticfiles import StaticFiles

from stumpwise.app.web import assets

router = APIRouter(include_in_schema=False)

_static = StaticFiles(directory=assets.STATIC)
_examples = StaticFiles(directory=assets.EXAMPLES)


@router.api_route("/", methods=["GET", "HEAD"])
async def show_page(request: Request) -> Response:
    return await _static.get_response("index.html", request.scope)


@router.get("/static/plotly.min.js")
def read_chart_library(
    accept_encoding: Annotated[str, Header()] = "", if_none_match: Annotated[str, Header()] = ""
) -> Response:
    """Compressed, since it is many times the size of the rest."""
    tag = f'W/"{version("plotly")}"'
    headers = {"ETag": tag, "Vary": "Accept-Encoding"}
    if tag in if_none_match:
        return Response(status_code=304, headers=headers)
    if compressed := "gzip" in accept_encoding:
        headers["Content-Encoding"] = "gzip"
    script = assets.chart_library(compressed=compressed)
    return Response(script, media_type="text/javascript", headers=headers)


@router.get("/static/examples/{name}")
async def read_example(request: Request, name: str) -> Response:
    return await _examples.get_response(name, request.scope)


@router.get("/static/{path:path}")
async def read_static_file(request: Request, path: str) -> Response:
    return await _static.get_response(path, request.scope)
