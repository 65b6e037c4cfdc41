"""A speed table's rows as readings. Plain rows are read in bulk, and the others one by one."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from firmware_bridge.logs.clock import Clock
from firmware_bridge.logs.findings import Tally
from firmware_bridge.logs.tables.bulk import MISSING, read_in_bulk
from firmware_bridge.logs.tables.layout import Layout
from firmware_bridge.logs.tables.times import PACKED, DateTimes, scale_and_start
from firmware_bridge.speed.units import KMH_PER_UNIT, unit_in
from predictor.arrays import Floats
from predictor.errors import InputError
from predictor.sampler import Readings
from predictor.thresholds import Thresholds

_NUMBER = re.compile(r"([-+]?[\d.,\s']*\d[.,]?(?:[eE][-+]?\d+)?)\s*([^\d\s:/-]\D*)?")
_LONGEST_TIME = 48
_FARTHEST_ROWS_S = 60
_CHANCE_ROWS, _CHANCE_SHARE = 20, 0.05  # more odd rows than both are no accident
_DISAGREE_KMH = 10


def decoded_lines(text: bytes) -> list[str]:
    return text.decode("utf-8-sig", errors="replace").split("\n")


def with_plain_line_ends(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


class Table:
    def __init__(self, first_block: bytes, layout: Layout, date_order: str | None, tally: Tally) -> None:
        self._layout, self._tally = layout, tally
        self._first = text = first_block.split(b"\n", layout.first_row)[-1]
        # The first rows, and some from all over the block.
        later = (text[place : place + 2000].split(b"\n", 2)[1:-1] for place in range(0, len(text), len(text) // 20 + 1))
        some = decoded_lines(
            b"\n".join(chain(text[:20_000].split(b"\n", 30)[:30], *later, text.rsplit(b"\n", 3)[1:-1]))
        )
        rows = [row for line in some if (row := self._time_and_speed(line)) and re.search(r"\d", row[0])]
        times, speeds = [time for time, _ in rows], [speed for _, speed in rows]
        numeric = (
            sum(bool(_NUMBER.fullmatch(time)) and not PACKED.match(time.encode()) for time in times) >= len(times) / 2
        )
        self.dates = None if numeric else DateTimes(times, date_order)
        self._thousands = _thousands_mark(times, speeds)
        examples = np.array([*map(self._time, dict.fromkeys(times[:30]))])
        self._scale, self._start_s = scale_and_start(examples, 1 if self.dates else layout.seconds_per_unit)
        self.clock = Clock(tally, self.dates.period_s if self.dates else 0)

    def readings(self, blocks: Iterator[bytes], thresholds: Thresholds) -> Iterator[Readings]:
        parts = map(self._columns, self._whole_rows(blocks))
        first = next(parts)
        steps = np.sort(np.diff(first[0][:1000]))
        if len(steps) and -3600 < steps[len(steps) // 2] < 0:  # newest first
            first = tuple(np.concatenate(column)[::-1] for column in zip(first, *parts, strict=True))  # type: ignore[assignment]
            steps = -steps
        if len(steps) > 2 and (step_s := steps[len(steps) // 2]) > thresholds.max_age_s + 1:
            apart = f"its rows are {step_s:g} s apart and a reading counts for {thresholds.max_age_s} s"
            if step_s > _FARTHEST_ROWS_S:
                raise InputError(f"{apart}; if the times are milliseconds, say so in the header, as in time_ms")
            self._tally.remarks.append(f"{apart}, so many seconds have no speed; train with a larger --max-age-s")
        too_fast = 0
        for time_s, speed in chain([first], parts):
            sound, time_s = self.clock.splice(time_s)
            speed_kmh = speed[sound] * KMH_PER_UNIT[self._layout.unit]
            invalid = np.abs(speed_kmh) > thresholds.max_speed_kmh
            speed_kmh[invalid], too_fast = np.nan, too_fast + int(np.count_nonzero(invalid))
            _require_one_vehicle(time_s, speed_kmh)
            # Only a second's newest valid reading counts.
            second, needed = np.ceil(time_s), np.ones(len(time_s), np.bool_)
            needed[1:-1] = (second[1:-1] != second[2:]) | np.isnan(speed_kmh[2:]) | (time_s[2:] < time_s[1:-1])
            yield Readings(time_s[needed], speed_kmh[needed], np.zeros(np.count_nonzero(needed), np.int32))
        if too_fast > max(_CHANCE_ROWS, self._tally.examined * _CHANCE_SHARE):
            self._tally.remarks.append(
                f"{too_fast:,} rows are over {thresholds.max_speed_kmh:g} km/h and give no speed; check the unit"
            )
        if self._tally.damaged > max(3, self._tally.examined / 2):
            raise InputError(
                f"most rows cannot be read, such as {self._tally.first_damaged}; check the separator and the "
                "numbers, or name other columns with --time-column and --speed-column"
            )

    def _whole_rows(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """A last line with no line end is kept, unless it looks cut inside the speed."""
        before = b""
        for text in chain([self._first], map(with_plain_line_ends, blocks)):
            before = (before + text[-4000:])[-4000:]
            if text and not text.endswith(b"\n"):
                *earlier, last = decoded_lines(before)
                text += b"\0\n" if self._looks_cut(last, earlier[-20:]) else b"\n"
            yield text

    def _looks_cut(self, line: str, before: list[str]) -> bool:
        row, earlier = self._time_and_speed(line), [r[1] for r in map(self._time_and_speed, before) if r and r[1]]
        if not (row and earlier and line.endswith(speed := row[1]) and speed.strip("0")):
            return False
        decimals = [len(re.sub(r"^[^.,]*[.,]?", "", cell)) for cell in (speed, *earlier)]
        dropped = self._speed(speed) < self._speed(earlier[-1]) / 5 and len(speed) < len(earlier[-1].split(".")[0])
        constant_decimals = len(earlier) > 5 and len(set(decimals[1:])) == 1
        return dropped or (constant_decimals and decimals[0] < decimals[1]) or earlier[-1][:-1].startswith(speed)

    def _columns(self, text: bytes) -> tuple[Floats, Floats]:
        """Seconds, and speed in the table's unit."""
        times, speeds, others = read_in_bulk(text, self._layout, self.dates, self._thousands)
        self._tally.examined += len(times)
        timed = {}
        for index, line in others:
            if row := self._odd_row(line.decode(errors="replace")):
                timed[index], speeds[index] = row
        if timed and self.dates:
            cells = np.array([cell.encode()[:_LONGEST_TIME] for cell in timed.values()], f"S{_LONGEST_TIME}")
            times[list(timed)] = self.dates(cells.view(np.uint8).reshape(len(cells), -1))
        elif timed:
            times[list(timed)] = list(map(self._time, timed.values()))
        for index in (index for index in timed if not np.isfinite(times[index])):
            self._tally.skip(f"time {timed[index]}", not math.isnan(speeds[index]))
        time_s = times * self._scale + self._start_s
        # A spreadsheet's days have too few digits for anything finer than milliseconds.
        return (time_s.round(3) if self._start_s else time_s)[np.isfinite(times)], speeds[np.isfinite(times)]

    def _odd_row(self, line: str) -> tuple[str, float] | None:
        row = self._time_and_speed(line)
        if row and re.search(r"\d", row[0]):
            speed = self._speed(row[1])
            self._tally.skip(line, math.isnan(speed) and row[1].lower() not in MISSING)
            return row[0], speed
        if re.search(r"[\w\0]", line) and line[0] not in "#`" and self._layout.cells(line) != self._layout.header:
            self._tally.skip(line)
        return None

    def _time_and_speed(self, line: str) -> tuple[str, str] | None:
        layout, cells = self._layout, self._layout.cells(line)
        too_few = len(cells) <= max(layout.time, layout.speed, layout.date or 0)
        if too_few or any(cells[len(layout.header) :]) or "\0" in line:
            return None
        time = cells[layout.time] if layout.date is None else f"{cells[layout.date]} {cells[layout.time]}"
        return time, cells[layout.speed]

    def _time(self, cell: str) -> float:
        return _number(cell.replace(self._thousands, ""), lambda suffix: suffix in ("s", "sec"))

    def _speed(self, cell: str) -> float:
        return _number(cell, lambda suffix: unit_in(suffix) == self._layout.unit)


def _require_one_vehicle(time_s: Floats, speed_kmh: Floats) -> None:
    """A fleet's export has a row for each bus and second."""
    (shared,) = (time_s[1:] == time_s[:-1]).nonzero()
    clashes = np.count_nonzero(np.abs(speed_kmh[shared + 1] - speed_kmh[shared]) > _DISAGREE_KMH)
    if clashes > max(_CHANCE_ROWS, len(time_s) * _CHANCE_SHARE):
        raise InputError("many rows have the same time and quite different speeds; give each vehicle a file of its own")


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
