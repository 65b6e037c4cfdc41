"""Works out a speed table's dialect from its beginning: separator, header, columns and units."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from firmware_bridge.logs.findings import Unusable
from firmware_bridge.logs.request import Request
from firmware_bridge.logs.tables import columns, dates
from firmware_bridge.speed.source import InputOptions, PowerOptions
from firmware_bridge.speed.units import POWER, SPEED
from predictor.errors import InputError

_SEPARATORS = (",", ";", "\t", "|", " ")
_MOST_TITLE_ROWS, _LONGEST_TITLE = 100, 120
_EXAMPLE_ROWS = 200
_RECORDING_HEADER = ["time_s", "speed_kmh", "status", "trip_class"]


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    first_row: int  # the index of the first line of data
    has_units_row: bool
    time: int
    date: int | None  # it counts only if `time` is the time of day
    seconds_per_unit: float | None  # if the header states it
    speed: int
    power: int | None
    unstated_power: str | None  # the title of what may be a power, but has no unit
    units: dict[int, str]  # of the speed's column, and the power's
    vehicle: int | None  # the column that the table is to be split by
    vehicle_labels: list[int]  # columns that may tell vehicles apart
    signal_labels: list[int]  # and signals

    @property
    def labels(self) -> list[int]:
        return self.vehicle_labels + self.signal_labels

    @property
    def is_recording(self) -> bool:
        return self.header[: len(_RECORDING_HEADER)] == _RECORDING_HEADER

    def row(self, line: str) -> list[str] | None:
        """A cell for each column, if the line is a row with a time and a place for the speed."""
        cells = _cells(line, self.separator)
        too_few = len(cells) <= max(self.time, self.speed)
        if too_few or any(cells[len(self.header) :]) or "\0" in line or self.header[self.time] in cells:
            return None
        return _padded(cells, self.header) if re.search(r"\d", cells[self.time]) else None

    def is_header(self, line: str) -> bool:
        """Loggers write one each time they start, and a table may be several files joined."""
        cells = _cells(line.lstrip("#\ufeff"), self.separator)
        if len(cells) < 2 or "\0" in line:
            return False
        if self.header[self.time] in cells:
            return True
        return not _has_digits(cells) and bool(columns.time_columns(cells) and columns.speed_columns(cells))

    def changes_nothing(self, header_line: str) -> bool:
        return not self.has_units_row and _cells(header_line.lstrip("#\ufeff"), self.separator) == self.header


def find_layout(lines: list[str], request: Request) -> Layout | None:
    """None if the lines are no table at all."""
    options = request.options
    near_miss: list[str] = []
    for index, separator, header, below in _possible_headers(lines):
        times, speeds = (
            columns.time_columns(header, options.time_column),
            columns.speed_columns(header, options.speed_column),
        )
        if not below and times and speeds:
            raise Unusable("it has a header, but no rows")
        if times and speeds and not _is_title(header, lines[index + 1 :], separator):
            layout = layout_under(lines[index:], separator, request)
            return replace(layout, first_row=index + layout.first_row)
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
    """Whether a cell is a number or a time. "0-100 km/h time" is a title."""
    return any(re.match(r"[-+.]?\d", cell) and (":" in cell or not re.search("[A-Za-z]{4}", cell)) for cell in row)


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


def layout_under(lines: list[str], separator: str, request: Request) -> Layout:
    """The first line is the header."""
    options, header = request.options, _cells(lines[0].lstrip("#\ufeff"), separator)
    times = columns.time_columns(header, options.time_column)
    speeds = columns.speed_columns(header, options.speed_column)
    if not (times and speeds):
        raise InputError(f"its header changes, and then has {_what_is_lacking(header, options)}")
    below = [_cells(line, separator) for line in lines[1 : _EXAMPLE_ROWS + 1]]
    rows = [_padded(row, header) for row in below if _has_digits(row)]
    has_units_row = any(below[0]) and not _has_digits(below[0])
    titles = header
    if has_units_row:
        titles = [f"{title} ({unit})" for title, unit in zip(header, _padded(below[0], header), strict=True)]

    speed = speeds[0] if options.speed_column and len(speeds) == 1 else columns.vehicle_speed(header, speeds)
    time = max(times, key=lambda column: _worth_as_time([row[column] for row in rows]))
    label = titles[speed]
    if not SPEED.unit_in(label):
        label = columns.unit_in_rows(header, rows) or label
    units = {speed: SPEED.agreed_unit(f"column '{titles[speed]}'", label, options.speed_unit)}
    power, unstated_power = _power(header, titles, request.power) if request.power else (None, None)
    if power == speed:
        raise InputError(f"column '{titles[speed]}' cannot be both the speed and the power; check --power-column")
    if request.power and power is not None:
        units[power] = POWER.agreed_unit(f"column '{titles[power]}'", titles[power], request.power.unit)
    vehicle = _required(header, options.vehicle_column, "--vehicle-column") if options.vehicle_column else None
    return Layout(
        separator=separator,
        header=header,
        first_row=2 if has_units_row else 1,
        has_units_row=has_units_row,
        time=time,
        date=next((column for column in columns.date_columns(header) if column != time), None),
        seconds_per_unit=columns.seconds_per_unit(titles[time]),
        speed=speed,
        power=power,
        unstated_power=unstated_power,
        units=units,
        vehicle=vehicle,
        vehicle_labels=columns.vehicle_columns(header, rows) if vehicle is None else [vehicle],
        signal_labels=[c for c in columns.signal_columns(header, speed, rows) if c not in (time, power, vehicle)],
    )


def _padded(cells: list[str], header: list[str]) -> list[str]:
    return cells[: len(header)] + [""] * (len(header) - len(cells))


def _worth_as_time(cells: list[str]) -> tuple[bool, bool]:
    """Of several time columns, one that can be read. Unix time reads fastest, and is never ambiguous."""
    example = next(filter(None, cells), "")
    is_readable = bool(re.match(r"[-+.]?\d", example)) and ":" not in example
    return is_readable or dates.is_readable(example), bool(re.fullmatch(r"1\d{9}(\.\d*)?", example))


def _power(header: list[str], titles: list[str], options: PowerOptions) -> tuple[int | None, str | None]:
    """The power's column, or else the title of one that might be it if it had a unit."""
    if options.column:
        return _required(header, options.column, "--power-column"), None
    likely = columns.power_columns(titles)
    usable = [column for column in likely if POWER.unit_in(titles[column]) or options.unit]
    if len(usable) > 1:
        candidates = columns.listed([header[column] for column in usable])
        raise InputError(f"which of {candidates} is the whole vehicle's power? Name it with --power-column")
    if usable:
        return usable[0], None
    return None, header[likely[0]] if likely else None


def _required(header: list[str], name: str, option: str) -> int:
    if len(found := columns.named(header, name)) != 1:
        raise InputError(f"no single column {name!r} among {columns.listed(header)}; check {option}")
    return found[0]
