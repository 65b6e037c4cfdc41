"""Sends frames onto a bench's bus in real time."""

import logging
import time
from collections.abc import Iterable

from firmware_bridge.links.link import Link, State
from firmware_bridge.links.port import Frame
from firmware_bridge.links.wiring import Wiring
from predictor.errors import InputError

log = logging.getLogger(__name__)

_OPENING_POLL_S = 0.05
_MOST_CATCHING_UP_S = 1  # after a stall


class Player:
    def __init__(self, wiring: Wiring) -> None:
        self._link = Link(wiring, [], silent=False)
        self._link.receive(time.monotonic())
        while self._link.state is State.OPENING:
            time.sleep(_OPENING_POLL_S)
            self._link.receive(time.monotonic())
        if self._link.state is State.DOWN:
            remedy = "check the channel, or make a vcan with: sudo ip link add vcan0 up type vcan"
            raise InputError(f"cannot open {wiring} ({self._link.cause}); {remedy}")
        log.warning("playing onto %s; Ctrl-C stops it", wiring)
        self._due_s = time.monotonic()

    def play(self, frames: Iterable[Frame], period_s: float) -> None:
        """Sends the frames, and returns when the next are due."""
        self._link.receive(time.monotonic())
        for frame in frames:
            self._link.send(frame)
        self._due_s = max(self._due_s + period_s, time.monotonic() - _MOST_CATCHING_UP_S)
        time.sleep(max(0, self._due_s - time.monotonic()))

    def close(self) -> None:
        self._link.close()
