"""Finds the cells of a table's plain rows many at a time, about four times as fast as `numpy.loadtxt`."""

from collections.abc import Callable, Iterator

import numpy as np

from firmware_bridge.logs import shapes
from firmware_bridge.logs.tables.layout import Layout
from predictor.arrays import Bools, Floats, Ints

WIDEST_CELL = 64
EMPTY = np.inf  # a cell that plainly holds nothing; NaN is one that needs a closer look
_LINE_END = ord("\n")


class Cells:
    """Of whole lines. A plain row has as many cells as the header."""

    def __init__(self, text: bytes, layout: Layout) -> None:
        self._text = text = _single_spaced(text) if layout.separator == " " else text
        self._marks, line_marks = _marks(text, layout.separator)
        self._starts, self._ends = self._marks[line_marks[:-1]] + 1, self._marks[line_marks[1:]]
        self._counts = np.diff(line_marks)
        self._plain = self._counts == len(layout.header)
        if not self._plain.all():
            ends_in_separator = self._marks[line_marks[1:] - 1] == self._ends - 1
            self._plain |= ends_in_separator & (self._counts == len(layout.header) + 1)
        if b"\0" in text:
            self._plain &= np.frombuffer(text, np.uint8).take(self._ends - 1) != 0
        self._first_marks = line_marks[:-1][self._plain]

    def __len__(self) -> int:
        return len(self._plain)

    def parsed(self, column: int, parse: Callable[[shapes.Rows], Floats]) -> Floats:
        """A value for each line; NaN where it is no plain row."""
        starts, ends = self._marks[self._first_marks + column] + 1, self._marks[self._first_marks + column + 1]
        values = np.full(len(starts), EMPTY)
        for members, rows in shapes.by_width(self._text, starts, ends, WIDEST_CELL):
            values[members] = parse(rows) if rows.shape[1] < WIDEST_CELL else np.nan
        if len(values) == len(self):
            return values
        of_lines = np.full(len(self), np.nan)
        of_lines[self._plain] = values
        return of_lines

    def lines(self, wanted: Bools) -> Iterator[tuple[int, str]]:
        """With their indices, and without those that are nothing but separators."""
        indices = np.flatnonzero(wanted)
        filled = self._ends[indices] - self._starts[indices] >= self._counts[indices]
        for index in indices[filled].tolist():
            yield index, self._text[self._starts.item(index) : self._ends.item(index)].decode(errors="replace")


def _single_spaced(text: bytes) -> bytes:
    """Aligned columns with one space between them, and none before the first."""
    buffer = np.frombuffer(b"\n" + text.replace(b"\t", b" "), np.uint8)
    letters, before = buffer[1:], buffer[:-1]
    needless = (letters == ord(" ")) & ((before == ord(" ")) | (before == _LINE_END))
    return bytes(letters[~needless].tobytes())


def _marks(text: bytes, separator: str) -> tuple[Ints, Ints]:
    """The places of separators and line ends, and which of them are line ends. Both begin with one before the text."""
    buffer = np.frombuffer(text, np.uint8)
    is_line_end = buffer == _LINE_END
    is_mark = is_line_end | (buffer == ord(separator))
    if b'"' in text and separator != " ":
        # Quotes are counted within each line, so that a stray one does not reach into the next.
        quotes = (buffer == ord('"')).cumsum(dtype=np.int32)
        quotes -= np.maximum.accumulate(np.where(is_line_end, quotes, 0))
        is_mark &= quotes % 2 == 0
    marks = is_mark.nonzero()[0]
    line_marks = is_line_end.take(marks).nonzero()[0]
    return np.concatenate(([-1], marks)), np.concatenate(([0], line_marks + 1))
