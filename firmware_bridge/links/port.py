"""What a link needs of an open connection. No call waits for the other side."""

from typing import Protocol

import can

MOST_FRAMES = 1000  # in one call, so that a flood cannot hold up the beat
# The classes of SocketCAN's error frames, from linux/can/error.h.
BUS_OFF, RESTARTED = 0x40, 0x100


class QueueFull(Exception):
    """The frame was not sent, but the connection stands. Any other exception means that it has failed."""


class Port(Protocol):
    def receive(self, now_s: float) -> tuple[list[can.Message], bool]:
        """The waiting frames that pass the filters, and whether that was all of them."""

    def send(self, frame: can.Message) -> None: ...

    def close(self) -> None: ...
