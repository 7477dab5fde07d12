"""The service's errors. They know no HTTP status: the API maps them in one place."""

from stumpwise.core.errors import StumpwiseError


class NotFoundError(StumpwiseError):
    """No such model, version, alias, round, job or dataset."""


class ConflictError(StumpwiseError):
    """The request is valid, but the present state forbids it."""


class TooLargeError(StumpwiseError):
    """The input is past a stated limit."""


class BusyError(StumpwiseError):
    """The queue is full; the same request may succeed later."""


class UnavailableError(StumpwiseError):
    """The database cannot be reached."""


class StorageFullError(StumpwiseError):
    """The disk is full, and nothing was written."""


class DamagedModelError(StumpwiseError, ValueError):
    """A model's bytes do not hold a sound model."""
