"""Reading the target: which task it poses, and its classes or quantities."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from stumpwise.app.tables import cells
from stumpwise.app.tables.columns import Reading, Source, checked, read_numbers
from stumpwise.app.tables.inference import likely_type, spaced, strays_are_slips
from stumpwise.app.tables.names import quoted, trimmed
from stumpwise.app.tables.options import DecimalMark, Limits
from stumpwise.app.tables.schema import Label
from stumpwise.core.arrays import Floats
from stumpwise.core.errors import DataError
from stumpwise.core.options import Task

_MOST_CODES = 20
_MOST_AMBIGUOUS_VALUES = 100
_SAMPLED_ROWS = 2_000
_bare_number = re.compile(r"[+−-]?[0-9.,' ]*[0-9.]([eE][+-]?[0-9]+)?").fullmatch


@dataclass(frozen=True)
class Target:
    """`values` holds quantities or class codes, with NaN where a row has no target."""

    task: Task
    values: Floats
    classes: list[Label] | None = None
    decimal: DecimalMark | None = None


def read_target(source: Source, task: Task | None, limits: Limits) -> Target:
    kind = likely_type(source)
    if task == "regression":
        return _quantities(source, read_numbers(source))
    # Asked of polars first, so that millions of labels never become Python objects.
    n_distinct = source.series.n_unique() if source.is_text or task else 0
    if (kind != "numeric" or task) and n_distinct > 10 * limits.max_classes + 100:
        raise _too_many_classes(source, n_distinct, limits)
    if kind != "numeric":
        return _classes(source, _written_labels(source, booleans=kind == "boolean"), limits)
    reading = read_numbers(source)
    sent_as_text = source.is_text and source.notation.typed
    if task is None and reading.strays.size and strays_are_slips(source, reading):
        checked(source, reading, "a number", "If it is a class, say task=classification.")
    if reading.strays.size:
        return _classes(source, _written_labels(source), limits)
    known = reading.values[~np.isnan(reading.values)]
    if not known.size:
        raise _no_target(source)
    spelt = sent_as_text or (source.is_text and _would_lose_digits(source))
    if (task or _task_of(source, known, spelt=spelt)) == "regression":
        return _quantities(source, reading)
    if spelt or (source.is_text and _would_change_labels(source)):
        return _classes(source, _written_labels(source), limits)
    checked(source, reading, "a number")
    return _classes(source, _number_labels(source, reading), limits, reading.decimal)


def _quantities(source: Source, reading: Reading) -> Target:
    values = checked(source, reading, "a number", "For classes, say task=classification.")
    if np.isnan(values).all():
        raise _no_target(source)
    return Target("regression", values, decimal=reading.decimal)


def _would_lose_digits(source: Source) -> bool:
    return bool(source.series.str.contains(r"^\s*(0[0-9]+|-?[0-9]{19,})\s*$").any())


def _would_change_labels(source: Source) -> bool:
    """Whether they are more than numbers, as 10% and the grade 2- are, or 1.10 beside 1.1."""
    pairs = zip(source.distinct.cells, source.keys, strict=True)
    texts = {trimmed(cell): key for cell, key in pairs if key and not cells.is_marker(key)}
    fractions = [key for key in texts.values() if "." in key]
    return len(set(fractions)) < len(fractions) or not all(map(_bare_number, texts))


def _task_of(source: Source, known: Floats, *, spelt: bool) -> Task:
    values = np.unique(known[spaced(len(known), _SAMPLED_ROWS)])
    if len(values) <= _MOST_AMBIGUOUS_VALUES:
        values = np.unique(known)
    if len(values) == 2:
        return "classification"
    if len(values) > _MOST_AMBIGUOUS_VALUES or (values != np.floor(values)).any():
        return "regression"
    if spelt or (len(values) <= _MOST_CODES and (values == np.arange(len(values))).all()):
        return "classification"
    raise DataError(
        f"The target {quoted(source.name)} holds whole numbers from {values[0]:g} to "
        f"{values[-1]:g} ({len(values)} different), which could be classes or a quantity. "
        "Say which with task=classification or task=regression."
    )


def _number_labels(source: Source, reading: Reading) -> list[Label | None]:
    """The label of each distinct cell: ints or floats, as they were sent."""
    numbers = source.distinct.gather(reading.values)
    pairs = [
        (cell, None if np.isnan(number) else number + 0.0)
        for cell, number in zip(source.distinct.cells, numbers, strict=True)
    ]
    if source.series.dtype == pl.Int64:
        return [None if number is None else cell for cell, number in pairs]
    if source.is_text and all(n is None or _is_integer(cell) for cell, n in pairs):
        return [None if number is None else int(cell.strip()) for cell, number in pairs]
    return [number for _, number in pairs]


def _is_integer(text: str) -> bool:
    return text.strip().removeprefix("-").removeprefix("+").isdecimal() and len(text.strip()) < 19


def _written_labels(source: Source, *, booleans: bool = False) -> list[Label | None]:
    """The label of each distinct cell: booleans if all are, or else text as it was written."""
    keys = source.keys
    if booleans and not (source.is_text and source.notation.typed):
        present = [None if key is None or cells.is_marker(key) else key for key in keys]
        if set(present) <= {None, *cells.BOOLEANS}:
            return [None if key is None else key == "true" for key in present]
    pairs = zip(source.distinct.cells, keys, strict=True)
    return [None if key is None else trimmed(cells.as_text(cell)) for cell, key in pairs]


def _classes(
    source: Source, labels: list[Label | None], limits: Limits, decimal: DecimalMark | None = None
) -> Target:
    found = {label for label in labels if label is not None}
    if not found:
        raise _no_target(source)
    if len(found) == 1:
        raise DataError(
            f"The target {quoted(source.name)} has only one class, "
            f"{quoted(cells.as_text(found.pop()))}. Training needs rows of at least two classes."
        )
    if len(found) > limits.max_classes:
        raise _too_many_classes(source, len(found), limits)
    classes = sorted(found)
    codes: dict[Label | None, int] = {label: code for code, label in enumerate(classes)}
    values = source.distinct.spread([codes.get(label) for label in labels])
    return Target("classification", values, classes, decimal)


def _too_many_classes(source: Source, n_classes: int, limits: Limits) -> DataError:
    return DataError(
        f"The target {quoted(source.name)} has {n_classes:,} classes, and the limit is "
        f"{limits.max_classes:,}. If it is a quantity, say task=regression; otherwise merge "
        "rare classes or raise STUMPWISE_MAX_CLASSES."
    )


def _no_target(source: Source) -> DataError:
    return DataError(f"The target {quoted(source.name)} has no value in any row.")
