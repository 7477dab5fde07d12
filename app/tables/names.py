"""Finding columns by name, and quoting users' text in messages."""

import difflib
import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from stumpwise.core.errors import DataError

_SHOWN_CHARACTERS = 60
_SHOWN_ITEMS = 8
# Comparing names costs the product of their numbers and lengths.
_COMPARED_NAMES = 2_000
_COMPARED_CHARACTERS = 100
_TYPOGRAPHY = str.maketrans("\u2018’“”–—−", "''\"\"---", "\u200b\ufeff") | {
    wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)
}


def quoted(value: object) -> str:
    """A value as it appears in a message: short, on one line and safe to encode."""
    text = str(value)
    if len(text) > _SHOWN_CHARACTERS:
        text = text[:_SHOWN_CHARACTERS] + "…"
    return json.dumps(text, ensure_ascii=False).encode(errors="replace").decode()


def listed(values: Collection[object]) -> str:
    shown = ", ".join(quoted(value) for value in list(values)[:_SHOWN_ITEMS])
    more = len(values) - _SHOWN_ITEMS
    return f"{shown} and {more:,} more" if more > 0 else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cell_error(position: int, column: str, problem: str) -> DataError:
    return DataError(f"Row {position + 1}, column {quoted(column)}: {problem}")


def trimmed(text: str) -> str:
    """Without the spaces around it, and with accents in one form whichever system typed them."""
    return unicodedata.normalize("NFC", text.strip().strip("\0\ufeff\u200b").strip())


def plainly_typed(text: str) -> str:
    """With ordinary spaces, quotation marks, dashes and letter widths."""
    return " ".join((text if text.isascii() else trimmed(text).translate(_TYPOGRAPHY)).split())


def folded(name: str) -> str:
    return plainly_typed(name).casefold()


def match_names(wanted: Sequence[str], present: Collection[str]) -> dict[str, str]:
    """For each wanted name, the same name in `present`, or the only one in another letter case."""
    exact = set(wanted).intersection(present)
    found = {name: name for name in exact}
    if len(exact) < len(wanted):
        for simplify in (trimmed, folded):
            taken = set(found.values())
            offers = _grouped((simplify(name), name) for name in present if name not in taken)
            asks = _grouped((simplify(name), name) for name in wanted if name not in found)
            for key, names in asks.items():
                if len(names) == 1 and len(offers.get(key, ())) == 1:
                    found[names[0]] = offers[key][0]
    return found


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, name in pairs:
        groups.setdefault(key, []).append(name)
    return groups


def near_miss(name: str, others: Sequence[str]) -> str | None:
    """The one of `others` that looks most like a misspelling of `name`."""
    bare = {_bare(other): other for other in others[:_COMPARED_NAMES]}
    wanted = _bare(name)
    close = difflib.get_close_matches(wanted, bare, n=1, cutoff=0.75)
    if not close and len(wanted) <= 3:
        # One slip is a third of so short a name.
        alike = [other for other in bare if abs(len(other) - len(wanted)) <= 1]
        close = difflib.get_close_matches(wanted, alike, n=1, cutoff=0.66)
    return bare[close[0]] if close else None


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", folded(name[:_COMPARED_CHARACTERS])) or name[:1]


def find_column(name: str, names: Sequence[str], role: str = "column") -> str:
    if found := match_names([name], names):
        return found[name]
    nearest = near_miss(name, names)
    hint = f"Did you mean {quoted(nearest)}? " if nearest else ""
    if names and names[0] == "x0":
        hint += "If the table has no header, name its columns with `columns`. "
    raise DataError(
        f"The {role} {quoted(name)} is not in the table. {hint}Its columns are {listed(names)}."
    )
