"""Vehicle speed in a signal of the user's DBC file. Power is read in the same way."""

import math
from pathlib import Path

import cantools
from cantools.database.can import Signal

from firmware_bridge.j1939.pgn import ADDRESS_MASK, NULL_ADDRESS, is_proprietary, pgn_mask, pgn_of, source_of
from firmware_bridge.links.filters import Filters
from firmware_bridge.links.identifier import Identifier
from firmware_bridge.speed.dbc_file import find_signal
from firmware_bridge.speed.j1939_speed import GROUPS, MAX_VALID_RAW
from firmware_bridge.speed.units import SPEED, Quantity
from predictor.senders import Sender

_WHOLE_IDENTIFIER = 0x1FFFFFFF
_OWN_RANK, _STAND_IN_RANK = 0, 1


class DbcSpeed:
    """In J1939 any priority will do, and another address stands in where the DBC's own is silent."""

    def __init__(self, path: Path, name: str | None, unit: str | None, quantity: Quantity = SPEED) -> None:
        self._message, self._signal, flagged = find_signal(path, name, quantity)
        self.frame_bytes = max(map(_bytes_needed, self._message.signals))
        self._name = f"{self._message.name}.{self._signal.name}"
        unit = quantity.agreed_unit(f"{path}: {self._name}", self._signal.unit or "", unit)
        self._factor = quantity.units[unit].factor
        self._range = _valid_range(self._signal, quantity.least_maximum / self._factor)

        self._identifier, self._extended = self._message.frame_id, self._message.is_extended_frame
        any_address = source_of(self._identifier) == NULL_ADDRESS
        known_group = pgn_of(self._identifier) in [group.pgn for group in GROUPS]
        self._j1939 = self._extended and (flagged or any_address or known_group)
        self._mask, self._max_raw = _WHOLE_IDENTIFIER, math.inf
        if self._j1939:
            self._mask = pgn_mask(self._identifier)
            if is_proprietary(self._identifier) and not any_address:  # what it means depends on who sends it
                self._mask |= ADDRESS_MASK
            if self._signal.length >= 8 and not (self._signal.is_signed or self._signal.is_float):
                # J1939 reserves the same share of the top of the range, whatever the signal's length.
                self._max_raw = ((MAX_VALID_RAW + 1) << self._signal.length >> 16) - 1

    @property
    def filters(self) -> Filters:
        return [(self._identifier, self._mask, self._extended)]

    def decode(self, identifier: int, extended: bool, data: bytes | bytearray) -> tuple[float, int] | None:
        if (identifier ^ self._identifier) & self._mask or extended != self._extended:
            return None
        address = source_of(identifier)
        sender = Sender(_OWN_RANK if address == source_of(self._identifier) else _STAND_IN_RANK, address).pack()
        if len(data) < self.frame_bytes:
            return math.nan, sender
        whole = bytes(data).ljust(self._message.length, b"\0")  # the padding lies beyond the signal
        try:
            raw = self._message.decode_simple(whole, decode_choices=False, scaling=False)[self._signal.name]
        except (cantools.database.DecodeError, KeyError):
            return None  # another page of a multiplexed message
        assert isinstance(raw, int | float)
        value = raw * self._signal.scale + self._signal.offset
        valid = raw <= self._max_raw and self._range[0] <= value <= self._range[1]
        return (value * self._factor if valid else math.nan), sender

    def describe(self, sender: int) -> str:
        return f"{self._name} from address 0x{Sender.unpack(sender).address:02X}" if self._j1939 else self._name

    def __str__(self) -> str:
        return f"{self._name} (0x{Identifier(self._identifier)}, {self.frame_bytes} bytes or more)"


def _bytes_needed(signal: Signal) -> int:
    """A big-endian signal starts at its highest bit, and runs down each byte from bit 7."""
    byte, bit = divmod(signal.start, 8)
    bits_before = bit if signal.byte_order == "little_endian" else 7 - bit
    return byte + math.ceil((bits_before + signal.length) / 8)


def _valid_range(signal: Signal, least_maximum: float) -> tuple[float, float]:
    if signal.minimum is None or signal.maximum is None or signal.maximum < least_maximum:
        return -math.inf, math.inf
    rounding = abs(signal.scale) / 2
    return signal.minimum - rounding, signal.maximum + rounding
