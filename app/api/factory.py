"""Puts the HTTP application together."""

from importlib.metadata import version
from typing import Any, NoReturn

from fastapi import FastAPI
from fastapi.routing import APIRoute
from starlette.middleware.errors import ServerErrorMiddleware
from starlette.types import ASGIApp

from stumpwise.app.api.gateway import Gateway, Shortcut
from stumpwise.app.api.openapi import complete_document
from stumpwise.app.api.routes import (
    datasets,
    docs,
    files,
    health,
    inference,
    insight,
    jobs,
    models,
    predictions,
    schemas,
    training,
    web,
)
from stumpwise.app.api.services import Services

# Where two paths could match, the earlier router wins.
ROUTERS = [
    training.router,
    files.router,
    predictions.router,
    models.router,
    insight.router,
    schemas.router,
    jobs.router,
    datasets.router,
    inference.router,
    health.router,
    docs.router,
    web.router,
]
SHORTCUTS: dict[str, Shortcut] = {
    "/predict": predictions.answer_predict,
    inference.INFER: inference.answer_infer,
    inference.INFER_VERSION: inference.answer_infer,
}

_DESCRIPTION = """
AdaBoost as a service. Send a table to `POST /train`, then rows to `POST /predict`.

A model is referred to as `name` (its newest version), `name:3` or `name@alias`.
Errors are `application/problem+json`, whose `detail` names the cause and the fix.
"""


def create_app(services: Services) -> ASGIApp:
    api = create_api()
    api.state.services = services
    return Gateway(api, services, SHORTCUTS)


def create_api() -> FastAPI:
    """The routes and their OpenAPI document, without the services behind them."""
    api = _Api(
        title="Stumpwise",
        version=version("stumpwise"),
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=_operation_id,
        strict_content_type=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for router in ROUTERS:
        api.include_router(router)
    return api


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        return complete_document(self)

    def build_middleware_stack(self) -> ASGIApp:
        """Let every error through to the gateway, which answers them all in one way."""
        self.exception_handlers = dict.fromkeys(self.exception_handlers, _raise)
        stack = super().build_middleware_stack()
        assert isinstance(stack, ServerErrorMiddleware)
        return stack.app


async def _raise(_request: object, error: Exception) -> NoReturn:
    raise error


def _operation_id(route: APIRoute) -> str:
    return route.name
