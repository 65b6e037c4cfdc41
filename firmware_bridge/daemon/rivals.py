"""Notices other nodes that use our messages' identifiers, or our J1939 address."""

import logging
from collections import Counter, deque
from collections.abc import Sequence

from firmware_bridge.j1939.pgn import ADDRESS_MASK, pgn_mask, source_of
from firmware_bridge.links.filters import Filters, passes
from firmware_bridge.links.identifier import Identifier
from firmware_bridge.links.port import Frame

log = logging.getLogger(__name__)

_MOST_ECHOES = 12  # frames that an adapter may have yet to hand back: about as many as its queue holds


class Rivals:
    def __init__(self, identifiers: Sequence[Identifier], address: int | None) -> None:
        """With an address the bus is J1939, where a PGN is one message from whichever node."""
        self.address = address
        self.frames_by_identifier: Counter[int] = Counter()  # of our messages
        self.frames_from_address = 0
        self._own = [
            (each.value, pgn_mask(each.value), True) if each.extended and address is not None else each.exact_filter
            for each in identifiers
        ]
        self._echoes: deque[tuple[int, bytes]] = deque(maxlen=_MOST_ECHOES)

    @property
    def filters(self) -> Filters:
        return self._own if self.address is None else [*self._own, (self.address, ADDRESS_MASK, True)]

    def expect_echoes(self, frames: Sequence[Frame]) -> None:
        """Some adapters hand back what they send, and mark it in no way."""
        self._echoes.extend((frame.arbitration_id, frame.data) for frame in frames)

    def is_echo(self, frame: Frame) -> bool:
        """Each frame that we sent explains one that we hear."""
        heard = frame.arbitration_id, frame.data
        if heard not in self._echoes:
            return False
        self._echoes.remove(heard)
        return True

    def hear(self, frame: Frame) -> None:
        identifier = frame.arbitration_id
        if passes(self._own, identifier, frame.is_extended_id):
            if identifier not in self.frames_by_identifier:
                log.warning("another node sends our PGN, as 0x%s; choose another identifier", Identifier(identifier))
            self.frames_by_identifier[identifier] += 1
        if frame.is_extended_id and source_of(identifier) == self.address:
            if not self.frames_from_address:
                log.warning("another node uses our address, in 0x%08X; choose another last byte", identifier)
            self.frames_from_address += 1
