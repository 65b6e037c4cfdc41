"""Vehicle speed in J1939 frames."""

import math
from typing import NamedTuple

from firmware_bridge.j1939.pgn import ADDRESS_MASK, pgn_mask, pgn_of, source_of
from firmware_bridge.links.filters import Filters
from predictor.errors import InputError
from predictor.sampler import STEPS_PER_KMH
from predictor.senders import Sender


class SpeedGroup(NamedTuple):
    name: str
    pgn: int
    offset: int  # of the speed's low byte


# Best first: wheel-based speed (SPN 84), tachograph speed (SPN 1624), front axle speed (SPN 904).
GROUPS = (SpeedGroup("CCVS", 0xFEF1, 1), SpeedGroup("TCO1", 0xFE6C, 6), SpeedGroup("EBC2", 0xFEBF, 0))
MAX_VALID_RAW = 0xFAFF
CCVS_IDENTIFIER = 0x18FEF100


class J1939Speed:
    """A sender is its group's rank and its address."""

    frame_bytes = 8

    def __init__(self, source: str | None = None) -> None:
        groups, self._address = _pinned(source) if source else (GROUPS, None)
        self._groups = {group.pgn: (GROUPS.index(group), group.offset) for group in groups}
        self._known: dict[int, tuple[int, int]] = {}  # the speed's offset and the sender, by identifier

    @property
    def filters(self) -> Filters:
        address, address_mask = (0, 0) if self._address is None else (self._address, ADDRESS_MASK)
        identifiers = [pgn << 8 | address for pgn in self._groups]
        return [(identifier, pgn_mask(identifier) | address_mask, True) for identifier in identifiers]

    def decode(self, identifier: int, extended: bool, data: bytes | bytearray) -> tuple[float, int] | None:
        if not extended or not (known := self._known.get(identifier) or self._look_up(identifier)):
            return None
        offset, sender = known
        if len(data) < self.frame_bytes:
            return math.nan, sender
        raw = data[offset] | data[offset + 1] << 8
        return (raw / STEPS_PER_KMH if raw <= MAX_VALID_RAW else math.nan), sender

    def _look_up(self, identifier: int) -> tuple[int, int] | None:
        group, address = self._groups.get(pgn_of(identifier)), source_of(identifier)
        if group is None or self._address not in (None, address):
            return None
        rank, offset = group
        self._known[identifier] = offset, Sender(rank, address).pack()
        return self._known[identifier]

    def describe(self, sender: int) -> str:
        rank, address, _ = Sender.unpack(sender)
        group = GROUPS[rank]
        return f"{group.name} (PGN {group.pgn}) from address 0x{address:02X}"

    def __str__(self) -> str:
        names = " or ".join(GROUPS[rank].name for rank, _ in self._groups.values())
        return f"J1939 {names}" + ("" if self._address is None else f" from address 0x{self._address:02X}")


def ccvs_data(speed_kmh: float) -> bytes:
    """A CCVS payload with this speed (NaN: not available) and nothing else."""
    raw = 0xFFFF if math.isnan(speed_kmh) else min(round(speed_kmh * STEPS_PER_KMH), MAX_VALID_RAW)
    return b"\xff" + raw.to_bytes(2, "little") + b"\xff" * 5


def _pinned(source: str) -> tuple[tuple[SpeedGroup, ...], int | None]:
    name, _, address_text = source.strip().upper().partition(":")
    groups = tuple(g for g in GROUPS if name in (g.name, str(g.pgn), f"{g.pgn:X}", f"0X{g.pgn:X}"))
    try:
        address = int(address_text, 16 if address_text.startswith("0X") else 10) if address_text else None
    except ValueError:
        address = -1
    if not groups or not 0 <= (address or 0) <= 0xFF:
        raise InputError(
            f"--source {source}: give CCVS, TCO1 or EBC2 (or its PGN), and if needed an address, as in CCVS:0x0B"
        )
    return groups, address
