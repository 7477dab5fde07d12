"""What a model knows of its table. It travels in the model file, so it is checked on the way in.

A *column* is the user's. A *feature* is the core's: a date column gives several.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    model_validator,
)

from stumpwise.app.tables import dates
from stumpwise.app.tables.cells import BOOLEANS, Cell, Codes, as_text, key_of
from stumpwise.app.tables.names import listed, quoted, trimmed
from stumpwise.app.tables.options import DecimalMark
from stumpwise.core.arrays import MAX_CATEGORIES, Flags
from stumpwise.core.errors import OptionError
from stumpwise.core.options import Task

ColumnType = Literal["numeric", "categorical", "boolean", "date", "time"]
Label = StrictBool | Annotated[StrictInt, Field(ge=-(2**63), lt=2**63)] | StrictFloat | StrictStr

_SECONDS_IN_10_000_YEARS = 3.2e11


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Column(_Strict):
    name: str
    type: ColumnType
    # A category's code is its position.
    categories: list[str] = Field(default=[], max_length=MAX_CATEGORIES)
    parts: list[dates.Part] = []
    # How training wrote its values, for later cells that could be read both ways.
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    unit: str | None = None  # what may follow each number, such as mm

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.categories) != (self.type in ("categorical", "boolean")):
            raise ValueError("categorical and boolean columns, and no others, list categories")
        if self.type == "boolean" and tuple(self.categories) != BOOLEANS:
            raise ValueError("the categories of a boolean column are false and true")
        if bool(self.parts) != (self.type in ("date", "time")):
            raise ValueError("date and time columns, and no others, list parts")
        if _repeats(self.categories) or _repeats(self.parts):
            raise ValueError("a category or a part is listed twice")
        return self

    def codes(self) -> Codes:
        codes = Codes(self.categories, self.decimal or ".")
        if self.type == "boolean":
            codes.exact.update({"0": 0, "1": 1})
        return codes


@dataclass(frozen=True)
class Feature:
    name: str
    column: int  # a position in `Schema.columns`
    categories: tuple[str, ...] | None = None
    part: dates.Part | None = None

    def show(self, value: float) -> str:
        """A value or threshold of this feature, as its user would write it."""
        if math.isnan(value):
            return "missing"
        if self.categories is not None and 0 <= value < len(self.categories):
            return self.categories[int(value)]
        if self.part == "date" and abs(value) < _SECONDS_IN_10_000_YEARS / dates.DAY:
            return dates.show_moment(value * dates.DAY)
        if self.part == "hour" and 0 <= value < 24:
            return dates.show_hour(value)
        return f"{value:.12g}"


class Schema(_Strict):
    task: Task
    target: str
    classes: list[Label] | None = None
    # Every column offered to training, in order, even those that were then left out.
    inputs: list[str]
    columns: list[Column] = Field(min_length=1)
    weight: str | None = None
    # All of the training table's columns. They name those of a like file that has no header.
    header: list[str] = []
    na_values: list[str] = []
    target_decimal: DecimalMark | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [column.name for column in self.columns]
        if _repeats(names) or _repeats([*self.inputs, self.target]):
            raise ValueError("a column is listed twice")
        if not set(names) <= set(self.inputs):
            raise ValueError("a column is not among the inputs")
        if (self.classes is None) != (self.task == "regression"):
            raise ValueError("classification, and no other task, lists classes")
        if self.classes is not None:
            if len(self.classes) < 2 or len(set(self.classes)) < len(self.classes):
                raise ValueError("classes must be two or more different labels")
            if len(set(map(type, self.classes))) > 1:
                raise ValueError("classes must all be of one type")
        return self

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        features = []
        for position, column in enumerate(self.columns):
            if not column.parts:
                features.append(Feature(column.name, position, tuple(column.categories) or None))
            for part in column.parts:
                whole = part == "date" or column.type == "time"
                name = column.name if whole else f"{column.name} ({part})"
                categories = dates.WEEKDAYS if part == "weekday" else None
                features.append(Feature(name, position, categories, part))
        return tuple(features)

    @property
    def categorical(self) -> Flags:
        return np.array([feature.categories is not None for feature in self.features])

    @cached_property
    def _class_codes(self) -> Codes:
        labels = [as_text(label) for label in self.classes or ()]
        return Codes(labels, self.target_decimal or ".")

    def find_class(self, label: Cell) -> int | None:
        """The code of a label in any format: "1" finds 1, and "TRUE" finds true."""
        codes, key = self._class_codes, key_of(label)
        if label is None or key is None:
            return None
        if self.classes == [False, True] and key in ("0", "1"):
            return int(key)
        code = codes.exact.get(trimmed(as_text(label)))
        return codes.find(key) if code is None else code

    def class_code(self, label: Cell) -> int:
        code = self.find_class(label)
        if code is None:
            raise OptionError(
                f"{quoted(label)} is not a class of {quoted(self.target)}. "
                f"Its classes are {listed(self.classes or ())}."
            )
        return code


def _repeats(values: list[str] | list[dates.Part]) -> bool:
    return len(set(values)) < len(values)
