"""Dates and times of day: reading one cell, and the features that a column of them gives.

A *moment* is a number of seconds since 1970, in UTC where the cell gives an offset.
"""

import re
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np

from stumpwise.core.arrays import Floats

Part = Literal["date", "month", "day", "weekday", "hour"]

DAY = 86_400
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {
    name: number for number, month in enumerate(_MONTHS, 1) for name in (month, month[:3])
} | {"sept": 9}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_DATE = 64

_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?\s?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<east>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?"
)
_time = re.compile(_TIME, re.I | re.A).fullmatch
_ORDINAL = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DATES = [
    re.compile(rf"{date}(?:(?:t|,? +){_TIME})?", re.I | re.A).fullmatch
    for date in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<next>\d\d?)(?P=mark){_YEAR}",
        # With dots the day comes first everywhere. 1.2.10 is more likely a version.
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        r"(?P<month>[a-z]{3,9})\.?[- ](?P<year>\d{4})",
        rf"{_WEEKDAY}{_ORDINAL}\.?[-/ ]?(?P<month>[a-z]{{3,9}})[.,]?[-/ ]?{_YEAR}",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)",
        rf"{_WEEKDAY}(?P<month>[a-z]{{3,9}})\.?[- ]{_ORDINAL},?[- ]{_YEAR}",
    )
]


def to_moment(text: str, day_first: bool) -> float | None:
    """The moment written in `text`. `day_first` matters only to the likes of 01/02/2024."""
    text = text.strip().replace("\u202f", " ")
    if len(text) > _LONGEST_DATE:
        return None
    match = next((found for date in _DATES if (found := date(text))), None)
    if match is None:
        return None
    fields = match.groupdict()
    if "first" in fields:
        order = ("day", "month") if day_first else ("month", "day")
        fields.update(zip(order, match.group("first", "next"), strict=True))
    month = _MONTH_NUMBERS.get(fields["month"].lower(), fields["month"])
    year = int(fields["year"])
    if len(fields["year"]) == 2:
        year += 2000 if year < 69 else 1900
    seconds = _seconds(match) if match["hour"] else 0.0
    try:
        midnight = datetime(year, int(month), int(fields.get("day", 1)), tzinfo=UTC)
    except ValueError:
        return None
    return None if seconds is None else (midnight - _EPOCH).days * DAY + seconds


def to_time(text: str) -> float | None:
    """The seconds since midnight written in `text`."""
    match = _time(text.strip().replace("\u202f", " "))
    seconds = _seconds(match) if match else None
    return None if seconds is None else seconds % DAY


def _seconds(time: re.Match[str]) -> float | None:
    hour, minute, second = int(time["hour"]), int(time["minute"]), int((time["second"] or "0")[:2])
    if hour > (12 if time["half"] else 23) or minute > 59 or second > 60:
        return None
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"].lower() == "pm")
    offset = int(time["zone_hours"] or 0) * 60 + int(time["zone_minutes"] or 0)
    return (hour * 60 + minute + (offset if time["east"] == "-" else -offset)) * 60.0 + second


def part_of(moments: Floats, part: Part) -> Floats:
    """Days since 1970, month (1-12), day of the month, weekday (Monday is 0) or hour (0-24)."""
    if part == "date":
        return moments / DAY
    known = ~np.isnan(moments)
    days, seconds = np.divmod(np.where(known, moments, 0).astype(np.int64), DAY)
    if part == "hour":
        return np.where(known, seconds / 3600, np.nan)
    if part == "weekday":
        return np.where(known, (days + 3) % 7, np.nan)
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    if part == "month":
        return np.where(known, months.astype(np.int64) % 12 + 1, np.nan)
    return np.where(known, days - months.astype("datetime64[D]").astype(np.int64) + 1, np.nan)


def parts_of_one(moment: float, parts: list[Part]) -> list[float]:
    """`part_of` for a single moment, where numpy's overhead would be most of a request."""
    days, seconds = divmod(int(moment), DAY)
    date = _EPOCH + timedelta(days=days)
    values = {
        "date": moment / DAY,
        "month": date.month,
        "day": date.day,
        "weekday": date.weekday(),
        "hour": seconds / 3600,
    }
    return [values[part] for part in parts]


def show_moment(moment: float) -> str:
    text = str(np.datetime64(round(moment), "s")).replace("T", " ")
    return text.removesuffix(":00").removesuffix(" 00:00")


def show_hour(hour: float) -> str:
    return show_moment(hour * 3600 % DAY).partition(" ")[2] or "00:00"
