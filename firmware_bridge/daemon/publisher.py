"""Decides what goes onto the bus: the published frame, its address claim, and nothing else."""

import logging

import can

from firmware_bridge.j1939.address_claim import CLAIM_PGN, REQUEST_PGN, AddressClaim, requested_pgn
from firmware_bridge.j1939.pgn import pgn_mask, pgn_of
from firmware_bridge.links.filters import Filters, passes
from firmware_bridge.output import published_frame
from firmware_bridge.output.published_frame import Identifier
from predictor.estimator import Estimates

log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, identifier: Identifier, j1939_name: int | None, transmit: bool = True) -> None:
        """Without a NAME it claims no address. Without `transmit` it only watches for its PGN."""
        self.identifier, self._transmit = identifier, transmit
        self._claim = None if j1939_name is None else AddressClaim(identifier.value & 0xFF, j1939_name)
        self._own = [(identifier.value, pgn_mask(identifier.value) if self._claim else 0x1FFFFFFF, identifier.extended)]
        self.rivals: dict[int, int] = {}  # frames heard under each identifier that has our PGN
        self._counter = 0
        self._latest: tuple[Estimates, int] | None = None
        self._due = self._answered = False

    @property
    def filters(self) -> Filters:
        management = [(pgn << 8, pgn_mask(pgn << 8), True) for pgn in (CLAIM_PGN, REQUEST_PGN)]
        return self._own + management if self._claim and self._transmit else self._own

    @property
    def condition(self) -> str:
        if not self._transmit:
            return "listening only"
        if self._claim and self._claim.lost:
            return f"silent: another node holds address 0x{self._claim.address:02X}"
        return f"publishing 0x{self.identifier}"

    def join(self) -> None:
        if self._claim:
            self._claim.restart()

    def offer(self, estimates: Estimates, calibration_id: int) -> None:
        """Once a second. After a stall there are several rows, of which only the last is fresh."""
        self._latest, self._due, self._answered = (estimates, calibration_id), True, False

    def step(self, heard: list[can.Message], now_s: float) -> list[can.Message]:
        for frame in heard:
            self._hear(frame)
        if not self._transmit:
            return []
        frames = self._claim.frames(now_s) if self._claim else []
        due, self._due = self._due, False
        if due and self._latest and (self._claim is None or self._claim.holds(now_s)):
            estimates, calibration_id = self._latest
            payload = published_frame.encode(estimates, calibration_id, self._counter - len(estimates) + 1)[-1]
            self._counter += 1
            value, extended = self.identifier.value, self.identifier.extended
            frames.append(can.Message(arbitration_id=value, is_extended_id=extended, data=payload.tobytes()))
        return frames

    def _hear(self, frame: can.Message) -> None:
        identifier = frame.arbitration_id
        if passes(self._own, identifier, frame.is_extended_id):
            if identifier not in self.rivals:
                log.warning("another node sends our PGN, as 0x%s; choose another identifier", Identifier(identifier))
            self.rivals[identifier] = self.rivals.get(identifier, 0) + 1
        elif self._claim and frame.is_extended_id:
            self._claim.hear(frame)
            if not self._answered and requested_pgn(frame, self._claim.address) == pgn_of(self.identifier.value):
                self._due = self._answered = True
