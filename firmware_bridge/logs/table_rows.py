"""A speed table's rows as readings. numpy reads a regular block at once; any other is read row by row."""

import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from firmware_bridge.logs.clock import Clock
from firmware_bridge.logs.findings import Tally
from firmware_bridge.logs.table_layout import Layout
from firmware_bridge.logs.table_times import DateTimes, scale_and_start
from firmware_bridge.units import KMH_PER_UNIT, unit_in
from predictor.arrays import Floats
from predictor.errors import InputError
from predictor.sampler import Readings
from predictor.thresholds import Thresholds

_MISSING = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"([-+]?[\d.,\s']*\d[.,]?(?:[eE][-+]?\d+)?)\s*([^\d\s:/-]\D*)?")
_LONGEST_TIME = 48


def decoded_lines(block: bytes) -> list[str]:
    return block.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n").split("\n")


class Table:
    def __init__(self, first_lines: list[str], layout: Layout, date_order: str | None, tally: Tally) -> None:
        self._layout, self._tally = layout, tally
        self._first = first_lines[layout.first_row :]
        some = self._first[:100] + self._first[100 :: max(1, len(self._first) // 50)] + self._first[-3:]
        rows = [row for line in some if (row := self._time_and_speed(line)) and re.search(r"\d", row[0])]
        times, speeds = [time for time, _ in rows], [speed for _, speed in rows]
        numeric = sum(map(bool, map(_NUMBER.fullmatch, times))) >= len(times) / 2
        self.dates = None if numeric else DateTimes(times, date_order)
        self._thousands = _thousands_mark(times, speeds)
        self._scale, self._start_s = scale_and_start(np.array([*map(self._time, times)]), layout.seconds_per_unit)
        self.clock = Clock(tally, self.dates.period_s if self.dates else 0)

    def readings(self, blocks: Iterator[bytes], thresholds: Thresholds) -> Iterator[Readings]:
        parts = map(self._columns, self._whole_rows(blocks))
        first = next(parts)
        steps = np.sort(np.diff(first[0][:1000]))
        if len(steps) and -3600 < steps[len(steps) // 2] < 0:  # newest first
            first = tuple(np.concatenate(column)[::-1] for column in zip(first, *parts, strict=True))  # type: ignore[assignment]
            steps = -steps
        if len(steps) > 2 and (step_s := steps[len(steps) // 2]) > thresholds.max_age_s + 1:
            self._tally.remarks.append(
                f"its rows are {step_s:g} s apart and a reading counts for {thresholds.max_age_s} s, so many seconds "
                "have no speed (train with a larger --max-age-s; a time in ms must say so, as in time_ms)"
            )
        for time_s, speed in chain([first], parts):
            sound, time_s = self.clock.splice(time_s)
            speed_kmh = speed[sound] * KMH_PER_UNIT[self._layout.unit]
            speed_kmh[~(np.abs(speed_kmh) <= thresholds.max_speed_kmh)] = np.nan
            # Only a second's newest valid reading counts.
            second, needed = np.ceil(time_s), np.ones(len(time_s), np.bool_)
            needed[1:-1] = (second[1:-1] != second[2:]) | np.isnan(speed_kmh[2:]) | (time_s[2:] < time_s[1:-1])
            yield Readings(time_s[needed], speed_kmh[needed], np.zeros(np.count_nonzero(needed), np.int32))
        if self._tally.damaged > max(3, self._tally.examined / 2):
            raise InputError(
                f"most rows cannot be read, such as {self._tally.first_damaged}; check the separator and the "
                "numbers, or name other columns with --time-column and --speed-column"
            )

    def _whole_rows(self, blocks: Iterator[bytes]) -> Iterator[list[str]]:
        """Each block's lines. A last line with no line end is kept, unless it looks cut inside the speed."""
        before: list[str] = []
        for *lines, last in chain([self._first or [""]], map(decoded_lines, blocks)):
            before = (before + lines[-20:])[-20:]
            if last and self._looks_cut(last, before):
                self._tally.skip(last)
            elif last:
                lines.append(last)
            yield lines

    def _looks_cut(self, line: str, before: list[str]) -> bool:
        row, earlier = self._time_and_speed(line), [r[1] for r in map(self._time_and_speed, before) if r and r[1]]
        if not (row and earlier and line.endswith(speed := row[1]) and speed.strip("0")):
            return False
        decimals = [len(re.sub(r"^[^.,]*[.,]?", "", cell)) for cell in (speed, *earlier)]
        dropped = self._speed(speed) < self._speed(earlier[-1]) / 5 and len(speed) < len(earlier[-1].split(".")[0])
        constant_decimals = len(earlier) > 5 and len(set(decimals[1:])) == 1
        return dropped or (constant_decimals and decimals[0] < decimals[1]) or earlier[-1][:-1].startswith(speed)

    def _columns(self, lines: list[str]) -> tuple[Floats, Floats]:
        """Seconds, and speed in the table's unit."""
        self._tally.examined += len(lines)
        try:
            times, speeds = self._at_once(lines)
        except ValueError:
            times, speeds = self._row_by_row(lines)
        if self.dates:
            time_s = self.dates(times)
        else:
            # A spreadsheet's days have too few digits for anything finer than milliseconds.
            time_s = (times * self._scale + self._start_s).round(3) if self._start_s else times * self._scale
        if not (timed := np.isfinite(time_s)).all():
            self._tally.skip(f"time {times[~timed][0]!s}", int(np.count_nonzero(~timed & ~np.isnan(speeds))))
        return time_s[timed], speeds[timed]

    def _at_once(self, lines: list[str]) -> tuple[np.ndarray, Floats]:
        layout, text = self._layout, "\n".join(lines)
        separator = layout.separator
        regular = text.count(separator) == len(lines) * (len(layout.header) - 1) and "\0" not in text
        if (
            not (regular and lines)
            or layout.date is not None
            or (self._thousands in text and self._thousands != separator)
        ):
            raise ValueError
        if separator != "," and "," in text and not self.dates:
            lines = text.replace(",", ".").split("\n")
        with warnings.catch_warnings(action="ignore"):
            rows = np.loadtxt(
                lines,
                dtype=[("time", f"S{_LONGEST_TIME}" if self.dates else "f8"), ("speed", "f8")],
                delimiter=separator,
                comments=None,
                quotechar='"',
                usecols=(layout.time, layout.speed),
                ndmin=1,
            )
        if len(rows) != len(lines):  # a stray quote has swallowed rows
            raise ValueError
        return rows["time"], rows["speed"]

    def _row_by_row(self, lines: list[str]) -> tuple[np.ndarray, Floats]:
        times, speeds, titles = [], [], self._layout.header
        for line in lines:
            row = self._time_and_speed(line)
            if row and re.search(r"\d", row[0]):
                times.append(row[0].encode()[:_LONGEST_TIME] if self.dates else self._time(row[0]))
                speeds.append(self._speed(row[1]))
                if math.isnan(speeds[-1]) and row[1].lower() not in _MISSING:
                    self._tally.skip(line)
            elif re.search(r"[\w\0]", line) and line[0] not in "#`" and self._layout.cells(line) != titles:
                self._tally.skip(line)
        return np.array(times, f"S{_LONGEST_TIME}" if self.dates else "f8"), np.array(speeds)

    def _time_and_speed(self, line: str) -> tuple[str, str] | None:
        layout, cells = self._layout, self._layout.cells(line)
        if (
            "\0" in line
            or any(cells[len(layout.header) :])
            or len(cells) <= max(layout.time, layout.speed, layout.date or 0)
        ):
            return None
        return cells[layout.time] if layout.date is None else f"{cells[layout.date]} {cells[layout.time]}", cells[
            layout.speed
        ]

    def _time(self, cell: str) -> float:
        return _number(cell.replace(self._thousands, ""), lambda suffix: suffix in ("s", "sec"))

    def _speed(self, cell: str) -> float:
        return _number(cell, lambda suffix: unit_in(suffix) == self._layout.unit)


def _number(cell: str, is_unit: Callable[[str], bool]) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        match = _NUMBER.fullmatch(cell)
    if match and (not match[2] or is_unit(match[2])):
        with suppress(ValueError):
            return float(re.sub(r"[\s'](?=\d{3})", "", match[1]).replace(",", "."))
    return math.nan


def _thousands_mark(times: list[str], speeds: list[str]) -> str:
    """In "1,000" the comma may part thousands or decimals. The rest of the table tells. NUL stands for no mark."""
    for mark, other in (",.", ".,"):
        marked = [cell for cell in times if mark in cell]
        grouped = all(re.fullmatch(rf"-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?", cell) for cell in marked)
        other_is_decimal = any(other in cell for cell in speeds + marked) and not any(mark in cell for cell in speeds)
        whole_below_1000 = any(re.fullmatch(r"9\d\d", cell) for cell in times) and any(f"{mark}0" in c for c in marked)
        if marked and grouped and (other_is_decimal or whole_below_1000 or marked[0].count(mark) > 1):
            return mark
    return "\0"
