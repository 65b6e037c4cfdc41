"""Works out a speed table's dialect from its beginning: separator, header, columns and units."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from firmware_bridge.logs.findings import Unusable
from firmware_bridge.logs.tables import columns
from firmware_bridge.speed.source import InputOptions
from firmware_bridge.speed.units import agreed_unit
from predictor.errors import InputError

_SEPARATORS = (",", ";", "\t", "|", " ")
_MOST_TITLE_ROWS, _LONGEST_TITLE = 100, 120
RECORDING_HEADER = ["time_s", "speed_kmh", "status", "trip_class"]


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    first_row: int  # the index of the first line of data
    time: int
    date: int | None  # a column of its own, if `time` is only the time of day
    speed: int
    unit: str
    seconds_per_unit: float | None  # if the header states it

    def cells(self, line: str) -> list[str]:
        return _cells(line, self.separator)


def find_layout(lines: list[str], options: InputOptions) -> Layout | None:
    """None if the lines are no table at all."""
    near_miss: list[str] = []
    for index, separator, header, below in _possible_headers(lines):
        times, speeds = (
            columns.time_columns(header, options.time_column),
            columns.speed_columns(header, options.speed_column),
        )
        if not below and times and speeds:
            raise Unusable("it has a header, but no rows")
        if times and speeds and not _is_title(header, lines[index + 1 :], separator):
            return _layout(lines[index + 1 :], index, separator, header, options)
        lines_up = separator != " " and len(header) in map(len, below[:2]) and not _has_digits(header)
        if (times or speeds) and lines_up and len(header) > len(near_miss):
            near_miss = header
    if near_miss:
        raise Unusable(_what_is_lacking(near_miss, options))
    return None


def _possible_headers(lines: list[str]) -> Iterator[tuple[int, str, list[str], list[list[str]]]]:
    """Each line that could be a header with some separator: its index, that separator, its cells, and the next rows."""
    for index, line in enumerate(lines[:_MOST_TITLE_ROWS]):
        for separator in _SEPARATORS:
            header = _cells(line.lstrip("#"), separator)
            if len(header) < 2 or not all(
                len(t) <= _LONGEST_TITLE and "".join(t.split()).isprintable() for t in header
            ):
                continue
            below = [row for text in lines[index + 1 : index + 6] if any(row := _cells(text, separator))]
            if separator == " ":  # any sentence has spaces
                fits = any(abs(len(row) - len(header)) <= 1 and _has_digits(row) for row in below[:2])
            else:
                fits = any(len(row) > 1 and _has_digits(row) for row in below) or not (below or index)
            if fits:
                yield index, separator, header, below


def _what_is_lacking(header: list[str], options: InputOptions) -> str:
    if {"id", "data"} <= set(columns.words(" ".join(header)).split()):
        return "it holds CAN frames in a layout that tripcast does not read; convert it to ASC or a candump log"
    has_speed = columns.speed_columns(header, options.speed_column)
    kind, name = ("time", options.time_column) if has_speed else ("speed", options.speed_column)
    lacking = f"column {name!r}" if name else f"{kind} column"
    return f"no {lacking} among {columns.listed(header)}; name it with --{kind}-column"


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return re.sub(r"\s+(?=[(\[])", "", line).split()
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return [line]


def _has_digits(row: list[str]) -> bool:
    return any(re.match(r"[-+.]?\d", cell) for cell in row)


def _is_title(row: list[str], below: list[str], separator: str) -> bool:
    """Such as "Speed log, start time 08:00", if the real header is still to come."""
    for cells in (_cells(line, separator) for line in below[:_MOST_TITLE_ROWS]):
        if cells != row and not _has_digits(cells) and columns.speed_columns(cells) and not all(map(_is_unit, cells)):
            return bool(columns.time_columns(cells))
        if sum(_has_digits([cell]) for cell in cells) > 1:
            break
    return False


def _is_unit(cell: str) -> bool:
    return len(cell) <= 8 and not _has_digits([cell]) and not re.search("speed|time", cell.lower())


def _layout(below: list[str], index: int, separator: str, header: list[str], options: InputOptions) -> Layout:
    first_row, titles, units = index + 1, header, _cells(below[0], separator)
    if any(units) and not _has_digits(units):
        first_row += 1
        titles = [f"{title} ({unit})" for title, unit in zip(header, units + [""] * len(header), strict=False)]
    speeds = columns.speed_columns(header, options.speed_column)
    speed = speeds[0] if options.speed_column else columns.vehicle_speed(header, speeds)

    rows = [row for line in below[:20] if _has_digits(row := _cells(line, separator))]
    example = [next((row[i] for row in rows if i < len(row) and row[i]), "") for i in range(len(header))]
    # Of several time columns, Unix time reads fastest and is never ambiguous.
    time = max(
        columns.time_columns(header, options.time_column),
        key=lambda i: (bool(re.search(r"\d", example[i])), bool(re.fullmatch(r"1\d{9}(\.\d*)?", example[i]))),
    )
    time_of_day = re.fullmatch(r"\d+:[\d:.,]+( ?[ap]m)?", example[time], re.IGNORECASE)
    date = next((i for i in columns.date_columns(header) if time_of_day and i != time), None)
    unit = _unit(titles[speed], options.speed_unit)
    return Layout(separator, header, first_row, time, date, speed, unit, columns.seconds_per_unit(titles[time]))


def _unit(title: str, given: str | None) -> str:
    if unit := agreed_unit(f"column '{title}'", title, given):
        return unit
    raise InputError(f"column '{title}' does not state km/h, m/s or mph; if its unit is one of them, add --speed-unit")
