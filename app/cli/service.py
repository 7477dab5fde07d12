"""The commands that run the service."""

import secrets
from logging import getLogger
from typing import TYPE_CHECKING, Annotated

import typer

from stumpwise.core.errors import OptionError

if TYPE_CHECKING:
    from stumpwise.app.settings import Settings

commands = typer.Typer()
_PANEL = "Run the service"


@commands.command(rich_help_panel=_PANEL)
def serve(
    host: Annotated[
        str, typer.Option(help="Any but a loopback address needs a key.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, max=256, help="API processes.")] = 1,
    train: Annotated[bool, typer.Option(help="Also run one training process.")] = True,
) -> None:
    """Migrate the database, then start the API and a training process."""
    from stumpwise.app.server.serve import serve

    serve(_start(), host=host, port=port, workers=workers, train=train)


@commands.command(rich_help_panel=_PANEL)
def worker() -> None:
    """Run a training process alone, on the queue of STUMPWISE_DATABASE_URL."""
    settings = _start()
    from stumpwise.app.server.database import prepare_database
    from stumpwise.app.server.kernels import load_training_kernels
    from stumpwise.app.server.training import run_training

    prepare_database(settings)
    load_training_kernels()
    run_training(settings, on_ready=lambda: getLogger(__name__).info("The worker is ready."))


@commands.command(rich_help_panel=_PANEL)
def migrate() -> None:
    """Create the database's tables, or bring them up to this release."""
    from stumpwise.app.server.database import prepare_database

    prepare_database(_start())


@commands.command(rich_help_panel=_PANEL)
def key() -> None:
    """Print a new random key, for STUMPWISE_API_KEY or STUMPWISE_PREDICT_KEY."""
    typer.echo(secrets.token_hex(24))


@commands.command("compile", rich_help_panel=_PANEL)
def compile_kernels() -> None:
    """Compile the kernels now, so that the first start is as quick as any other."""
    _start()
    from stumpwise.app.server.kernels import load_prediction_kernels, load_training_kernels

    load_prediction_kernels()
    load_training_kernels()


def _start() -> Settings:
    """Read the settings and set up the log."""
    from pydantic import ValidationError

    from stumpwise.app.logs import configure_logs
    from stumpwise.app.server.collector import collect_rarely
    from stumpwise.app.settings import Settings

    collect_rarely()
    try:
        settings = Settings()
    except ValidationError as error:
        faults = (
            "".join(f"STUMPWISE_{str(name).upper()}: " for name in each["loc"][:1])
            + each["msg"].removeprefix("Value error, ")
            for each in error.errors()
        )
        raise OptionError("\n".join(faults)) from None
    configure_logs(level=settings.log_level, form=settings.log_format)
    return settings
