"""The commands that send a table: train and predict. The server checks their options."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer

from stumpwise.app.cli.remote import (
    PANEL,
    STANDARD_STREAM,
    Json,
    ModelRef,
    Url,
    connected,
    source,
    warn,
    write_out,
)
from stumpwise.app.cli.reports import print_card, print_predictions
from stumpwise.app.cli.terminal import print_json, say
from stumpwise.app.files import write_file
from stumpwise.core.options import Aggregate, Algorithm, Criterion, Loss, Sampling, Splitter, Task

if TYPE_CHECKING:
    from stumpwise.app.client.client import TableFormat

commands = typer.Typer()

_LEARNING = "Learning (Stumpwise chooses what is left out)"
_FORMATS: dict[str, TableFormat] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}
# Parameters that steer the command. All others are options of the request.
_LOCAL = {"file", "model", "output", "format", "wait", "as_json", "url"}


def _column(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Columns")


def _learning(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel=_LEARNING)


def _choice(literal: object) -> Any:
    """Listed as help, since a long list of choices would squeeze the names out of the panel."""
    return typer.Option(
        help=", ".join(get_args(literal)), metavar="<name>", rich_help_panel=_LEARNING
    )


def _switch(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Switches")


def _reading(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Reading the file")


File = Annotated[
    Path, typer.Argument(help="CSV, TSV, xlsx, Parquet or JSON; - reads standard input.")
]
Columns = Annotated[list[str] | None, _reading("Names, for a file without a header.")]
Header = Annotated[bool | None, _reading("Whether the first row holds names.")]
Sheet = Annotated[str | None, _reading("Of a workbook.")]
Delimiter = Annotated[str | None, _reading("One character, or tab.")]
Decimal = Annotated[Literal[".", ","] | None, _reading("The decimal mark.")]
DayFirst = Annotated[bool | None, _reading("Whether 01/02/2024 is in February.")]
NaValues = Annotated[list[str] | None, _reading("More values that mean missing.")]


@commands.command(rich_help_panel=PANEL)
def train(
    context: typer.Context,
    file: File,
    target: Annotated[str, typer.Option(help="The column to predict.")],
    name: Annotated[str | None, typer.Option(help="The same again makes the next version.")] = None,
    task: Annotated[
        Task | None, typer.Option(help="classification or regression.", metavar="<name>")
    ] = None,
    wait: Annotated[bool, typer.Option(help="--no-wait prints the job's id at once.")] = True,
    as_json: Json = False,
    url: Url = None,
    features: Annotated[list[str] | None, _column("Use only these: a,b or repeated.")] = None,
    ignore: Annotated[list[str] | None, _column("Leave these out.")] = None,
    categorical: Annotated[list[str] | None, _column("Treat these as categories.")] = None,
    weight: Annotated[str | None, _column("The column of row weights.")] = None,
    algorithm: Annotated[Algorithm | None, _choice(Algorithm)] = None,
    n_estimators: Annotated[int | None, _learning("The number of rounds.")] = None,
    max_depth: Annotated[int | None, _learning("1 makes stumps.")] = None,
    learning_rate: Annotated[float | None, _learning("Above 0 and at most 2.")] = None,
    min_samples_leaf: Annotated[int | None, _learning("The fewest rows in a leaf.")] = None,
    max_features: Annotated[str | None, _learning("A count, a share, sqrt or log2.")] = None,
    criterion: Annotated[Criterion | None, _choice(Criterion)] = None,
    splitter: Annotated[Splitter | None, _choice(Splitter)] = None,
    loss: Annotated[Loss | None, _choice(Loss)] = None,
    class_weight: Annotated[str | None, _learning('balanced, or {"yes": 5}.')] = None,
    sampling: Annotated[Sampling | None, _choice(Sampling)] = None,
    aggregate: Annotated[Aggregate | None, _choice(Aggregate)] = None,
    margin: Annotated[float | None, _learning("For textbook on a quantity.")] = None,
    threshold: Annotated[float | None, _learning("For rt.")] = None,
    draws: Annotated[str | None, _learning("JSON lists that replay resampling.")] = None,
    min_category_rows: Annotated[int | None, _learning("Rarer ones count as missing.")] = None,
    calibrate: Annotated[bool | None, _switch("Scale probabilities.")] = None,
    stop_when_perfect: Annotated[bool | None, _switch("Stop at no error.")] = None,
    random_state: Annotated[int | None, _learning("The seed; 0 by default.")] = None,
    max_seconds: Annotated[float | None, _learning("Keep the best model so far.")] = None,
    test_fraction: Annotated[float | None, _learning("The share held out.")] = None,
    test_dataset: Annotated[str | None, _learning("A stored dataset to test on.")] = None,
    baselines: Annotated[bool | None, _switch("Try simpler models.")] = None,
    columns: Columns = None,
    header: Header = None,
    sheet: Sheet = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    na_values: NaValues = None,
) -> None:
    """Train a model on a file, and print how well it does."""
    with connected(url) as client:
        if wait:
            print_card(client.train(source(file), **_options(context)), as_json=as_json)
            return
        job = client.submit(source(file), **_options(context))
    if as_json:
        print_json(job.model_dump(mode="json"))
    else:
        say(job.id)


@commands.command(rich_help_panel=PANEL)
def predict(
    context: typer.Context,
    model: ModelRef,
    file: File,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file to write.")] = None,
    format: Annotated[
        Literal["csv", "jsonl", "parquet"] | None,
        typer.Option(help="By default, as the output's name ends, or csv."),
    ] = None,
    id_columns: Annotated[list[str] | None, typer.Option(help="Columns to carry over.")] = None,
    rounds: Annotated[int | None, typer.Option(help="Use only the first rounds.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add contributions.")] = False,
    as_json: Json = False,
    url: Url = None,
    columns: Columns = None,
    header: Header = None,
    sheet: Sheet = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    na_values: NaValues = None,
) -> None:
    """Predict each row of a file: a table on a terminal, and CSV in a pipe."""
    output = None if output == STANDARD_STREAM else output
    if as_json and format:
        raise typer.BadParameter("Give either --json or --format.")
    watched = output is None and sys.stdout.isatty()
    if watched and format == "parquet":
        raise typer.BadParameter("Parquet is not text. Pipe it, or give --output.")
    suffix = output.suffix.lower() if output else ""
    with connected(url) as client:
        rows, options = source(file), _options(context)
        if not format and (as_json or watched or suffix == ".json"):
            answer = client.predict(model, rows, **options)
            if output:
                write_file(output, [answer.model_dump_json(exclude_unset=True).encode()])
            else:
                print_predictions(answer, as_json=as_json)
            warn(answer.warnings)
            return
        with client.score_file(
            model, rows, format or _FORMATS.get(suffix, "csv"), **options
        ) as scored:
            if output:
                write_file(output, scored.chunks)
            elif watched:
                for line in b"".join(scored.chunks).splitlines():
                    say(line.decode())
            else:
                write_out(scored.chunks)
    warn(scored.warnings)


def _options(context: typer.Context) -> dict[str, Any]:
    """A list given once stays text, which the server splits at its commas."""
    options = {name: value for name, value in context.params.items() if name not in _LOCAL}
    for name, value in options.items():
        if isinstance(value, list | tuple):
            options[name] = value[0] if len(value) == 1 else list(value) or None
    return options
