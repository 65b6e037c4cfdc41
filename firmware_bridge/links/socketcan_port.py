"""A connection to SocketCAN, where the kernel does the filtering."""

import errno
import socket
import struct

from firmware_bridge.links.filters import Filters, passes
from firmware_bridge.links.identifier import MAX_EXTENDED
from firmware_bridge.links.port import MOST_FRAMES, Frame, QueueFull, Received
from firmware_bridge.links.wiring import Wiring

# From linux/can.h, linux/can/raw.h and linux/can/error.h.
EXTENDED_FLAG, REMOTE_FLAG, ERROR_FLAG = 0x8000_0000, 0x4000_0000, 0x2000_0000
_BUS_OFF, _RESTARTED = 0x40, 0x100
_CAN_RAW_ERR_FILTER = 2
_HEADER = struct.Struct("=IB3x")  # identifier with flags, and length
_FILTER = struct.Struct("=II")  # identifier and mask, with flags
_CANFD_MTU = 72
_EVERY_FRAME: Filters = [(0, 0, True), (0, 0, False)]


class SocketCanPort:
    """Silent mode is a setting of the interface, which only root can change.

    Until it has heard a first frame, and again after bus-off, it takes every frame: any of them shows that the bus
    works. That is the only sign from some drivers, such as the MCP2515's, which recover without reporting it.
    """

    caveat: str | None = None

    def __init__(self, wiring: Wiring, filters: Filters) -> None:
        self._filters = filters
        self._joined, self._bus_off, self._filtering = True, False, False
        try:
            self._socket = open_socket()
        except OSError as error:
            if error.errno in (errno.EAFNOSUPPORT, errno.EPROTONOSUPPORT):
                raise OSError("this kernel has no CAN; load it with `modprobe can-raw`, or use slcan") from error
            raise
        try:
            self._socket.setblocking(False)
            self._socket.setsockopt(socket.SOL_CAN_RAW, socket.CAN_RAW_FD_FRAMES, 1)
            # A disturbed bus makes thousands of other error frames a second.
            self._socket.setsockopt(socket.SOL_CAN_RAW, _CAN_RAW_ERR_FILTER, _BUS_OFF | _RESTARTED)
            # The smallest queue, so that few old frames follow when a blocked bus clears.
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 0)
            self._socket.bind((wiring.channel,))
        except OSError:
            self._socket.close()
            raise

    def receive(self, now_s: float) -> Received:
        frames: list[Frame] = []
        traffic = emptied = False
        for _ in range(MOST_FRAMES):
            try:
                packet = self._socket.recv(_CANFD_MTU)
            except BlockingIOError:
                emptied = True
                break
            word, length = _HEADER.unpack_from(packet)
            if word & ERROR_FLAG:
                self._set_bus_off(bool(word & _BUS_OFF))
                continue
            traffic = True
            if self._bus_off:
                self._set_bus_off(False)
            if not word & REMOTE_FLAG:
                data = packet[_HEADER.size : _HEADER.size + length]
                frames.append(Frame(word & MAX_EXTENDED, bool(word & EXTENDED_FLAG), data))
        if traffic and not self._filtering:
            frames = [frame for frame in frames if passes(self._filters, frame.arbitration_id, frame.is_extended_id)]
            if not self._bus_off:
                self._set_filtering(True)
        joined, self._joined = self._joined, False
        return Received(frames, traffic, emptied, joined, self._bus_off)

    def send(self, frame: Frame) -> None:
        header = _HEADER.pack(flagged(frame.arbitration_id, frame.is_extended_id), len(frame.data))
        try:
            self._socket.send(header + frame.data.ljust(8, b"\0"))
        except OSError as error:
            if error.errno not in (errno.EAGAIN, errno.ENOBUFS):
                raise
            raise QueueFull(
                "the transmit queue is full: no node acknowledges, or the interface only listens"
            ) from error

    def close(self) -> None:
        self._socket.close()

    def _set_bus_off(self, bus_off: bool) -> None:
        self._bus_off, self._joined = bus_off, not bus_off
        # Where no other node sends, our own frames tell: the kernel hands them back once they have gone out.
        self._socket.setsockopt(socket.SOL_CAN_RAW, socket.CAN_RAW_RECV_OWN_MSGS, bus_off)
        self._set_filtering(False)

    def _set_filtering(self, filtering: bool) -> None:
        self._filtering = filtering
        filters = self._filters if filtering else _EVERY_FRAME
        packed = (_FILTER.pack(flagged(wanted, extended), mask | EXTENDED_FLAG) for wanted, mask, extended in filters)
        self._socket.setsockopt(socket.SOL_CAN_RAW, socket.CAN_RAW_FILTER, b"".join(packed))


def open_socket() -> socket.socket:
    return socket.socket(socket.AF_CAN, socket.SOCK_RAW, socket.CAN_RAW)


def flagged(identifier: int, extended: bool) -> int:
    return identifier | EXTENDED_FLAG if extended else identifier
