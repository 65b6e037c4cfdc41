"""Parses many lines at the price of one.

Logs repeat a few layouts: the same characters in the same columns, but for digits. A regular expression is matched once
for each such shape, and tells in which columns all lines of that shape have their numbers.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from predictor.arrays import Floats, Ints

Rows: TypeAlias = NDArray[np.uint8]  # (lines, characters)
Match: TypeAlias = re.Match[bytes]

DAY_S = 86400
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
        piece_at_each_place = np.ndarray(len(text) - width + 1, f"V{width}", text, strides=(1,))
        yield members, piece_at_each_place[starts[members]].view(np.uint8).reshape(-1, width)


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
    groups = {name: text for name, text in match.groupdict().items() if text}
    time_s = decimal(rows, match, "time") if "time" in groups else np.zeros(len(rows))
    time_s *= -scale if "minus" in groups else scale
    if "minute" in groups:
        time_s += 60 * _minutes(rows, match, groups)
    if "day" in groups:
        time_s += DAY_S * _days(rows, match, groups, swap_day_and_month)
    return time_s


def _minutes(rows: Rows, match: Match, groups: dict[str, bytes]) -> Floats:
    """Since midnight in UTC; NaN for a minute that does not exist."""
    hour, minute = number(rows, match, "hour"), number(rows, match, "minute")
    if "half" in groups:
        hour = hour % 12 + (12 if groups["half"].lower() == b"p" else 0)
    minutes = 60 * hour + minute
    if "zone_sign" in groups:
        sign = -1 if groups["zone_sign"] == b"-" else 1
        minutes -= sign * (60 * number(rows, match, "zone_hour") + number(rows, match, "zone_minute"))
    return np.where(minute < 60, minutes, np.nan)


def _days(rows: Rows, match: Match, groups: dict[str, bytes], swap_day_and_month: bool) -> Floats:
    """Since 1970; NaN for what is no date."""
    year, month, day = number(rows, match, "year", 1970), number(rows, match, "month", 1), number(rows, match, "day")
    if swap_day_and_month:
        day, month = month, day
    if "month_name" in groups:
        month[:] = month_named(groups["month_name"].decode(errors="replace"))
    year[year < 100] += 2000
    is_date = np.isfinite(year) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(is_date, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    first_of_month = months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    return np.where(is_date, first_of_month + day - 1, np.nan)


def month_named(name: str) -> int:
    """From 1; 0 if it is no month."""
    return next((index for index, month in enumerate(_MONTHS, 1) if re.match(month, name, re.IGNORECASE)), 0)


def span(match: Match, group: str) -> tuple[int, int]:
    """Empty if the pattern has no such group, or it took no part."""
    return match.span(group) if group in match.re.groupindex and match[group] else (0, 0)


def rows_of(cells: Iterable[str], width: int) -> Rows:
    """Padded with NUL, or cut to fit."""
    return np.array([cell.encode() for cell in cells], f"S{width}").view(np.uint8).reshape(-1, width)


def single(match: Match) -> Rows:
    """The line of a match as one row."""
    return np.frombuffer(match.string, np.uint8)[np.newaxis]
