"""Reads a table's plain rows many at a time, about four times as fast as `numpy.loadtxt`."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from firmware_bridge.logs import shapes
from firmware_bridge.logs.table_layout import Layout
from predictor.arrays import Floats, Ints

_NUMBER = re.compile(rb' *"?(?P<minus>-?)(?P<whole>\d{1,20})(?:(?P<mark>[.,])(?P<fraction>\d{0,20}))?"? *')
_WIDEST_CELL = 64


def read_in_bulk(
    text: bytes, layout: Layout, dates: Callable[[shapes.Rows], Floats] | None, thousands: str
) -> tuple[Floats, Floats, Iterator[tuple[int, bytes]]]:
    """Each line's time and speed as written, and the lines that were not plain. Those have NaN for both."""
    buffer, columns = np.frombuffer(text, np.uint8), len(layout.header)
    is_mark = (buffer == ord(layout.separator)) | (buffer == ord("\n"))
    if b'"' in text:
        # A stray quote must not reach into the next line.
        quotes = (buffer == ord('"')).cumsum(dtype=np.int32)
        quotes -= np.maximum.accumulate(np.where(buffer == ord("\n"), quotes, 0))
        is_mark &= quotes % 2 == 0
    marks = np.concatenate(([-1], is_mark.nonzero()[0]))
    line_marks = np.concatenate(([0], (buffer.take(marks[1:]) == ord("\n")).nonzero()[0] + 1))
    plain = np.diff(line_marks) == columns
    if b"\0" in text or layout.separator == " ":
        plain &= (buffer.take(marks[line_marks[1:]] - 1) != 0) & (layout.separator != " ")
    first = line_marks[:-1][plain]

    def cells(first_column: int, last_column: int, parse: Callable[[shapes.Rows], Floats]) -> Floats:
        return _parsed(text, marks[first + first_column] + 1, marks[first + last_column + 1], parse)

    times, speeds = np.full((2, len(plain)), np.nan)
    speeds[plain] = cells(layout.speed, layout.speed, partial(_numbers, ""))
    if layout.date in (None, layout.time - 1):
        times[plain] = cells(
            layout.time - (layout.date is not None), layout.time, dates or partial(_numbers, thousands)
        )
    (odd,) = np.isnan(times + speeds).nonzero()
    times[odd] = speeds[odd] = np.nan
    lines = zip(odd.tolist(), (marks[line_marks[odd]] + 1).tolist(), marks[line_marks[odd + 1]].tolist(), strict=True)
    return times, speeds, ((index, text[start:end]) for index, start, end in lines)


def _parsed(text: bytes, starts: Ints, ends: Ints, parse: Callable[[shapes.Rows], Floats]) -> Floats:
    values = np.full(len(starts), np.nan)
    for members, rows in shapes.by_width(text, starts, np.maximum(ends, starts + 1), _WIDEST_CELL):
        if rows.shape[1] < _WIDEST_CELL:
            values[members] = parse(rows)
    return values


def _numbers(thousands: str, rows: shapes.Rows) -> Floats:
    def shape(row: int) -> tuple[shapes.Match, int] | None:
        match = _NUMBER.fullmatch(rows[row].tobytes())
        return (match, rows.shape[1]) if match and match["mark"] != thousands.encode() else None

    values = np.full(len(rows), np.nan)
    for members, match in shapes.by_shape(rows, shapes.DIGITS_ALIKE, shape):
        alike = rows if len(members) == len(rows) else rows.take(members, axis=0)
        values[members] = shapes.decimal(alike, match, "whole") * (-1 if match["minus"] else 1)
    return values
