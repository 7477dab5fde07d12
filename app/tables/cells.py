"""What one cell means. Every path, from one JSON record to a file of gigabytes, ends here.

A number's *decimal mark* matters only to *ambiguous* cells such as 1,234 and 1.234. A cell's
*key* is the text by which it is known as a category.
"""

import math
import re

from stumpwise.app.tables.names import folded, plainly_typed, trimmed
from stumpwise.app.tables.options import DecimalMark

Cell = bool | int | float | str | None

# These mean "missing" among numbers, booleans and dates. Among words they may be real.
MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "nat", "null", "none", "nil", "missing"}
    | {"?", "-", "--", "–", "—", ".", "..", "\\n", "(null)"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
BOOLEANS = ("false", "true")

AMBIGUOUS = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
ZERO_PADDED = r"^[+-]?0[0-9]"

_ambiguous = re.compile(AMBIGUOUS).match
_zero_padded = re.compile(ZERO_PADDED).match
_plain = re.compile(
    r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)", re.I | re.A
).fullmatch
_whole = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:\.0*)?").fullmatch
_fraction = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-][0-9]+)?").fullmatch
_point_fraction = re.compile(r"-?[0-9]+\.[0-9]+").fullmatch
_dressed = re.compile(
    r"(?P<open>\()?(?P<sign>[+-])?(?:[$€£¥₹] ?)?(?P<inner_sign>-)?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9])?)(?P<exponent>[eE][+-]?[0-9]{1,3})?"
    r" ?(?P<unit>[$€£¥₹%])?(?P<last_sign>-)?(?(open)\))"
).fullmatch
_with_unit = re.compile(r"(.*[0-9]) ?((?:[^\W\d_]|°)[^\s\d]{0,11})").fullmatch
_LONGEST_NUMBER = 400


def _grouped_digits(mark: str, separators: str) -> re.Pattern[str]:
    # Groups of two before the last are the Indian way: 12,34,567.
    groups = rf"[1-9][0-9]{{0,2}}(?P<s>[{separators}])(?:[0-9]{{3}}(?P=s))*[0-9]{{3}}"
    indian = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    return re.compile(rf"(?P<whole>[0-9]*|{groups}{indian})(?:[{mark}](?P<fraction>[0-9]+))?")


_DIGITS = {".": _grouped_digits(".", ",' "), ",": _grouped_digits(",", ".' ")}


def is_marker(text: str) -> bool:
    return text.strip().lower() in MARKERS


def is_ambiguous(text: str) -> bool:
    return _ambiguous(text) is not None


def is_zero_padded(text: str) -> bool:
    return _zero_padded(text) is not None


def to_number(text: str, decimal: DecimalMark = ".") -> float | None:
    """The number written in `text`, NaN for a marker of a gap, and `None` for anything else."""
    text = text.strip()
    if _plain(text) and (decimal == "." or not is_ambiguous(text)):
        return float(text)
    if text.lower() in MARKERS:
        return math.nan
    number = _read_with(text, decimal)
    return _read_with(text, "," if decimal == "." else ".") if number is None else number


def _read_with(text: str, decimal: DecimalMark) -> float | None:
    dressed = _dressed(plainly_typed(text)) if len(text) < _LONGEST_NUMBER else None
    digits = dressed and _DIGITS[decimal].fullmatch(dressed["digits"])
    if not dressed or not digits:
        return None
    signs = [sign for sign in dressed.group("open", "sign", "inner_sign", "last_sign") if sign]
    if len(signs) > 1:
        return None
    exponent = int((dressed["exponent"] or "e0")[1:]) - 2 * (dressed["unit"] == "%")
    whole = re.sub("[^0-9]", "", digits["whole"])
    number = float(f"{whole}.{digits['fraction'] or 0}e{exponent}")
    return -number if signs and signs != ["+"] else number


def unit_of(text: str) -> str | None:
    """The unit in a cell such as 39.1 mm."""
    match = _with_unit(text.strip()) if len(text) < _LONGEST_NUMBER else None
    return match[2] if match and to_number(match[1]) is not None else None


def decimal_shown(text: str) -> DecimalMark | None:
    """The decimal mark that a cell proves, by being a number with one and not with the other."""
    if "." not in text and "," not in text:
        return None
    if _point_fraction(text):
        return None if is_ambiguous(text) else "."
    point, comma = _read_with(text.strip(), "."), _read_with(text.strip(), ",")
    if (point is None) == (comma is None):
        return None
    return "." if comma is None else ","


def as_text(cell: bool | int | float | str) -> str:
    """A typed cell as text that reads back as the same value under either decimal mark."""
    if isinstance(cell, bool):
        return BOOLEANS[cell]
    text = str(cell)
    if isinstance(cell, float):
        return "" if math.isnan(cell) else text + "0" * is_ambiguous(text)
    return text


def key_of(cell: Cell) -> str | None:
    """The category that a cell stands for: 1, 1.0 and " 1" are one, as are true and TRUE.

    Leading zeros are kept, so 007 is not 7. An empty cell has no key.
    """
    if cell is None:
        return None
    text = trimmed(as_text(cell)).replace("\r\n", "\n")
    if whole := _whole(text):
        return "0" if whole[1] == "-0" else whole[1]
    if _fraction(text) and math.isfinite(number := float(text)):
        return str(int(number)) if number.is_integer() else repr(number)
    return text.lower() if text.lower() in BOOLEANS else text or None


def loose_key(key: str, decimal: DecimalMark = ".") -> str:
    """What is left of a key without its letter case, or its way of writing a number."""
    if not _whole(key) and not is_zero_padded(key):
        number = to_number(key, decimal)
        if number is not None and math.isfinite(number):
            return key_of(number) or key
    return folded(key)


class Gaps:
    """The further markers of a missing value that `na_values` names."""

    def __init__(self, na_values: tuple[str, ...]) -> None:
        self.keys = frozenset(key for value in na_values if (key := key_of(value)))
        numbers = (
            to_number(value) for value in na_values if not is_ambiguous(value) or "." in value
        )
        self.numbers = [n for n in numbers if n is not None and not math.isnan(n)]

    def __contains__(self, text: str) -> bool:
        return bool(self.keys) and self.key_of(text) is None

    def key_of(self, cell: Cell) -> str | None:
        """The cell's key, or `None` for a gap."""
        key = key_of(cell)
        if key is None or key in self.keys:
            return None
        written = self.numbers and not is_ambiguous(key) and not is_zero_padded(key)
        return None if written and to_number(key) in self.numbers else key


class Codes:
    """Finds a category's code: by its key, or else loosely when exactly one category fits."""

    def __init__(self, categories: list[str], decimal: DecimalMark = ".") -> None:
        self._decimal = decimal
        self.exact = {category: code for code, category in enumerate(categories)}
        self._loose: dict[str, int | None] = {}
        for code, category in enumerate(categories):
            loose = loose_key(key_of(category) or "", decimal)
            self._loose[loose] = None if loose in self._loose else code

    def find(self, key: str) -> int | None:
        code = self.exact.get(key)
        return self._loose.get(loose_key(key, self._decimal)) if code is None else code
