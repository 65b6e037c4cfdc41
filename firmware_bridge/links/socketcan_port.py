"""A connection to SocketCAN, where the kernel does the filtering."""

import errno
import socket
import struct

import can
from can.interfaces.socketcan import SocketcanBus, constants

from firmware_bridge.links.filters import Filters
from firmware_bridge.links.port import BUS_OFF, MOST_FRAMES, RESTARTED, QueueFull
from firmware_bridge.links.wiring import Wiring

_HEADER = struct.Struct("=IB3x")  # identifier with flags, and length


class SocketCanPort:
    def __init__(self, wiring: Wiring, filters: Filters, silent: bool) -> None:
        """Silent mode is a setting of the interface, which only root can change."""
        wanted = [
            {"can_id": identifier, "can_mask": mask, "extended": extended} for identifier, mask, extended in filters
        ]
        try:
            self._bus = SocketcanBus(wiring.channel, fd=True, can_filters=wanted)  # type: ignore[arg-type]
        except OSError as error:
            if error.errno in (errno.EAFNOSUPPORT, errno.EPROTONOSUPPORT):
                raise OSError("this kernel has no CAN; load it with `modprobe can-raw`, or use slcan") from error
            raise
        # A disturbed bus makes thousands of other error frames a second.
        self._bus.socket.setsockopt(constants.SOL_CAN_RAW, constants.CAN_RAW_ERR_FILTER, BUS_OFF | RESTARTED)
        # The smallest queue, so that few old frames follow when a blocked bus clears.
        self._bus.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 0)

    def receive(self, now_s: float) -> tuple[list[can.Message], bool]:
        """Reads the socket itself: python-can's `recv` would be most of the daemon's CPU time."""
        frames: list[can.Message] = []
        for _ in range(MOST_FRAMES):
            try:
                packet = self._bus.socket.recv(constants.CANFD_MTU, socket.MSG_DONTWAIT)
            except BlockingIOError:
                return frames, True
            word, length = _HEADER.unpack_from(packet)
            frames.append(
                can.Message(
                    arbitration_id=word & constants.MSK_ARBID,
                    is_extended_id=bool(word & constants.CAN_EFF_FLAG),
                    is_remote_frame=bool(word & constants.CAN_RTR_FLAG),
                    is_error_frame=bool(word & constants.CAN_ERR_FLAG),
                    data=packet[_HEADER.size : _HEADER.size + length],
                )
            )
        return frames, False

    def send(self, frame: can.Message) -> None:
        try:
            self._bus.send(frame, timeout=0)
        except can.CanError as error:
            if error.error_code not in (None, errno.ENOBUFS):
                raise
            raise QueueFull(str(error)) from error

    def close(self) -> None:
        self._bus.shutdown()
