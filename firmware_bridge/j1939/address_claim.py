"""J1939 network management for a node with one fixed address."""

import logging
import math

from firmware_bridge.j1939.pgn import GLOBAL_ADDRESS, NULL_ADDRESS, pgn_mask, pgn_of, source_of
from firmware_bridge.links.port import Frame

log = logging.getLogger(__name__)

CLAIM_PGN, REQUEST_PGN = 0xEE00, 0xEA00
MANAGEMENT_FILTERS = [(pgn << 8, pgn_mask(pgn << 8), True) for pgn in (CLAIM_PGN, REQUEST_PGN)]
_CLAIM_TO_ALL = 6 << 26 | (CLAIM_PGN | GLOBAL_ADDRESS) << 8  # at priority 6
_VETO_S = 0.25
_LEAST_GAP_S = 0.19  # between claims: requests that come faster share one answer
# Not able to pick another address; on-highway; function "not available"; no manufacturer code.
_NAME_WITHOUT_IDENTITY = 1 << 60 | 0xFF << 40
_IDENTITY_MASK = (1 << 21) - 1


def default_name(identity: int) -> int:
    return _NAME_WITHOUT_IDENTITY | identity & _IDENTITY_MASK


def requested_pgn(frame: Frame, address: int) -> int | None:
    """What a frame asks of the node at this address, if anything."""
    destination = frame.arbitration_id >> 8 & 0xFF
    if (
        pgn_of(frame.arbitration_id) == REQUEST_PGN
        and destination in (address, GLOBAL_ADDRESS)
        and len(frame.data) >= 3
    ):
        return int.from_bytes(frame.data[:3], "little")
    return None


class AddressClaim:
    """It never moves to another address, as an ECU may filter on the whole identifier."""

    def __init__(self, address: int, name: int) -> None:
        self.address, self._name = address, name
        self._sent_s = -math.inf
        self.restart()

    def restart(self) -> None:
        """The node has come onto the bus."""
        self.lost, self._due = False, True
        self._held_from_s = self._held_without_last_claim_s = math.inf

    def holds(self, now_s: float) -> bool:
        return not self.lost and now_s >= self._held_from_s

    def hear(self, frame: Frame) -> None:
        if requested_pgn(frame, NULL_ADDRESS if self.lost else self.address) == CLAIM_PGN:
            self._due = True
        elif (pgn_of(frame.arbitration_id), source_of(frame.arbitration_id)) == (CLAIM_PGN, self.address):
            rival = int.from_bytes(frame.data, "little")
            if self.lost or len(frame.data) != 8 or rival == self._name:  # answering an echo would never end
                return
            self._due, self.lost = True, rival < self._name
            if self.lost:
                log.error(
                    "lost address 0x%02X to NAME 0x%016X, so nothing is published; choose another identifier",
                    self.address,
                    rival,
                )

    def frames(self, now_s: float) -> list[Frame]:
        if not self._due or now_s - self._sent_s < _LEAST_GAP_S:
            return []
        self._due, self._sent_s = False, now_s
        self._held_without_last_claim_s = self._held_from_s
        self._held_from_s = min(self._held_from_s, now_s + _VETO_S)
        source = NULL_ADDRESS if self.lost else self.address
        return [Frame(_CLAIM_TO_ALL | source, True, self._name.to_bytes(8, "little"))]

    def not_sent(self, frame: Frame) -> None:
        """A claim that did not reach the bus stays due, and gives no right to the address."""
        if pgn_of(frame.arbitration_id) == CLAIM_PGN:
            self._due, self._held_from_s = True, self._held_without_last_claim_s
