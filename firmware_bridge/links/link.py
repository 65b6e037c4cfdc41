"""A connection that opens itself, comes back after any fault, and knows how old its frames may be."""

import logging
from collections.abc import Callable
from contextlib import suppress

import can

from firmware_bridge.links.can_port import CanPort
from firmware_bridge.links.filters import Filters
from firmware_bridge.links.port import BUS_OFF, RESTARTED, Port, QueueFull
from firmware_bridge.links.serial_port import SerialPort, SlcanPort
from firmware_bridge.links.socketcan_port import SocketCanPort
from firmware_bridge.links.wiring import Wiring

log = logging.getLogger(__name__)

RETRY_S = 1.0
STALE_S = 1.0  # frames that may have waited longer than this say nothing of the present
UP = "up"
_PORTS: dict[str, Callable[[Wiring, Filters, bool], Port]] = {
    "socketcan": SocketCanPort,
    "slcan": SlcanPort,
    "serial": SerialPort,
}


def open_port(wiring: Wiring, filters: Filters, silent: bool) -> Port:
    """`silent` asks the adapter not even to acknowledge frames."""
    return _PORTS.get(wiring.interface, CanPort)(wiring, filters, silent)


class Link:
    def __init__(self, wiring: Wiring, filters: Filters, silent: bool) -> None:
        self.wiring, self._filters, self._silent = wiring, filters, silent
        self.condition = "not yet open"
        self.joins = 0  # how often it has come onto the bus
        self.sent = self.unsent = self.faults = 0
        self._port: Port | None = None
        self._joined = self._was_stale = False
        self._retry_s = self._emptied_s = 0.0

    def open(self, now_s: float) -> Port:
        """`receive` does this by itself, and keeps a failure to itself."""
        self._retry_s, self._emptied_s = now_s + RETRY_S, now_s
        self._port = open_port(self.wiring, self._filters, self._silent)
        return self._port

    def receive(self, now_s: float) -> list[can.Message]:
        """The waiting frames, stamped with the earliest that they can have come: when the queue was last empty.

        Drivers stamp frames by the wall clock, which jumps, or on reading, which makes an old frame look fresh.
        """
        try:
            if self._port is None and now_s < self._retry_s:
                return []
            frames, emptied = (self._port or self.open(now_s)).receive(now_s)
        except Exception as error:  # drivers raise every kind
            self._fail(error)
            return []
        if not self._joined:
            self._join()
        for frame in frames:
            frame.timestamp = self._emptied_s
            if frame.is_error_frame:
                self._hear_error(frame.arbitration_id)
        # After a stall an adapter still holds old frames of its own, so the next lot is old too.
        stale = now_s - self._emptied_s > STALE_S
        if emptied and (self._was_stale or not stale):
            self._emptied_s = now_s
        self._was_stale = stale
        return [frame for frame in frames if not (frame.is_error_frame or frame.is_remote_frame)]

    def send(self, frame: can.Message) -> None:
        """A frame that cannot go now is dropped: later it would be stale."""
        try:
            if self._port:
                self._port.send(frame)
                self.sent += 1
                if self.condition.startswith("blocked"):
                    self._report(UP)
                return
        except QueueFull as error:
            self._report(f"blocked ({error})")
        except Exception as error:
            self._fail(error)
        self.unsent += 1

    def close(self) -> None:
        port, self._port, self._joined = self._port, None, False
        if port:
            with suppress(Exception):  # closing an unplugged adapter raises too
                port.close()

    def _join(self) -> None:
        self._joined = True
        self.joins += 1
        self._report(UP)

    def _hear_error(self, error_class: int) -> None:
        if error_class & BUS_OFF:
            self._report("bus-off (the kernel restarts it if restart-ms is set)")
        elif error_class & RESTARTED:
            self._join()

    def _fail(self, error: Exception) -> None:
        # A socket whose interface was deleted stays deaf for ever, so every fault gets a new one.
        self.close()
        if not self.condition.startswith("down"):
            self._report(f"down ({error}); trying again every second")

    def _report(self, condition: str) -> None:
        if condition != self.condition:
            self.condition = condition
            self.faults += condition != UP
            log.log(logging.INFO if condition == UP else logging.WARNING, "%s is %s", self.wiring, condition)
