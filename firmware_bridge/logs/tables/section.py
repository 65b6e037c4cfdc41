"""The rows under one header, as entries. Plain rows are read in bulk, and the others one by one."""

import math
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from firmware_bridge.logs.entries import Entries
from firmware_bridge.logs.findings import Tally
from firmware_bridge.logs.stream import decoded_lines
from firmware_bridge.logs.tables import dates
from firmware_bridge.logs.tables.cells import EMPTY, Cells
from firmware_bridge.logs.tables.labels import Labels
from firmware_bridge.logs.tables.layout import Layout
from firmware_bridge.logs.tables.numbers import MISSING, any_number, plain_numbers
from firmware_bridge.logs.tables.times import Times
from firmware_bridge.speed.units import POWER, SPEED
from predictor.arrays import Floats

_FIRST_ROWS, _LATER_PLACES = 30, 20
_NO_FIX = (-1, -99, -99.9)  # what GPS loggers write for "unknown", in the table's unit
_NO_FIX_KMH, _ROUNDING_KMH = -3.6, 0.01  # -1 m/s, converted by the logger
_NO_VEHICLE = -1


class NewHeaders(Exception):
    """The text goes on under other columns, at these lines."""

    def __init__(self, indices: list[int]) -> None:
        self.indices = indices


class Section:
    def __init__(self, layout: Layout, text: bytes, order: dates.Order, labels: dict[str, Labels]) -> None:
        """`text` is the beginning of the rows. `labels` are by column title, and serve the whole table."""
        self.layout = layout
        self.times = Times(layout, self.examples(text), text, order)
        self._labels = {column: labels.setdefault(layout.header[column], Labels()) for column in layout.labels}

    def examples(self, text: bytes, places: int = _LATER_PLACES) -> list[list[str]]:
        """The first rows, the last, and some from all over the text."""
        first = text[:20_000].split(b"\n", _FIRST_ROWS)[:_FIRST_ROWS]
        starts = range(0, len(text), len(text) // places + 1)
        later = chain.from_iterable(text[start : start + 2000].split(b"\n", 2)[1:-1] for start in starts)
        last = text[-20_000:].rsplit(b"\n", 3)[1:-1]
        return list(filter(None, map(self.layout.row, decoded_lines(b"\n".join([*first, *later, *last])))))

    def entries(self, text: bytes, tally: Tally) -> Entries:
        """Of whole lines. The sender is the number of the row's vehicle."""
        layout, cells = self.layout, Cells(text, self.layout)
        time_s = self.times.of_plain_rows(cells)
        values = {column: cells.parsed(column, plain_numbers) for column in layout.units}
        values |= {column: cells.parsed(column, labels.numbers) for column, labels in self._labels.items()}
        odd = ~np.isfinite(time_s)
        for column in values.values():
            odd |= np.isnan(column)
        time_s[odd] = np.nan
        if rows := dict(self._odd_rows(list(cells.lines(odd)), tally)):
            time_s[list(rows)] = self.times.of_odd_rows(list(rows.values()))
            for index, row in rows.items():
                self._fill_in(values, index, row, math.isfinite(time_s[index]), tally)
        tally.examined += len(cells)
        return self._in_units(time_s, values)

    def looks_cut(self, line: str, before: list[str]) -> bool:
        """Whether a last line without a line end seems to break off inside the speed."""
        row = self.layout.row(line)
        earlier = [cell for other in map(self.layout.row, before) if other and (cell := other[self.layout.speed])]
        if not (row and earlier and line.endswith(cell := row[self.layout.speed]) and cell.strip("0")):
            return False
        speed, previous = (self._number(text, self.layout.speed) for text in (cell, earlier[-1]))
        lost_a_digit = speed < previous / 5 and len(cell) < len(earlier[-1].split(".")[0])
        usual_decimals = set(map(_decimals, earlier))
        lost_a_decimal = len(earlier) > 5 and len(usual_decimals) == 1 and _decimals(cell) < min(usual_decimals)
        return lost_a_digit or lost_a_decimal or earlier[-1][:-1].startswith(cell)

    def _odd_rows(self, lines: list[tuple[int, str]], tally: Tally) -> Iterator[tuple[int, list[str]]]:
        rows = {index: row for index, line in lines if (row := self.layout.row(line))}
        others = {index: line for index, line in lines if index not in rows}
        headers = {index: line for index, line in others.items() if self.layout.is_header(line)}
        if not all(map(self.layout.changes_nothing, headers.values())):
            raise NewHeaders(list(headers))
        for index, line in others.items():
            if index not in headers and re.search(r"[\w\0]", line) and line[0] not in "#`":
                tally.skip(line)
        yield from rows.items()

    def _fill_in(self, values: dict[int, Floats], index: int, row: list[str], timed: bool, tally: Tally) -> None:
        for column, labels in self._labels.items():
            values[column][index] = labels.number(row[column])
        for column in self.layout.units:
            values[column][index] = self._number(row[column], column)
        has_speed = not math.isnan(values[self.layout.speed][index])
        is_missing = row[self.layout.speed].lower() in MISSING
        if not is_missing and not (has_speed and timed):
            tally.skip(self.layout.separator.join(row))

    def _number(self, cell: str, column: int) -> float:
        quantity = SPEED if column == self.layout.speed else POWER
        return any_number(cell, lambda unit: quantity.unit_in(unit) == self.layout.units[column])

    def _in_units(self, time_s: Floats, values: dict[int, Floats]) -> Entries:
        layout, timed = self.layout, np.isfinite(time_s)
        entries = Entries.blank(time_s)._replace(speed_kmh=_in_kmh(values[layout.speed], layout.units[layout.speed]))
        if layout.power is not None:
            power_kw = values[layout.power] * POWER.units[layout.units[layout.power]].factor
            entries = entries._replace(power_kw=np.where(np.isfinite(power_kw), power_kw, np.nan))
        for column, labels in self._labels.items():
            labels.count(values[column][timed])
        if layout.vehicle is not None:
            vehicle = values[layout.vehicle]
            entries.sender[:] = np.where(timed & (vehicle != EMPTY), vehicle, _NO_VEHICLE)
        return entries.where(timed)


def _in_kmh(speed: Floats, unit: str) -> Floats:
    speed_kmh = speed * SPEED.units[unit].factor
    known = np.isfinite(speed) & ~np.isin(speed, _NO_FIX)
    if unit != "m/s":
        known &= np.abs(speed_kmh - _NO_FIX_KMH) > _ROUNDING_KMH
    return np.where(known, speed_kmh, np.nan)


def _decimals(cell: str) -> int:
    return len(re.sub(r"^[^.,]*[.,]?", "", cell))
