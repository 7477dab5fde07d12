"""The commands that send a table: train and predict. The server checks their options."""

import json
import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from stumpwise.app.cli.remote import (
    DEFAULT_URL,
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
from stumpwise.app.cli.reports import print_card
from stumpwise.app.cli.terminal import print_json, print_table, remark, say
from stumpwise.app.files import write_file
from stumpwise.core.options import Aggregate, Algorithm, Criterion, Loss, Sampling, Task

if TYPE_CHECKING:
    from stumpwise.app.client.client import ScoredFile, TableFormat

commands = typer.Typer()

_ROWS_ON_A_TERMINAL = 40
_FORMATS: dict[str, "TableFormat"] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}
# Parameters that steer the command. All others are options of the request.
_LOCAL = {"file", "model", "output", "format", "wait", "as_json", "url"}


def _column(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Columns")


def _learning(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Learning (Stumpwise chooses what is left out)")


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
    task: Annotated[Task | None, typer.Option(help="By default, as the target shows.")] = None,
    wait: Annotated[bool, typer.Option(help="--no-wait prints the job's id at once.")] = True,
    as_json: Json = False,
    url: Url = DEFAULT_URL,
    features: Annotated[list[str] | None, _column("Use only these: a,b or repeated.")] = None,
    ignore: Annotated[list[str] | None, _column("Leave these out.")] = None,
    categorical: Annotated[list[str] | None, _column("Treat these as categories.")] = None,
    weight: Annotated[str | None, _column("The column of row weights.")] = None,
    algorithm: Annotated[Algorithm | None, _learning("The variant of AdaBoost.")] = None,
    n_estimators: Annotated[int | None, _learning("The number of rounds.")] = None,
    max_depth: Annotated[int | None, _learning("1 makes stumps.")] = None,
    learning_rate: Annotated[float | None, _learning("Above 0 and at most 2.")] = None,
    min_samples_leaf: Annotated[int | None, _learning("The fewest rows in a leaf.")] = None,
    max_features: Annotated[str | None, _learning("A count, a share, sqrt or log2.")] = None,
    criterion: Annotated[Criterion | None, _learning("What a split reduces.")] = None,
    loss: Annotated[Loss | None, _learning("For r2.")] = None,
    class_weight: Annotated[str | None, _learning('balanced, or {"yes": 5}.')] = None,
    sampling: Annotated[Sampling | None, _learning("How a tree sees the weights.")] = None,
    aggregate: Annotated[Aggregate | None, _learning("How the trees combine.")] = None,
    margin: Annotated[float | None, _learning("For textbook on a quantity.")] = None,
    threshold: Annotated[float | None, _learning("For rt.")] = None,
    draws: Annotated[str | None, _learning("JSON lists that replay resampling.")] = None,
    min_category_rows: Annotated[int | None, _learning("Rarer ones count as missing.")] = None,
    calibrate: Annotated[bool | None, _learning("Scale the probabilities.")] = None,
    stop_when_perfect: Annotated[bool | None, _learning("End at a faultless tree.")] = None,
    random_state: Annotated[int | None, _learning("The seed; 0 by default.")] = None,
    max_seconds: Annotated[float | None, _learning("Keep the best model so far.")] = None,
    test_fraction: Annotated[float | None, _learning("The share held out.")] = None,
    test_dataset: Annotated[str | None, _learning("A stored dataset to test on.")] = None,
    baselines: Annotated[bool | None, _learning("Also measure simpler models.")] = None,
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
    url: Url = DEFAULT_URL,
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
    with connected(url) as client:
        if as_json or (output and not format and output.suffix.lower() == ".json"):
            answer = client.predict(model, source(file), **_options(context))
            if output:
                write_file(output, [answer.model_dump_json(exclude_unset=True).encode()])
            else:
                print_json(answer.model_dump(mode="json", exclude_unset=True))
            warn(answer.warnings)
            return
        tabulate = watched and format is None
        named: TableFormat = _FORMATS.get(output.suffix.lower(), "csv") if output else "csv"
        wanted: TableFormat = "jsonl" if tabulate else format or named
        with client.score_file(model, source(file), wanted, **_options(context)) as scored:
            if output:
                write_file(output, scored.chunks)
            elif watched:
                _show(scored, tabulate=tabulate)
            else:
                write_out(scored.chunks)
    warn(scored.warnings)


def _show(scored: "ScoredFile", *, tabulate: bool) -> None:
    lines = b"".join(scored.chunks).splitlines()
    if not tabulate:
        for line in lines:
            say(line.decode())
        return
    records = [json.loads(line) for line in islice(lines, _ROWS_ON_A_TERMINAL)]
    # With many classes, a column for each would not fit.
    for record in records:
        shares = [record.pop(key) for key in list(record) if key.startswith("probability_")]
        record |= {"probability": max(shares)} if shares else {}
    print_table(list(records[0]), [list(record.values()) for record in records])
    if len(lines) > len(records):
        remark(f"{len(lines) - len(records):,} more rows. Pipe them, or give --output FILE.")


def _options(context: typer.Context) -> dict[str, Any]:
    """A list given once stays text, which the server splits at its commas."""
    options = {name: value for name, value in context.params.items() if name not in _LOCAL}
    for name, value in options.items():
        if isinstance(value, list | tuple):
            options[name] = value[0] if len(value) == 1 else list(value) or None
    return options
