"""Interactive API docs, with nothing from a CDN."""

from importlib.resources import files
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse, Response

router = APIRouter(include_in_schema=False)

# The page has no inline script, so the service's content security policy holds here too.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Stumpwise API</title>
<link rel="icon" href="docs/static/favicon.png">
<link rel="stylesheet" href="docs/static/swagger-ui.css">
<div id="swagger-ui"></div>
<script src="docs/static/swagger-ui-bundle.js"></script>
<script src="docs/static/start.js"></script>
</html>
"""
_START = """SwaggerUIBundle({
  url: "openapi.json", dom_id: "#swagger-ui", deepLinking: true, tryItOutEnabled: true,
  validatorUrl: null,
});
"""


@router.get("/docs")
async def show_docs() -> HTMLResponse:
    return HTMLResponse(_PAGE)


@router.get("/docs/static/{name}")
async def read_docs_file(
    name: Literal["start.js", "swagger-ui-bundle.js", "swagger-ui.css", "favicon.png"],
) -> Response:
    if name == "start.js":
        return Response(_START, media_type="text/javascript")
    return FileResponse(str(files("fastapi_offline") / "static" / name))
