"""Stumpwise: AdaBoost as a service.

`Client` talks to a server, and `load` predicts from a model file without one. Each name is
imported when first used, so that a client never loads numba and `stumpwise --help` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stumpwise.app.client.client import Client
    from stumpwise.app.client.errors import JobError, ResponseError, UnreachableError
    from stumpwise.app.errors import DamagedModelError
    from stumpwise.app.prediction.local import LocalModel, load
    from stumpwise.core.errors import DataError, OptionError, StumpwiseError

    __version__: str

__all__ = [
    "Client",
    "DamagedModelError",
    "DataError",
    "JobError",
    "LocalModel",
    "OptionError",
    "ResponseError",
    "StumpwiseError",
    "UnreachableError",
    "load",
]

_HOMES = {
    "app.client.client": ("Client",),
    "app.client.errors": ("JobError", "ResponseError", "UnreachableError"),
    "app.errors": ("DamagedModelError",),
    "app.prediction.local": ("LocalModel", "load"),
    "core.errors": ("DataError", "OptionError", "StumpwiseError"),
}

if not TYPE_CHECKING:  # or type checkers would take any misspelt name

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
