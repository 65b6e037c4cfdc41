"""Reads a table's plain rows many at a time, about four times as fast as `numpy.loadtxt`."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from firmware_bridge.logs import shapes
from firmware_bridge.logs.tables.layout import Layout
from predictor.arrays import Floats, Ints

MISSING = ("", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none")
_NUMBER = re.compile(
    rb' *"?(?:(?P<number>(?P<minus>-?)(?P<whole>\d{1,20})(?:(?P<mark>[.,])(?P<fraction>\d{0,20}))?'
    rb'(?P<power>e[-+]?\d\d?)?)|%s)"? *' % "|".join(MISSING).encode(),
    re.IGNORECASE,
)
_WIDEST_CELL = 64
_ABSENT = np.inf  # a cell that plainly holds nothing; NaN is one that needs a closer look


def read_in_bulk(
    text: bytes, layout: Layout, dates: Callable[[shapes.Rows], Floats] | None, thousands: str
) -> tuple[Floats, Floats, Iterator[tuple[int, bytes]]]:
    """Each line's time and speed as written, and the lines that were not plain. Those have NaN for both."""
    text = _single_spaced(text) if layout.separator == " " else text
    marks, line_marks = _marks(text, layout.separator)
    counts, ends = np.diff(line_marks), marks[line_marks[1:]]
    plain = counts == len(layout.header)
    if not plain.all():
        plain |= (counts == len(layout.header) + 1) & (marks[line_marks[1:] - 1] == ends - 1)  # a separator at the end
    if b"\0" in text:
        plain &= np.frombuffer(text, np.uint8).take(ends - 1) != 0
    first = line_marks[:-1][plain]

    def cells(first_column: int, last_column: int, parse: Callable[[shapes.Rows], Floats]) -> Floats:
        return _parsed(text, marks[first + first_column] + 1, marks[first + last_column + 1], parse)

    times, speeds = np.full((2, len(plain)), np.nan)
    speeds[plain] = cells(layout.speed, layout.speed, partial(_numbers, ""))
    if layout.date in (None, layout.time - 1):
        times[plain] = cells(
            layout.time - (layout.date is not None), layout.time, dates or partial(_numbers, thousands)
        )
    (odd,) = (~np.isfinite(times) | np.isnan(speeds)).nonzero()
    times[odd] = speeds[odd] = speeds[speeds == _ABSENT] = np.nan
    odd = odd[ends[odd] - marks[line_marks[odd]] > counts[odd]]  # an empty row is nothing but separators
    lines = zip(odd.tolist(), (marks[line_marks[odd]] + 1).tolist(), ends[odd].tolist(), strict=True)
    return times, speeds, ((index, text[start:end]) for index, start, end in lines)


def _single_spaced(text: bytes) -> bytes:
    """Aligned columns with one space between them, and none before the first."""
    buffer = np.frombuffer(b"\n" + text.replace(b"\t", b" "), np.uint8)
    blank = buffer == ord(" ")
    return bytes(buffer[1:][~(blank[1:] & (blank[:-1] | (buffer[:-1] == ord("\n"))))].tobytes())


def _marks(text: bytes, separator: str) -> tuple[Ints, Ints]:
    """The places of separators and line ends, and which of them are line ends. Both begin with one before the text."""
    buffer = np.frombuffer(text, np.uint8)
    is_mark = (buffer == ord(separator)) | (buffer == ord("\n"))
    if b'"' in text and separator != " ":
        # A stray quote must not reach into the next line.
        quotes = (buffer == ord('"')).cumsum(dtype=np.int32)
        quotes -= np.maximum.accumulate(np.where(buffer == ord("\n"), quotes, 0))
        is_mark &= quotes % 2 == 0
    marks = np.concatenate(([-1], is_mark.nonzero()[0]))
    return marks, np.concatenate(([0], (buffer.take(marks[1:]) == ord("\n")).nonzero()[0] + 1))


def _parsed(text: bytes, starts: Ints, ends: Ints, parse: Callable[[shapes.Rows], Floats]) -> Floats:
    values = np.full(len(starts), _ABSENT)
    for members, rows in shapes.by_width(text, starts, ends, _WIDEST_CELL):
        values[members] = parse(rows) if rows.shape[1] < _WIDEST_CELL else np.nan
    return values


def _numbers(thousands: str, rows: shapes.Rows) -> Floats:
    def shape(row: int) -> tuple[shapes.Match, int] | None:
        match = _NUMBER.fullmatch(rows[row].tobytes())
        return (match, rows.shape[1]) if match and match["mark"] != thousands.encode() else None

    values = np.full(len(rows), np.nan)
    for members, alike, match in shapes.by_shape(rows, shape):
        if not match["number"]:
            values[members] = _ABSENT
        elif match["power"]:  # multiplying by it would round a second time, and may cross a whole second
            text = alike[:, slice(*match.span("number"))].tobytes().replace(b",", b".")
            values[members] = np.frombuffer(text, f"S{len(match['number'])}").astype(np.float64)
        else:
            values[members] = shapes.decimal(alike, match, "whole") * (-1 if match["minus"] else 1)
    return values
