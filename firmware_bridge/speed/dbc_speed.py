"""Vehicle speed in a signal of the user's DBC file."""

import math
from pathlib import Path

import cantools

from firmware_bridge.links.filters import Filters
from firmware_bridge.output.published_frame import Identifier
from firmware_bridge.speed.dbc_file import find_signal
from firmware_bridge.speed.j1939_speed import GROUPS, MAX_VALID_RAW, PGN_MASK
from firmware_bridge.speed.units import KMH_PER_UNIT, agreed_unit
from predictor.errors import InputError
from predictor.sampler import RANK_SHIFT

_PLACEHOLDER_ADDRESS = 0xFE
_PROPRIETARY_FORMATS = (0xEF, 0xFF)


class DbcSpeed:
    """In J1939 any priority will do, and another address stands in where the DBC's own is silent."""

    def __init__(self, path: Path, name: str | None, unit: str | None) -> None:
        self._message, self._signal, flagged = find_signal(path, name)
        self.frame_bytes = self._message.length
        self._name = f"{self._message.name}.{self._signal.name}"
        if (known_unit := agreed_unit(f"{path}: {self._name}", self._signal.unit or "", unit)) is None:
            stated = f"unit '{self._signal.unit}'" if self._signal.unit else "no unit"
            raise InputError(
                f"{path}: {self._name} has {stated}; if it is the speed, add --speed-unit km/h, m/s or mph"
            )
        self._kmh_per_unit = KMH_PER_UNIT[known_unit]
        low, high, rounding = self._signal.minimum, self._signal.maximum, abs(self._signal.scale) / 2
        self._range = (-math.inf if low is None else low - rounding, math.inf if high is None else high + rounding)

        self._identifier, self._extended = self._message.frame_id, self._message.is_extended_frame
        placeholder = self._identifier & 0xFF == _PLACEHOLDER_ADDRESS
        known_group = self._identifier & PGN_MASK in [group.pgn << 8 for group in GROUPS]
        self._j1939 = self._extended and (flagged or placeholder or known_group)
        self._mask, self._max_raw = 0x1FFFFFFF, math.inf
        if self._j1939:
            # What a proprietary PGN means depends on who sends it.
            proprietary = self._identifier >> 16 & 0xFF in _PROPRIETARY_FORMATS and not placeholder
            self._mask = PGN_MASK | 0xFF * proprietary
            if self._signal.length >= 8 and not (self._signal.is_signed or self._signal.is_float):
                self._max_raw = ((MAX_VALID_RAW + 1) << self._signal.length >> 16) - 1

    @property
    def filters(self) -> Filters:
        return [(self._identifier, self._mask, self._extended)]

    def decode(self, identifier: int, extended: bool, data: bytes | bytearray) -> tuple[float, int] | None:
        if (identifier ^ self._identifier) & self._mask or extended != self._extended:
            return None
        address = identifier & 0xFF
        sender = (address != self._identifier & 0xFF) << RANK_SHIFT | address << 8
        if len(data) < self.frame_bytes:
            return math.nan, sender
        try:
            raw = self._message.decode_simple(bytes(data), decode_choices=False, scaling=False)[self._signal.name]
        except (cantools.database.DecodeError, KeyError):
            return None  # another page of a multiplexed message
        assert isinstance(raw, int | float)
        value = raw * self._signal.scale + self._signal.offset
        valid = raw <= self._max_raw and self._range[0] <= value <= self._range[1]
        return (value * self._kmh_per_unit if valid else math.nan), sender

    def describe(self, sender: int) -> str:
        return f"{self._name} from address 0x{sender >> 8 & 0xFF:02X}" if self._j1939 else self._name

    def __str__(self) -> str:
        return f"{self._name} (0x{Identifier(self._identifier)}, {self.frame_bytes} bytes)"
