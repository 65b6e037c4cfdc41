"""Vehicle speed in a signal of the user's DBC file."""

import math
from pathlib import Path

import cantools
from cantools.database.can import Database, Message, Signal

from firmware_bridge.units import KMH_PER_UNIT, unit_named
from predictor.errors import InputError


class DbcSpeed:
    def __init__(self, path: Path, name: str | None, unit: str | None) -> None:
        self._message, self._signal = _find(_load(path), path, name)
        known_unit = unit_named(unit or self._signal.unit or "")
        if known_unit is None:
            raise InputError(f"{path}: {self.describe(0)} has no unit of speed; add --speed-unit km/h, m/s or mph")
        self._kmh_per_unit = KMH_PER_UNIT[known_unit]
        low, high = self._signal.minimum, self._signal.maximum
        self._range = (-math.inf if low is None else low, math.inf if high is None else high)

    @property
    def filters(self) -> list[tuple[int, int, bool]]:
        extended = self._message.is_extended_frame
        return [(self._message.frame_id, 0x1FFFFFFF if extended else 0x7FF, extended)]

    def decode(self, identifier: int, extended: bool, data: bytes | bytearray) -> tuple[float, int] | None:
        if (identifier, extended) != (self._message.frame_id, self._message.is_extended_frame):
            return None
        try:
            value = self._message.decode_simple(bytes(data), decode_choices=False).get(self._signal.name)
        except cantools.database.DecodeError:
            return math.nan, 0
        if not isinstance(value, int | float):
            return None  # another page of a multiplexed message
        return (value * self._kmh_per_unit if self._range[0] <= value <= self._range[1] else math.nan), 0

    def describe(self, sender: int) -> str:
        return f"{self._message.name}.{self._signal.name}"


def _load(path: Path) -> Database:
    database = Database(strict=False)
    try:
        database.add_dbc_string(path.read_text("utf-8-sig", errors="replace"))
    except Exception as error:
        raise InputError(f"{path}: cannot read this DBC file: {error}") from error
    return database


def _find(database: Database, path: Path, name: str | None) -> tuple[Message, Signal]:
    found = [(m, s) for m in database.messages for s in m.signals if name in (s.name, f"{m.name}.{s.name}")]
    if len(found) != 1:
        raise InputError(f"{path}: {len(found)} signals are called {name}; name one with --signal MESSAGE.SIGNAL")
    return found[0]
