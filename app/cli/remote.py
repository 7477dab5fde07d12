"""What the commands that talk to a server share."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from stumpwise.app.cli.terminal import remark
from stumpwise.core.errors import StumpwiseError

if TYPE_CHECKING:
    from stumpwise.app.client.client import Client

PANEL = "Use a server"
STANDARD_STREAM = Path("-")
# 2 is a mistake in the command itself, and 130 an interruption.
FAILED, UNREACHABLE = 1, 3

Url = Annotated[
    str | None, typer.Option(help="By default STUMPWISE_URL, or this machine's port 8000.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
ModelRef = Annotated[str, typer.Argument(metavar="MODEL", help="name, name:3 or name@alias.")]


@contextmanager
def connected(url: str | None) -> Iterator[Client]:
    """A client, with every expected failure turned into one line and an exit code."""
    from stumpwise.app.client.client import Client
    from stumpwise.app.client.errors import UnreachableError

    try:
        with Client(url) as client:
            yield client
    except BrokenPipeError:
        raise  # The reader has seen enough, and Typer ends quietly.
    except (StumpwiseError, OSError) as error:
        named = isinstance(error, OSError) and error.filename
        remark(f"Error: {error.filename}: {error.strerror}." if named else f"Error: {error}")  # type: ignore[union-attr]
        raise typer.Exit(UNREACHABLE if isinstance(error, UnreachableError) else FAILED) from None


def source(file: Path) -> Path | IO[bytes]:
    return sys.stdin.buffer if file == STANDARD_STREAM else file


def write_out(chunks: Iterable[bytes]) -> None:
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        remark(f"Warning: {warning}")
