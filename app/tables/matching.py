"""Matching the names in a request to the columns that a model needs."""

from collections.abc import Collection, Sequence

from stumpwise.app.tables.names import cell_error, counted, listed, match_names, near_miss, quoted
from stumpwise.app.tables.schema import Schema
from stumpwise.core.errors import DataError

# Of one name with another, in a request: the search for misspellings must not hold up others.
MOST_COMPARISONS = 5_000


class Matcher:
    def __init__(self, schema: Schema) -> None:
        self.needed = [column.name for column in schema.columns]
        self._inputs = schema.inputs
        self._known = {*schema.inputs, *schema.header, schema.target}
        self._not_needed = self._known.difference(self.needed)

    def find(self, names: Collection[str]) -> list[str | None]:
        """Which of `names` stands for each needed column."""
        found = match_names(self.needed, [name for name in names if name not in self._not_needed])
        return [found.get(name) for name in self.needed]

    def require(self, names: Sequence[str]) -> list[str]:
        found = self.find(names)
        absent = [name for name, match in zip(self.needed, found, strict=True) if match is None]
        if absent:
            raise self.absence(absent, names)
        return [name for name in found if name is not None]

    def strangers(self, names: Collection[str], found: Sequence[str | None]) -> list[str]:
        """The names that mean nothing to the model, and so may be misspellings."""
        used = set(found)
        return [name for name in names if name not in self._known and name not in used]

    def misspellings(self, absent: Sequence[str], strangers: list[str]) -> list[tuple[str, str]]:
        if not strangers:
            return []
        compared = absent[: max(1, MOST_COMPARISONS // len(strangers))]
        return [(name, wrong) for name in compared if (wrong := near_miss(name, strangers))]

    def absence(self, absent: Sequence[str], names: Sequence[str]) -> DataError:
        misspelt = self.misspellings(absent[:8], self.strangers(names, self.find(names)))
        if misspelt:
            fix = "Rename " + ", ".join(f"{quoted(b)} to {quoted(a)}" for a, b in misspelt) + "."
        else:
            fix = f"The rows have {listed(names) or 'no columns'}. Send null for an unknown value."
        noun = "feature" if len(absent) == 1 else "features"
        return DataError(f"No row has the {noun} {listed(absent)}, which the model needs. {fix}")

    def wrong_width(self, row: int, width: int) -> DataError:
        return DataError(
            f"Row {row + 1} has {counted(width, 'value')}, but the model takes "
            f"{len(self._inputs):,}: {listed(self._inputs)}. Send them in that order, "
            "or name your own with `columns`."
        )


def misspelling(row: int, name: str, wrong: str) -> DataError:
    return cell_error(
        row, name, f"it is absent, but the row has {quoted(wrong)}. Rename that, or send null."
    )
