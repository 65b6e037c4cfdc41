"""Parses many lines at the price of one.

Logs repeat a few layouts: the same characters in the same columns, but for digits. A regular expression is matched once
for each such shape, and tells in which columns all lines of that shape have their numbers.
"""

import re
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from predictor.arrays import Floats, Ints

Rows: TypeAlias = NDArray[np.uint8]  # (lines, characters)
Match: TypeAlias = re.Match[bytes]

DAYS_FROM_1899_TO_1970 = 25569  # spreadsheets and PEAK count days from 30 December 1899
LOWER_CASE = 0x20  # a bit that is set in digits as well
_MONTHS = re.findall(r"\S+", "jan feb m.{0,2}r apr ma[iy] jun jul aug sep o[ck]t nov de[cz]")  # English and German
_POWERS_OF_TEN = 10.0 ** np.arange(23, -1, -1)
# Sums of 1,024 bytes times these stay below 2**53, so they are exact.
_FINGERPRINT = np.array([pow(48271, power, (1 << 35) - 31) for power in range(3, 1027)], np.float64)


def by_width(text: bytes, starts: Ints, ends: Ints, widest: int) -> Iterator[tuple[Ints, Rows]]:
    """Groups the pieces text[start:end] that are not empty by width: which they are, and their rows, cut to fit."""
    widths = np.minimum(ends - starts, widest)
    for width in filter(None, np.bincount(widths).nonzero()[0].tolist()):
        (members,) = (widths == width).nonzero()
        every = np.ndarray(len(text) - width + 1, f"V{width}", text, strides=(1,))
        yield members, every[starts[members]].view(np.uint8).reshape(-1, width)


def by_shape(
    rows: Rows, parse: Callable[[int], tuple[Match, int] | None], hexadecimal: bool = False
) -> Iterator[tuple[Ints, Rows, Match]]:
    """Groups rows by shape: which they are, their rows, and the match of the first.

    `parse` gives a row's match and how many characters make up its shape, or None.
    """
    shapes, left = _digits_alike(rows, hexadecimal), np.arange(len(rows))
    while len(left):
        if (parsed := parse(int(left[0]))) is None:
            left = left[1:]
            continue
        match, width = parsed[0], min(parsed[1], rows.shape[1])
        beginnings = np.ascontiguousarray(_take(shapes, left)[:, :width])
        if beginnings.tobytes() == beginnings[0].tobytes() * len(left):
            yield left, _take(rows, left), match
            return
        same = beginnings.view(f"S{width}").ravel() == beginnings[0].tobytes()
        members, left = left[same], left[~same]
        yield members, _take(rows, members), match


def _take(rows: Rows, members: Ints) -> Rows:
    """Without a copy if they are all."""
    return rows if len(members) == len(rows) else rows.take(members, axis=0)


def _digits_alike(rows: Rows, hexadecimal: bool) -> Rows:
    """Every digit becomes 0, and other characters stay distinct."""
    shifted = rows - np.uint8(ord("0"))
    other = shifted > 9
    if hexadecimal:
        other &= (rows | LOWER_CASE) - np.uint8(ord("a")) > 5
    shifted *= other.view(np.uint8)
    return shifted


def number(rows: Rows, match: Match, group: str, absent: float = 0) -> Floats:
    """The decimal digits in a group's columns; NaN where one is not a digit."""
    start, end = span(match, group)
    return _digits(rows, [*range(start, end)]) if start < end else np.full(len(rows), absent, np.float64)


def decimal(rows: Rows, match: Match, whole: str) -> Floats:
    """The number in the groups `whole` and `fraction`."""
    before, after = (range(*span(match, group)) for group in (whole, "fraction"))
    if len(before) + len(after) > 15:  # more digits than a float holds exactly
        return number(rows, match, whole) + number(rows, match, "fraction") / 10.0 ** len(after)
    return _digits(rows, [*before, *after]) / 10.0 ** len(after)


def _digits(rows: Rows, columns: list[int]) -> Floats:
    digits = rows.T[columns] - np.uint8(ord("0"))
    values: Floats = _POWERS_OF_TEN[-len(columns) :].dot(digits.astype(np.float64))
    if digits.max() > 9:
        values[(digits > 9).any(axis=0)] = np.nan
    return values


def fingerprint(rows: Rows, match: Match, *groups: str) -> Floats:
    """A number that is the same for rows with the same text in these groups."""
    columns = [column for group in groups for column in range(*span(match, group))]
    numbers: Floats = _FINGERPRINT[: len(columns)].dot(rows.T[columns].astype(np.float64))
    return numbers


def seconds(rows: Rows, match: Match, scale: float = 1, swap_day_and_month: bool = False) -> Floats:
    """The time in the groups `minus`, `time` and `fraction`, and in those of a date. No zone means UTC."""
    time_s = decimal(rows, match, "time") * (-scale if any(span(match, "minus")) else scale)
    if "minute" not in match.re.groupindex:
        return time_s
    groups = {name: text for name, text in match.groupdict().items() if text}
    year, month, day, hour, minute = (
        number(rows, match, name, absent)
        for name, absent in (("year", 1970), ("month", 1), ("day", 1), ("hour", 0), ("minute", 0))
    )
    if swap_day_and_month:
        day, month = month, day
    if "month_name" in groups:
        month[:] = month_named(groups["month_name"].decode(errors="replace"))
    if "half" in groups:
        hour = hour % 12 + 12 * (groups["half"].lower() == b"p")
    zone_minutes = number(rows, match, "zone_hour") * 60 + number(rows, match, "zone_minute")
    time_s += 60 * (60 * hour + minute - (-zone_minutes if groups.get("zone_sign") == b"-" else zone_minutes))
    months = np.nan_to_num((np.where(year < 100, year + 2000, year) - 1970) * 12 + month - 1)
    time_s += (
        months.astype(np.int64).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) + day - 1
    ) * 86400 + 0 * year
    time_s[~((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (minute < 60))] = np.nan
    return time_s


def month_named(name: str) -> int:
    """From 1; 0 if it is no month."""
    return next((index for index, month in enumerate(_MONTHS, 1) if re.match(month, name, re.IGNORECASE)), 0)


def span(match: Match, group: str) -> tuple[int, int]:
    """Empty if the pattern has no such group, or it took no part."""
    return match.span(group) if group in match.re.groupindex and match[group] else (0, 0)


def single(match: Match) -> Rows:
    """The line of a match as one row."""
    return np.frombuffer(match.string, np.uint8)[np.newaxis]
