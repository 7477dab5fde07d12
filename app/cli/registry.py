"""The commands that list, move and stop things on a server."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from stumpwise.app.cli.remote import (
    PANEL,
    STANDARD_STREAM,
    Json,
    ModelRef,
    Url,
    connected,
    source,
    write_out,
)
from stumpwise.app.cli.reports import print_card, print_jobs, print_models
from stumpwise.app.cli.terminal import print_json, remark, say

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def models(
    model: Annotated[str | None, typer.Argument(help="Show this one in full.")] = None,
    latest: Annotated[bool, typer.Option("--latest", help="Only each newest version.")] = False,
    as_json: Json = False,
    url: Url = None,
) -> None:
    """List the models, newest first, or describe one."""
    with connected(url) as client:
        if model is not None:
            print_card(client.model(model), as_json=as_json)
            return
        cards = list(client.models(latest=latest))
    if as_json:
        print_json([card.model_dump(mode="json") for card in cards])
    elif cards:
        print_models(cards)
    else:
        remark("There are no models yet. Make one: stumpwise train FILE --target COLUMN")


@commands.command(rich_help_panel=PANEL)
def jobs(
    job: Annotated[str | None, typer.Argument(help="Show only the job with this id.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Follow that job to its model.")] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Cancel that job.")] = False,
    status: Annotated[
        Literal["queued", "running", "succeeded", "failed", "cancelled"] | None, typer.Option()
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most jobs to list.")] = 20,
    as_json: Json = False,
    url: Url = None,
) -> None:
    """List the training jobs, newest first, or follow or cancel one."""
    if wait + cancel > (job is not None):
        raise typer.BadParameter("Give a job's id, with either --wait or --cancel.")
    with connected(url) as client:
        if job is None:
            found = list(islice(client.jobs(status), limit))
        elif wait:
            print_card(client.wait(job), as_json=as_json)
            return
        else:
            found = [client.cancel(job) if cancel else client.job(job)]
    if as_json:
        values = [each.model_dump(mode="json") for each in found]
        print_json(values if job is None else values[0])
    elif found:
        print_jobs(found)
    else:
        remark("There are no such jobs.")


@commands.command(rich_help_panel=PANEL)
def export(
    model: ModelRef,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="By default NAME-vVERSION.FORMAT; - is a pipe."),
    ] = None,
    format: Annotated[
        Literal["stumpwise", "onnx"] | None,
        typer.Option(help="By default, as the file's name ends."),
    ] = None,
    as_json: Json = False,
    url: Url = None,
) -> None:
    """Save a model as a file, for another server, for stumpwise.load or as ONNX."""
    if output == STANDARD_STREAM and sys.stdout.isatty():
        raise typer.BadParameter("A model is not text. Pipe it, or name a file.")
    with connected(url) as client:
        if output == STANDARD_STREAM:
            write_out(client.download(model, format=format or "stumpwise"))
            return
        path = client.export(model, output, format=format)
    if as_json:
        print_json({"path": str(path)})
    else:
        say(str(path))


@commands.command("import", rich_help_panel=PANEL)
def import_model(
    file: Annotated[Path, typer.Argument(help="An exported model; - reads standard input.")],
    name: Annotated[str | None, typer.Option(help="By default, the name in the file.")] = None,
    as_json: Json = False,
    url: Url = None,
) -> None:
    """Store a model file on the server, as the next version of its name."""
    with connected(url) as client:
        print_card(client.import_model(source(file), name=name), as_json=as_json)
