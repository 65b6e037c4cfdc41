"""Works out a speed table's dialect from its beginning: separator, header, columns and units."""

import csv
import re
from dataclasses import dataclass

from firmware_bridge.logs.findings import Unusable
from firmware_bridge.speed_source import InputOptions
from firmware_bridge.units import unit_in
from predictor.errors import InputError

_SEPARATORS = (",", ";", "\t", "|", " ")
_MOST_TITLE_ROWS, _LONGEST_TITLE = 100, 120
_SPEED = re.compile(r"speed|velocit|geschw|vitesse|velocidad|\b(spd|vel|v|ua|kmh|kph|mph|mps|km h)\b")
_OTHER_SPEED = re.compile(
    r"engine|motor|shaft|fan|wind|rpm|limit|target|cruise|accuracy|error|vertical|\b(max|min|avg|mean|set|acc)\b"
)
_TIME = re.compile(r"time|zeit|temps|tiempo|epoch|\b(t|ts|s|secs?|seconds|utc)\b")
_DATE = re.compile(r"\b(date|datum|day)\b")
_SECONDS_PER = {
    "s": 1,
    "sec": 1,
    "ms": 1e-3,
    "msec": 1e-3,
    "millis": 1e-3,
    "milliseconds": 1e-3,
    "us": 1e-6,
    "µs": 1e-6,
}
_SECONDS_PER |= {"ns": 1e-9, "min": 60, "minutes": 60, "h": 3600, "hours": 3600}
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
    for index, line in enumerate(lines[:_MOST_TITLE_ROWS]):
        for separator in _SEPARATORS:
            header = _cells(line.lstrip("#"), separator)
            if any(
                len(title) > _LONGEST_TITLE or not title.replace("\t", "").replace("\xa0", "").isprintable()
                for title in header
            ):
                continue
            below = [row for text in lines[index + 1 : index + 6] if any(row := _cells(text, separator))]
            if (
                not below
                and not index
                and separator != " "
                and _columns(header, None, _SPEED)
                and _columns(header, None, _TIME)
            ):
                raise Unusable("it has a header, but no rows")
            if len(header) < 2 or not any(len(row) > 1 and _has_digits(row) for row in below):
                continue
            if separator == " " and not any(abs(len(row) - len(header)) <= 1 and _has_digits(row) for row in below[:2]):
                continue
            times = _columns(header, options.time_column, _TIME) or _columns(header, options.time_column, _DATE)
            speeds = [
                c for c in _columns(header, options.speed_column, _SPEED) if c not in times or options.speed_column
            ]
            if times and speeds and not _is_title(header, lines[index + 1 :], separator):
                return _layout(lines, index, separator, header, times, speeds, options)
            if (
                separator != " "
                and len(header) > len(near_miss)
                and len(header) in map(len, below[:2])
                and not _has_digits(header)
                and (times or speeds)
            ):
                near_miss = header
    if not near_miss:
        return None
    if {"id", "data"} <= set(map(_words, near_miss)):
        raise Unusable(
            "it holds CAN frames in a layout that tripcast does not read; convert it to ASC or a candump log"
        )
    lacks_speed = not _columns(near_miss, options.speed_column, _SPEED)
    kind, name = ("speed", options.speed_column) if lacks_speed else ("time", options.time_column)
    lacking = f"column {name!r}" if name else f"{kind} column"
    raise Unusable(f"no {lacking} among {_listed(near_miss)}; name it with --{kind}-column")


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


def _words(name: str) -> str:
    """ "odometry_vehicleSpeed" becomes "odometry vehicle speed"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name))).lower()


def _columns(header: list[str], name: str | None, usual: re.Pattern[str]) -> list[int]:
    if name:
        bare = [re.sub(r"\s*[(\[].*", "", title) for title in header]
        matching = ([i for i, title in enumerate(titles) if _words(title) == _words(name)] for titles in (header, bare))
        return next(filter(None, matching), [])[:1]
    return [
        i for i, title in enumerate(header) if usual.search(_words(title)) and not (usual is _TIME and unit_in(title))
    ]


def _is_title(row: list[str], below: list[str], separator: str) -> bool:
    """Such as "Speed log, start time 08:00", if the real header is still to come."""
    for cells in (_cells(line, separator) for line in below[:_MOST_TITLE_ROWS]):
        if cells != row and not _has_digits(cells) and _columns(cells, None, _SPEED) and not all(map(_is_unit, cells)):
            return bool(_columns(cells, None, _TIME))
        if sum(_has_digits([cell]) for cell in cells) > 1:
            break
    return False


def _is_unit(cell: str) -> bool:
    return len(cell) <= 8 and not _has_digits([cell]) and not re.search("speed|time", cell.lower())


def _layout(
    lines: list[str],
    index: int,
    separator: str,
    header: list[str],
    times: list[int],
    speeds: list[int],
    options: InputOptions,
) -> Layout:
    first_row, titles = index + 1, header
    units = _cells(lines[first_row], separator)
    if any(units) and not _has_digits(units):
        first_row += 1
        titles = [f"{title} ({unit})" for title, unit in zip(header, units + [""] * len(header), strict=False)]
    speed = speeds[0] if options.speed_column else _vehicle_speed(header, speeds)
    stated = unit_in(titles[speed])
    if not (stated or options.speed_unit):
        raise InputError(f"column '{header[speed]}' does not state its unit; add --speed-unit km/h, m/s or mph")
    if stated and options.speed_unit not in (None, stated):
        raise InputError(
            f"column '{header[speed]}' is in {stated}, but --speed-unit says {options.speed_unit}; "
            "leave the option out, or correct the header"
        )
    rows = [row for line in lines[first_row : first_row + 20] if _has_digits(row := _cells(line, separator))]
    example = [next((row[i] for row in rows if i < len(row) and row[i]), "") for i in range(len(header))]
    # Plain seconds read fastest and are never ambiguous.
    time = max(times, key=lambda i: (_has_digits([example[i]]), bool(re.fullmatch(r"1\d{9}(\.\d*)?", example[i]))))
    dates = [
        i
        for i in _columns(header, None, _DATE)
        if i != time and re.fullmatch(r"[\d:.,]+( ?[ap]m)?", example[time], re.I)
    ]
    date = dates[0] if dates and ":" in example[time] else None
    seconds_per_unit = next(
        (_SECONDS_PER[word] for word in _words(titles[time]).split()[::-1] if word in _SECONDS_PER), None
    )
    return Layout(separator, header, first_row, time, date, speed, stated or options.speed_unit or "", seconds_per_unit)


def _vehicle_speed(header: list[str], speeds: list[int]) -> int:
    """The one column that is the vehicle's speed, or several that differ only in unit."""
    likely = [column for column in speeds if not _OTHER_SPEED.search(_words(header[column]))]
    bare = {
        column: re.sub(r"\b(kmh|kph|mph|mps|km|m|h|s|hr)\b", "", _words(header[column])).strip() for column in likely
    }
    for chosen in ([c for c in likely if "vehicle" in bare[c]], [c for c in likely if bare[c] == "speed"], likely):
        if len({bare[column] for column in chosen}) == 1:
            return chosen[0]
    raise InputError(
        f"which of {_listed([header[c] for c in speeds])} is the vehicle's speed? Name it with --speed-column"
    )


def _listed(names: list[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in names[:30] if name)
