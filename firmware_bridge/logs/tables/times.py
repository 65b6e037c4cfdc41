"""When each row of a table was logged: its time, and its date if that has a column of its own."""

import numpy as np

from firmware_bridge.logs import shapes
from firmware_bridge.logs.findings import Unusable
from firmware_bridge.logs.tables import dates
from firmware_bridge.logs.tables.cells import WIDEST_CELL, Cells
from firmware_bridge.logs.tables.layout import Layout
from firmware_bridge.logs.tables.numbers import ANY_NUMBER, any_number, plain_numbers, thousands_mark
from predictor.arrays import Floats

_SPREADSHEET_DAYS = (30_000, 70_000)  # 1982 to 2091, counted from 1899
_LONGEST_STEP_IN_DAYS = 2e-4
_YEARS_IN_SECONDS = 1e8  # a thousand times more is no number of seconds, but Unix time in a smaller unit
_FIRST_EXAMPLES = 30


class Times:
    def __init__(self, layout: Layout, examples: list[list[str]], text: bytes, order: dates.Order) -> None:
        """`examples` are rows of `text`, the beginning of the table."""
        self._layout, self._order = layout, order
        self._scale, self._start_s, self._thousands = 1.0, 0.0, ""
        cells = [row[layout.time] for row in examples]
        self._numeric = sum(map(_is_number, cells)) >= len(cells) / 2
        self._hhmmss = False
        if self._numeric:
            self._thousands = thousands_mark(cells, [row[layout.speed] for row in examples])
            numbers = np.array([self._number(cell) for cell in dict.fromkeys(cells[:_FIRST_EXAMPLES])])
            self._scale, self._start_s = _scale_and_start(numbers[np.isfinite(numbers)], layout.seconds_per_unit)
            if not layout.seconds_per_unit and _is_time_of_day(numbers):
                self._hhmmss = _skips_to_the_hundred(Cells(text, layout).parsed(layout.time, plain_numbers))
        else:
            dates.require_readable(cells)
        of_the_day = self._hhmmss or any(map(dates.is_time_of_day, cells))
        self._date = self._date_column(examples) if of_the_day else None
        self.period_s = shapes.DAY_S if of_the_day and self._date is None else 0
        self.date_column = layout.time if self._date is None else self._date

    def of_plain_rows(self, cells: Cells) -> Floats:
        """Seconds for each line; not finite where it needs a closer look."""
        parse = self._plain_numbers if self._numeric else self._order.seconds
        time_s = self._in_seconds(cells.parsed(self._layout.time, parse))
        return time_s if self._date is None else time_s + cells.parsed(self._date, self._order.midnights)

    def of_odd_rows(self, rows: list[list[str]]) -> Floats:
        cells = [row[self._layout.time] for row in rows]
        if self._numeric:
            time_s = self._in_seconds(np.array([self._number(cell) for cell in cells]))
        else:
            time_s = self._order.seconds(shapes.rows_of(cells, WIDEST_CELL))
        if self._date is not None:
            time_s += self._order.midnights(shapes.rows_of((row[self._date] for row in rows), WIDEST_CELL))
        return time_s

    def _date_column(self, examples: list[list[str]]) -> int | None:
        if (column := self._layout.date) is None or any(dates.is_date(row[column]) for row in examples):
            return column
        if self._hhmmss:
            return None  # such loggers write 240314, which may be either of two years
        raise Unusable(f"cannot read {examples[0][column]!r:.40} as a date; write it as 2024-01-31")

    def _plain_numbers(self, rows: shapes.Rows) -> Floats:
        return plain_numbers(rows, self._thousands)

    def _number(self, cell: str) -> float:
        return any_number(cell.replace(self._thousands, ""), lambda unit: unit in ("s", "sec"))

    def _in_seconds(self, numbers: Floats) -> Floats:
        if self._hhmmss:
            hours, minutes, seconds = _clock_parts(numbers)
            return 3600 * hours + 60 * minutes + seconds
        if self._start_s:  # a spreadsheet's days have too few digits for anything finer than milliseconds
            return (numbers * self._scale + self._start_s).round(3)
        return numbers * self._scale


def _is_number(cell: str) -> bool:
    return bool(ANY_NUMBER.fullmatch(cell)) and not dates.PACKED.match(cell.encode())


def _scale_and_start(numbers: Floats, seconds_per_unit: float | None) -> tuple[float, float]:
    """What turns numbers into seconds. Without a unit they are seconds, unless their size rules that out."""
    if seconds_per_unit or not len(numbers):
        return seconds_per_unit or 1, 0
    typical = middle(numbers)
    in_days = len(numbers) > 1 and 0 < middle(np.abs(np.diff(numbers))) < _LONGEST_STEP_IN_DAYS
    if in_days and _SPREADSHEET_DAYS[0] < typical < _SPREADSHEET_DAYS[1]:
        return shapes.DAY_S, -shapes.DAY_S * shapes.DAYS_FROM_1899_TO_1970
    for per_second in (1e9, 1e6, 1e3):
        if typical > _YEARS_IN_SECONDS * per_second:
            return 1 / per_second, 0
    return 1, 0


def middle(values: Floats) -> float:
    """The upper median."""
    return float(np.sort(values)[len(values) // 2])


def _clock_parts(hhmmss: Floats) -> tuple[Floats, Floats, Floats]:
    finite = np.where(np.isfinite(hhmmss), hhmmss, np.nan)
    return finite // 10_000, finite // 100 % 100, finite % 100


def _is_time_of_day(numbers: Floats) -> bool:
    """As HHMMSS, but for the odd garbled one."""
    hours, minutes, seconds = _clock_parts(numbers)
    impossible = (hours < 0) | (hours >= 24) | (minutes >= 60) | (seconds >= 60)
    return bool(np.count_nonzero(impossible) <= len(numbers) / 100)


def _skips_to_the_hundred(numbers: Floats) -> bool:
    """Whether 59 is followed by 100, as a minute ends. A count of seconds goes on to 60."""
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers) < 3 or not _is_time_of_day(numbers):
        return False
    hours, minutes, seconds = _clock_parts(numbers)
    steps_s = np.diff(3600 * hours + 60 * minutes + seconds) % shapes.DAY_S
    steps_s = np.minimum(steps_s, shapes.DAY_S - steps_s)  # the newest row may come first
    new_minute = np.diff(minutes) != 0
    return bool(new_minute.any()) and middle(steps_s[new_minute]) <= 2 * max(1, middle(steps_s))
