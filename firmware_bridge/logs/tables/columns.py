"""What a table's column titles mean."""

import re

from firmware_bridge.speed.units import unit_in
from predictor.errors import InputError

_SPEED = re.compile(r"speed|velocit|geschw|vitesse|velocidad|^v\b|\b(spd|vel|kmh|kph|mph|mps|km h)\b")
_OTHER_SPEED = re.compile(
    r"engine|motor|shaft|rpm|limit|target|cruise|accuracy|error|vertical|\b(fan|wind)|\b(max|min|avg|mean|set|acc)\b"
)
_UNIT_WORDS = re.compile(r"\b(kmh|kph|mph|mps|km|m|h|s|hr)\b")
_TIME = re.compile(r"time|zeit|temps|tiempo|epoch|^(t|ts|s)\b|\b(secs|seconds|utc)\b|^sec\b")
_PLAINLY_TIME = re.compile(r"time|date|zeit|t\b")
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
        return _named(header, name)
    found = [index for index, title in enumerate(header) if _TIME.search(words(title)) and not unit_in(title)]
    return sorted(found, key=lambda index: not _PLAINLY_TIME.match(words(header[index]))) or date_columns(header)


def date_columns(header: list[str]) -> list[int]:
    return [index for index, title in enumerate(header) if _DATE.search(words(title))]


def speed_columns(header: list[str], name: str | None = None) -> list[int]:
    if name:
        return _named(header, name)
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
    raise InputError(f"{which} the vehicle's speed? Name it with --speed-column")


def seconds_per_unit(title: str) -> float | None:
    for word in reversed(words(title).split()):
        for spellings, seconds in _SECONDS_PER.items():
            if re.fullmatch(spellings, word):
                return seconds
    return None


def listed(titles: list[str]) -> str:
    return ", ".join(f"{title!r:.40}" for title in titles[:30] if title)


def _named(header: list[str], name: str) -> list[int]:
    """With or without a unit in brackets."""
    for titles in (header, [re.sub(r"\s*[(\[].*", "", title) for title in header]):
        for index, title in enumerate(titles):
            if words(title) == words(name):
                return [index]
    return []
