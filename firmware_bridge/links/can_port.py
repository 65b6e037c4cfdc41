"""A connection through python-can."""

import errno
import socket
from typing import Any

import can

from firmware_bridge.filters import Filters, passes
from firmware_bridge.links.port import BUS_OFF, RESTARTED, QueueFull
from firmware_bridge.links.wiring import Wiring

_MOST_FRAMES = 1000  # in one call, so that a flood cannot hold up the beat
_CAN_RAW_ERR_FILTER = 2
_SILENT: dict[str, dict[str, Any]] = {
    "pcan": {"state": can.BusState.PASSIVE},
    "kvaser": {"driver_mode": False},
    "seeedstudio": {"operation_mode": "silent"},
}


class CanPort:
    def __init__(self, wiring: Wiring, filters: Filters, silent: bool) -> None:
        self._filters, self._in_kernel = filters, wiring.interface == "socketcan"
        options: dict[str, Any] = dict(_SILENT.get(wiring.interface, {})) if silent else {}
        if wiring.bitrate:
            options["bitrate"] = wiring.bitrate
        if self._in_kernel:
            # Elsewhere python-can filters in Python, and a frame that it drops looks like an empty queue.
            options["can_filters"] = [{"can_id": i, "can_mask": m, "extended": e} for i, m, e in filters]
            options["fd"] = True
        channel = int(wiring.channel) if wiring.channel.isdecimal() else wiring.channel
        self._bus = can.Bus(channel, wiring.interface, ignore_config=True, **options)
        if raw := getattr(self._bus, "socket", None) if self._in_kernel else None:
            # A disturbed bus makes thousands of other error frames a second.
            raw.setsockopt(socket.SOL_CAN_RAW, _CAN_RAW_ERR_FILTER, BUS_OFF | RESTARTED)
            # The smallest queue, so that few old frames follow when a blocked bus clears.
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 0)

    def receive(self, now_s: float) -> tuple[list[can.Message], bool]:
        frames: list[can.Message] = []
        for _ in range(_MOST_FRAMES):
            if (frame := self._bus.recv(0)) is None:
                return frames, True
            if (
                self._in_kernel
                or frame.is_error_frame
                or passes(self._filters, frame.arbitration_id, frame.is_extended_id)
            ):
                frames.append(frame)
        return frames, False

    def send(self, frame: can.Message) -> None:
        try:
            self._bus.send(frame, timeout=0.01)
        except can.CanError as error:
            if self._in_kernel and error.error_code not in (None, errno.ENOBUFS):
                raise
            raise QueueFull(str(error)) from error

    def close(self) -> None:
        self._bus.shutdown()
