"""Decides what goes onto the bus: the trip frame, the route frame, the address claim, and nothing else."""

import logging
from dataclasses import dataclass

from firmware_bridge.daemon.rivals import Rivals
from firmware_bridge.j1939.address_claim import MANAGEMENT_FILTERS, AddressClaim, requested_pgn
from firmware_bridge.j1939.pgn import pgn_of, source_of
from firmware_bridge.links.filters import Filters
from firmware_bridge.links.identifier import Identifier
from firmware_bridge.links.port import Frame
from firmware_bridge.output.published_frame import Identifiers, encode, encode_places
from predictor.estimator import Estimates

log = logging.getLogger(__name__)


@dataclass
class _Message:
    identifier: Identifier
    counter: int = 0
    due: bool = False
    answered: bool = False  # a request, in this second


class Publisher:
    def __init__(
        self, identifiers: Identifiers, j1939_name: int | None, transmit: bool = True, has_map: bool = False
    ) -> None:
        """Without a NAME it claims no address. Without `transmit` it only watches for rivals."""
        self._transmit = transmit
        self._trip = _Message(identifiers.trip)
        self._route = _Message(identifiers.route) if identifiers.route else None
        own = [identifier for identifier in identifiers if identifier]
        addresses = [source_of(identifier.value) for identifier in own if identifier.extended]
        self._claim = AddressClaim(addresses[0], j1939_name) if addresses and j1939_name is not None else None
        self.rivals = Rivals(own, self._claim.address if self._claim else None)
        self._latest: tuple[Estimates, int] | None = None
        self._has_places = has_map

    @property
    def filters(self) -> Filters:
        if self._claim and self._transmit:
            return [*self.rivals.filters, *MANAGEMENT_FILTERS]
        return self.rivals.filters

    @property
    def condition(self) -> str:
        if not self._transmit:
            return "listening only"
        if self._claim and self._claim.lost and self._trip.identifier.extended:
            return f"silent: another node holds address 0x{self._claim.address:02X}"
        identifiers = " and ".join(f"0x{message.identifier}" for message in self._messages)
        if self._has_places and not self._route:
            return f"publishing {identifiers}, and no route frame, as route_identifier is not set"
        return f"publishing {identifiers}"

    @property
    def _messages(self) -> list[_Message]:
        """A reloaded model may gain or lose its map."""
        return [self._trip, self._route] if self._route and self._has_places else [self._trip]

    def join(self) -> None:
        if self._claim:
            self._claim.restart()

    def offer(self, estimates: Estimates, calibration_id: int) -> None:
        """Once a second. After a stall there are several rows, of which only the last is fresh."""
        self._latest = estimates, calibration_id
        had_places, self._has_places = self._has_places, estimates.places is not None
        if self._has_places != had_places:
            log.info("the model has %s: %s", "a map" if self._has_places else "no map", self.condition)
        for message in self._messages:
            message.due, message.answered = True, False

    def step(self, heard: list[Frame], now_s: float) -> list[Frame]:
        for frame in heard:
            if not self.rivals.is_echo(frame):
                self._hear(frame)
        if not self._transmit:
            return []
        frames = []
        if self._claim and any(message.identifier.extended for message in self._messages):
            frames += self._claim.frames(now_s)
        for message in self._messages:
            if message.identifier.extended and self._claim and not self._claim.holds(now_s):
                # Once the ECU counts on the beat, a frame that a new claim holds up goes later in its second.
                message.due &= message.counter > 0
            elif message.due:
                frames.append(self._next_frame(message))
        self.rivals.expect_echoes(frames)
        return frames

    def not_sent(self, frame: Frame) -> None:
        """Of a frame that the last `step` gave."""
        if self._claim:
            self._claim.not_sent(frame)

    def _next_frame(self, message: _Message) -> Frame:
        assert self._latest
        estimates, calibration_id = self._latest
        first_counter = message.counter - len(estimates) + 1
        if message is self._route and estimates.places is not None:
            payloads = encode_places(estimates.places, first_counter)
        else:
            payloads = encode(estimates, calibration_id, first_counter)
        message.counter += 1
        message.due = False
        return Frame(message.identifier.value, message.identifier.extended, payloads[-1].tobytes())

    def _hear(self, frame: Frame) -> None:
        self.rivals.hear(frame)
        if not (self._claim and frame.is_extended_id):
            return
        self._claim.hear(frame)
        pgn = requested_pgn(frame, self._claim.address)
        if pgn is None or self._latest is None:
            return
        for message in self._messages:
            if message.identifier.extended and pgn == pgn_of(message.identifier.value) and not message.answered:
                message.due = message.answered = True
