"""What a table's column titles mean."""

import re
from itertools import groupby

from firmware_bridge.logs.findings import Unusable
from firmware_bridge.speed.units import POWER, SPEED
from predictor.errors import InputError

_SPEED = re.compile(r"speed|velocit|geschw|vitesse|velocidad|^v\b|\b(spd|vel|kmh|kph|mph|mps|km h)\b")
_OTHER_SPEED = re.compile(
    r"engine|motor|shaft|rpm|limit|target|cruise|accuracy|error|vertical|\b(fan|wind)|\b(max|maximum|min|minimum|avg|average|mean|top|set|acc)\b"
)
_UNIT_WORDS = re.compile(r"\b(kmh|kph|mph|mps|km|m|h|s|hr)\b")
_TIME = re.compile(r"time|zeit|temps|tiempo|epoch|^(t|ts|s)\b|\b(secs|seconds|utc)\b|^sec\b")
_PLAINLY_TIME = re.compile(r"time|date|zeit|t\b")
_DISTANCE = re.compile(r"\b(m|km|mi|metres|meters)$")
_OF_A_WHOLE_TRIP = re.compile(r"(trip )?(start|end|departure|arrival|total|travel|idle|driving) ?time( \w+)?")
_VEHICLE_WORDS = "veh|vehicle|bus|car|truck|taxi|fleet|fahrzeug|fzg|device|asset|tracker|unit|vin|vid|imei|plate"
_ID_WORDS = "u?u?id|identifier|no|nr|num|number|nummer|name|ref|label|code|key|serial|licen[cs]e"
_VEHICLE = re.compile(
    rf"(({_ID_WORDS}) ?)*({_VEHICLE_WORDS}|registration|kennzeichen)( ?({_VEHICLE_WORDS}|{_ID_WORDS}))*"
    r"|.* (veh|vehicle) ?(id|ref)"
)
_JOURNEY = re.compile(rf"(trip|track|trajectory|journey|driver|object) ?({_ID_WORDS})?")
_SIGNAL = re.compile(r"\b(pid|spn|signal|name|parameter|channel|units?|key|metric|variable|tag|sensor|type)\b")
_OTHER_POWER = re.compile(r"limit|target|\b(max|min|avg|mean|mode|state|status|factor)\b")
_DATE = re.compile(r"\b(date|datum|day)\b")
_SECONDS_PER = {
    "s|sec": 1,
    "ms|msec|milli.*": 1e-3,
    "us|µs|micro.*": 1e-6,
    "ns": 1e-9,
    "min|minutes": 60,
    "h|hours": 3600,
}


def words(title: str) -> str:
    """In lower case with spaces between them: odometry_vehicleSpeed has three."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", title))).lower()


def time_columns(header: list[str], name: str | None = None) -> list[int]:
    """The likeliest first."""
    if name:
        return named(header, name)
    found = [
        index for index, title in enumerate(header) if _TIME.search(words(title)) and not _is_no_time(title, header)
    ]
    return sorted(found, key=lambda index: not _PLAINLY_TIME.match(words(header[index]))) or date_columns(header)


def date_columns(header: list[str]) -> list[int]:
    return [index for index, title in enumerate(header) if _DATE.search(words(title))]


def speed_columns(header: list[str], name: str | None = None) -> list[int]:
    if name:
        return named(header, name)
    return [i for i, title in enumerate(header) if _SPEED.search(words(title)) and i not in time_columns(header)]


def vehicle_speed(header: list[str], speeds: list[int]) -> int:
    """The one column that is the vehicle's speed, or the first of several that differ only in unit."""
    titles = {column: _UNIT_WORDS.sub("", words(header[column])).strip() for column in speeds}
    likely = [column for column in speeds if not _OTHER_SPEED.search(titles[column])]
    # A driving cycle has only a target speed.
    likely = likely or [column for column in speeds if titles[column] == "target speed"]
    for chosen in ([c for c in likely if "vehicle" in titles[c]], [c for c in likely if titles[c] == "speed"], likely):
        if len({titles[column] for column in chosen}) == 1:
            return chosen[0]
    candidates = listed([header[column] for column in speeds])
    which = f"which of {candidates} is" if len(speeds) > 1 else f"is {candidates}"
    # With only such as max_speed and avg_speed it is a summary, which need not stop a whole folder.
    raise (InputError if likely else Unusable)(f"{which} the vehicle's speed? Name it with --speed-column")


def power_columns(header: list[str]) -> list[int]:
    """With or without a unit. A lone W may as well be west, or a rate of turn."""
    return [
        index
        for index, title in enumerate(header)
        if (re.search(f"{POWER.words}|leistung", words(title)) or POWER.unit_in(title) == "kW")
        and not _SPEED.search(words(title))
        and not _OTHER_POWER.search(words(title))
    ]


def vehicle_columns(header: list[str], rows: list[list[str]]) -> list[int]:
    return [i for i, title in enumerate(header) if _names_vehicles(words(title), [row[i] for row in rows])]


def unit_in_rows(header: list[str], rows: list[list[str]]) -> str | None:
    """The speed's unit, where that has a column of its own."""
    columns = [index for index, title in enumerate(header) if re.fullmatch("(speed )?units?", words(title))]
    return next((unit for row in rows for column in columns if (unit := SPEED.unit_in(row[column]))), None)


def signal_columns(header: list[str], speed: int, rows: list[list[str]]) -> list[int]:
    """If the speed is in a column such as "value": those that may say of which signal each row is."""
    if _SPEED.search(words(header[speed])) or SPEED.unit_in(header[speed]):
        return []
    return [
        index
        for index, title in enumerate(header)
        if index != speed and (_SIGNAL.search(words(title)) or any(_SPEED.search(words(row[index])) for row in rows))
    ]


def seconds_per_unit(title: str) -> float | None:
    for word in reversed(words(title).split()):
        for spellings, seconds in _SECONDS_PER.items():
            if re.fullmatch(spellings, word):
                return seconds
    return None


def listed(titles: list[str]) -> str:
    return ", ".join(f"{title!r:.40}" for title in titles[:30] if title)


def named(header: list[str], name: str) -> list[int]:
    """As it is written, or else without its last brackets, which hold the unit, or without any."""
    for brackets in ("$", r"\s*[(\[][^(\[]*$", r"\s*[(\[].*"):
        titles = [words(re.sub(brackets, "", title)) for title in header]
        if found := [index for index, title in enumerate(titles) if title == words(name)]:
            return found
    return []


def _names_vehicles(title: str, cells: list[str]) -> bool:
    if title == "id":  # which may just number the rows
        return len(set(cells)) < len(cells)
    if _JOURNEY.fullmatch(title):  # one vehicle's follow one another, and several vehicles' take turns
        return len(list(groupby(cells))) > 2 * len(set(cells))
    return bool(_VEHICLE.fullmatch(title))


def _is_no_time(title: str, header: list[str]) -> bool:
    """Beside a speed called v or a gradient, s is the distance."""
    if words(title) == "s":
        return any(re.match(r"v\b|grad|slope", words(other)) for other in header)
    return bool(_DISTANCE.search(words(title)) or _OF_A_WHOLE_TRIP.fullmatch(words(title)) or SPEED.unit_in(title))
