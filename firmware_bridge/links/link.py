"""A connection that opens itself, comes back after any fault, and knows how old its frames may be."""

import logging
from contextlib import suppress
from enum import StrEnum

from firmware_bridge.links.filters import Filters
from firmware_bridge.links.port import Frame, Port, QueueFull
from firmware_bridge.links.serial_port import SerialPort
from firmware_bridge.links.slcan_port import SlcanPort
from firmware_bridge.links.socketcan_port import SocketCanPort
from firmware_bridge.links.wiring import Wiring

log = logging.getLogger(__name__)

RETRY_S = 1.0
STALE_S = 1.0  # frames that may have waited longer than this say nothing of the present


class State(StrEnum):
    OPENING = "not yet open"
    UP = "up"
    BLOCKED = "blocked"
    BUS_OFF = "bus-off"
    DOWN = "down"


def open_port(wiring: Wiring, filters: Filters, silent: bool) -> Port:
    """`silent` asks the adapter not even to acknowledge frames."""
    match wiring.interface:
        case "socketcan":
            return SocketCanPort(wiring, filters)
        case "slcan":
            return SlcanPort(wiring, filters, silent)
        case "serial":
            return SerialPort(wiring, filters)
    # python-can costs a gateway memory and start-up time, so it is loaded only for its own drivers.
    from firmware_bridge.links.can_port import CanPort, ThreadedCanPort

    if wiring.interface == "virtual":  # a queue in this process, which never waits
        return CanPort(wiring, filters, silent)
    return ThreadedCanPort(wiring, filters, silent)


class Link:
    def __init__(self, wiring: Wiring, filters: Filters, silent: bool) -> None:
        self.wiring, self._filters, self._silent = wiring, filters, silent
        self.state = State.OPENING
        self.cause = ""  # of any state but UP
        self.caveat: str | None = None
        self.carried_frames = False  # ever, wanted or not
        self.joins = 0  # how often it has come onto the bus
        self.sent = self.unsent = self.faults = 0
        self._port: Port | None = None
        self._was_stale = False
        self._retry_s = self._emptied_s = 0.0

    @property
    def condition(self) -> str:
        if self.state is State.DOWN:
            return f"{self.state} ({self.cause}); trying again every second"
        return f"{self.state} ({self.cause})" if self.cause else str(self.state)

    def receive(self, now_s: float) -> list[Frame]:
        """The waiting frames, stamped with the earliest that they can have come: when the queue was last empty.

        Drivers stamp frames by the wall clock, which jumps, or on reading, which makes an old frame look fresh.
        """
        if self._port is None and now_s < self._retry_s:
            return []
        try:
            port = self._port or self._open(now_s)
            received = port.receive(now_s)
        except Exception as error:  # drivers raise every kind
            self._fail(error)
            return []
        if received.joined:
            self.joins += 1
            self._report(State.UP)
        if received.bus_off:
            self._report(State.BUS_OFF, "errors on the bus have stopped the controller, until it restarts")
        if port.caveat and port.caveat != self.caveat:
            log.warning("%s: %s", self.wiring, port.caveat)
        self.caveat = port.caveat
        self.carried_frames |= received.traffic
        for frame in received.frames:
            frame.timestamp = self._emptied_s
        # After a stall an adapter still holds old frames of its own, so the next lot is old too.
        stale = now_s - self._emptied_s > STALE_S
        if received.emptied and (self._was_stale or not stale):
            self._emptied_s = now_s
        self._was_stale = stale
        return received.frames

    def send(self, frame: Frame) -> bool:
        """Whether it went. A frame that cannot go now is dropped: later it would be stale."""
        if self._port and self.state not in (State.OPENING, State.DOWN):
            try:
                self._port.send(frame)
            except QueueFull as error:
                if self.state is State.UP:
                    self._report(State.BLOCKED, str(error))
            except Exception as error:
                self._fail(error)
            else:
                self.sent += 1
                if self.state is State.BLOCKED:
                    self._report(State.UP)
                return True
        self.unsent += 1
        return False

    def close(self) -> None:
        port, self._port = self._port, None
        if port:
            with suppress(Exception):  # closing an unplugged adapter raises too
                port.close()

    def _open(self, now_s: float) -> Port:
        self._retry_s, self._emptied_s = now_s + RETRY_S, now_s
        self._port = open_port(self.wiring, self._filters, self._silent)
        return self._port

    def _fail(self, error: Exception) -> None:
        # A socket whose interface was deleted stays deaf for ever, so every fault gets a new one.
        self.close()
        self._report(State.DOWN, str(error))

    def _report(self, state: State, cause: str = "") -> None:
        changed = state is not self.state
        self.state, self.cause = state, cause
        if changed and state is State.UP:
            log.info("%s is up", self.wiring)
        elif changed:
            self.faults += 1
            log.warning("%s is %s", self.wiring, self.condition)
