"""What a link needs of an open connection. No call waits for the other side."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias

import can

Filters: TypeAlias = Sequence[tuple[int, int, bool]]  # (identifier, mask, extended)
# The classes of SocketCAN's error frames, from linux/can/error.h.
BUS_OFF, RESTARTED = 0x40, 0x100


class QueueFull(Exception):
    """The frame was not sent, but the connection stands. Any other exception means that it has failed."""


class Port(Protocol):
    def receive(self, now_s: float) -> tuple[list[can.Message], bool]:
        """The waiting frames that pass the filters, and whether that was all of them."""

    def send(self, frame: can.Message) -> None: ...

    def close(self) -> None: ...


def passes(filters: Filters, identifier: int, extended: bool) -> bool:
    return any(not (identifier ^ wanted) & mask and extended == is_extended for wanted, mask, is_extended in filters)
