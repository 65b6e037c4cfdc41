"""What a link needs of an open connection. No call waits long for the other side."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

MOST_FRAMES = 1000  # in one call, so that a flood cannot hold up the beat


@dataclass(slots=True)
class Frame:
    """A data frame. The names are those of python-can's Message, which the daemon need not load."""

    arbitration_id: int
    is_extended_id: bool
    data: bytes
    timestamp: float = 0.0


class Received(NamedTuple):
    frames: list[Frame]  # those that pass the filters
    traffic: bool  # the bus carried some frame, wanted or not
    emptied: bool = True  # no more are waiting
    joined: bool = False  # the port has come onto the bus, for the first time or again
    bus_off: bool = False


class QueueFull(Exception):
    """The frame was not sent, but the connection stands. Any other exception means that it has failed."""


class Port(Protocol):
    @property
    def caveat(self) -> str | None:
        """What the user should know of this adapter."""

    def receive(self, now_s: float) -> Received: ...

    def send(self, frame: Frame) -> None: ...

    def close(self) -> None: ...
