"""The exception tree. Each message names the cause and, where there is one, the fix."""


class StumpwiseError(Exception):
    """The base of every error that Stumpwise raises on purpose."""


class OptionError(StumpwiseError, ValueError):
    """An option is out of range, or a combination of options makes no sense."""


class DataError(StumpwiseError, ValueError):
    """The data is malformed, or nothing can be learnt from it."""
