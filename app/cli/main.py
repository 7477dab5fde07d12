"""The `stumpwise` command. Commands import what they need when they run, so --help is instant."""

import sys

import typer

from stumpwise.app.cli import learning, registry, service
from stumpwise.core.errors import StumpwiseError

cli = typer.Typer(
    help="AdaBoost as a service: send a table, get a versioned model, see inside every round.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.add_typer(service.commands)
cli.add_typer(learning.commands)
cli.add_typer(registry.commands)


def main() -> None:
    try:
        cli(prog_name="stumpwise")
    except StumpwiseError as error:
        sys.exit(f"Error: {error}")
