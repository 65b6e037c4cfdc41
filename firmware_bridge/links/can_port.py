"""A connection through any other python-can interface."""

import threading
from collections import deque
from concurrent.futures import Future
from contextlib import closing
from typing import Any

import can

from firmware_bridge.links.filters import Filters, passes
from firmware_bridge.links.port import MOST_FRAMES, Frame, QueueFull, Received
from firmware_bridge.links.wiring import Wiring

_SILENT: dict[str, dict[str, Any]] = {
    "pcan": {"state": can.BusState.PASSIVE},
    "kvaser": {"driver_mode": False},
    "seeedstudio": {"operation_mode": "silent"},
}
_DRIVER_WAIT_S = 0.02
_THREAD_WAIT_S = 0.25  # Seeed Studio's driver takes 0.1 s to find that no frame has come


class CanPort:
    """Calls the driver directly."""

    def __init__(self, wiring: Wiring, filters: Filters, silent: bool) -> None:
        # python-can is not given the filters: a frame that it dropped would look like an empty queue.
        self._filters, self._joined = filters, True
        self.caveat: str | None = None
        options: dict[str, Any] = {"bitrate": wiring.bitrate} if wiring.bitrate else {}
        if silent and wiring.interface in _SILENT:
            options |= _SILENT[wiring.interface]
        elif silent and wiring.bitrate:
            self.caveat = (
                "this kind of adapter is not put in silent mode, so it acknowledges frames; tripcast sends none"
            )
        numbered = wiring.channel.isdecimal() and wiring.interface != "virtual"
        channel = int(wiring.channel) if numbered else wiring.channel
        self._bus = can.Bus(channel, wiring.interface, ignore_config=True, **options)

    def receive(self, now_s: float) -> Received:
        messages: list[can.Message] = []
        while len(messages) < MOST_FRAMES and (message := self.next_message(0)) is not None:
            messages.append(message)
        frames = [frame for frame in map(self.wanted, messages) if frame]
        joined, self._joined = self._joined, False
        return Received(frames, any(not m.is_error_frame for m in messages), len(messages) < MOST_FRAMES, joined)

    def next_message(self, wait_s: float) -> can.Message | None:
        return self._bus.recv(wait_s)

    def wanted(self, message: can.Message) -> Frame | None:
        if message.is_error_frame or message.is_remote_frame:
            return None
        if not passes(self._filters, message.arbitration_id, message.is_extended_id):
            return None
        return Frame(message.arbitration_id, message.is_extended_id, bytes(message.data))

    def send(self, frame: Frame) -> None:
        message = can.Message(arbitration_id=frame.arbitration_id, is_extended_id=frame.is_extended_id, data=frame.data)
        try:
            self._bus.send(message, timeout=_DRIVER_WAIT_S)
        except can.CanError as error:
            raise QueueFull(str(error)) from error

    def close(self) -> None:
        self._bus.shutdown()


class ThreadedCanPort:
    """Leaves the driver to one thread, since drivers may ignore their time limits in any call, and the beat goes on."""

    def __init__(self, wiring: Wiring, filters: Filters, silent: bool) -> None:
        self.caveat: str | None = None
        self._frames: deque[Frame] = deque(maxlen=MOST_FRAMES)
        self._sending: tuple[Frame, Future[None]] | None = None
        self._failure: Exception | None = None
        self._open = self._announced = self._traffic = self._closing = False
        self._thread = threading.Thread(target=self._serve, args=(wiring, filters, silent), daemon=True)
        self._thread.start()

    def receive(self, now_s: float) -> Received:
        if self._failure:
            raise self._failure
        joined = self._open and not self._announced
        self._announced |= joined
        frames = [self._frames.popleft() for _ in range(len(self._frames))]
        return Received(frames, self._traffic, joined=joined)

    def send(self, frame: Frame) -> None:
        if self._sending is None:
            outcome: Future[None] = Future()
            self._sending = frame, outcome
            try:
                return outcome.result(_THREAD_WAIT_S)
            except TimeoutError:
                outcome.cancel()
        raise QueueFull("the adapter's driver does not respond")

    def close(self) -> None:
        self._closing = True
        self._thread.join(_THREAD_WAIT_S)

    def _serve(self, wiring: Wiring, filters: Filters, silent: bool) -> None:
        try:
            with closing(CanPort(wiring, filters, silent)) as port:
                self.caveat, self._open = port.caveat, True
                while not self._closing:
                    if self._sending:
                        self._send(port, *self._sending)
                    if (message := port.next_message(_DRIVER_WAIT_S)) is not None:
                        self._traffic |= not message.is_error_frame
                        if frame := port.wanted(message):
                            self._frames.append(frame)
        except Exception as error:  # drivers raise every kind
            self._failure = error

    def _send(self, port: CanPort, frame: Frame, outcome: Future[None]) -> None:
        if not outcome.set_running_or_notify_cancel():
            self._sending = None
            return
        try:
            port.send(frame)
        except Exception as error:
            self._sending = None
            outcome.set_exception(error)
        else:
            self._sending = None
            outcome.set_result(None)
