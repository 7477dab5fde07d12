"""Log lines on standard error: JSON for machines, plain text on a terminal."""

import logging
import sys
from datetime import UTC, datetime
from traceback import format_exception, format_tb
from typing import Any

import orjson

_BUILT_IN = {*logging.makeLogRecord({}).__dict__, "message", "color_message"}
# Their routine messages repeat our own.
_CHATTY = ("alembic", "dbos", "uvicorn")


def configure_logs(*, level: str, form: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    plain = form == "text" or (form == "auto" and sys.stderr.isatty())
    handler.setFormatter(_TextFormatter() if plain else _JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("stumpwise").setLevel(level.upper())
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.WARNING)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage().encode(errors="replace").decode(),
            "logger": record.name,
            "pid": record.process,
            **_extras(record),
        }
        if failure := _failure(record):
            line["exception"] = failure
        return orjson.dumps(line, default=str).decode()


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = "" if record.levelno <= logging.INFO else f"{record.levelname}: "
        extras = "".join(f" {name}={value!r}" for name, value in _extras(record).items())
        line = f"{self.formatTime(record, '%H:%M:%S')} {level}{record.getMessage()}{extras}"
        return f"{line}\n{failure}" if (failure := _failure(record)) else line


def _extras(record: logging.LogRecord) -> dict[str, Any]:
    return {name: value for name, value in record.__dict__.items() if name not in _BUILT_IN}


def _failure(record: logging.LogRecord) -> str:
    """Where each error arose, and its type; its message, which may quote rows, only to debug."""
    error = record.exc_info[1] if record.exc_info else None
    if error is not None and logging.getLogger("stumpwise").isEnabledFor(logging.DEBUG):
        return "".join(format_exception(error))
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return "\n".join(
        "".join(format_tb(each.__traceback__)) + type(each).__qualname__ for each in chain[::-1]
    )
