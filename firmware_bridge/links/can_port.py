"""A connection through any other python-can interface."""

from typing import Any

import can

from firmware_bridge.links.filters import Filters, passes
from firmware_bridge.links.port import MOST_FRAMES, QueueFull
from firmware_bridge.links.wiring import Wiring

_SILENT: dict[str, dict[str, Any]] = {
    "pcan": {"state": can.BusState.PASSIVE},
    "kvaser": {"driver_mode": False},
    "seeedstudio": {"operation_mode": "silent"},
}


class CanPort:
    def __init__(self, wiring: Wiring, filters: Filters, silent: bool) -> None:
        # python-can is not given the filters: a frame that it dropped would look like an empty queue.
        self._filters = filters
        options: dict[str, Any] = dict(_SILENT.get(wiring.interface, {})) if silent else {}
        if wiring.bitrate:
            options["bitrate"] = wiring.bitrate
        channel = (
            int(wiring.channel) if wiring.channel.isdecimal() and wiring.interface != "virtual" else wiring.channel
        )
        self._bus = can.Bus(channel, wiring.interface, ignore_config=True, **options)

    def receive(self, now_s: float) -> tuple[list[can.Message], bool]:
        frames: list[can.Message] = []
        for _ in range(MOST_FRAMES):
            if (frame := self._bus.recv(0)) is None:
                return frames, True
            if not frame.is_error_frame and passes(self._filters, frame.arbitration_id, frame.is_extended_id):
                frames.append(frame)
        return frames, False

    def send(self, frame: can.Message) -> None:
        try:
            self._bus.send(frame, timeout=0.01)
        except can.CanError as error:
            raise QueueFull(str(error)) from error

    def close(self) -> None:
        self._bus.shutdown()
