"""Printing. Names, cells and messages are users' text: none may act as markup or an escape code."""

import json
import sys
from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def say(text: str) -> None:
    """A result."""
    print(printable(text))


def remark(text: str) -> None:
    """What is not a result goes to standard error, and so stays out of pipes."""
    print(printable(text), file=sys.stderr)


def print_json(value: object) -> None:
    # Escaping all but ASCII covers the control characters that JSON itself lets through.
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def print_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, show_header=header is not None, header_style="bold")
    rows = list(rows)
    for position, name in enumerate(header or ("", "")):
        numeric = header and all(isinstance(row[position], int | float | None) for row in rows)
        table.add_column(Text(_cell(name)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    # In a pipe, every row stays on one line.
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    with console.capture() as drawn:
        console.print(table)
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if 1e-3 <= abs(value) < 1e9 or not value else f"{value:.3g}"
    return "" if value is None else printable(str(value))
