"""Talking to systemd: readiness, the watchdog, and a journal that no fault can flood."""

import logging
import os
import socket
import time
from contextlib import suppress

_BURST, _REFILL_S = 10, 300


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        if address.startswith("@"):  # an abstract socket
            address = f"\0{address[1:]}"
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.sendto(message.encode(), socket.MSG_DONTWAIT, address)


class FloodGate(logging.Filter):
    """Lets each kind of line through ten times, and then once in five minutes."""

    def __init__(self) -> None:
        super().__init__()
        self._kinds: dict[str, tuple[float, int]] = {}  # when its allowance is full again, and the lines held back

    def filter(self, record: logging.LogRecord) -> bool:
        now_s, kind = time.monotonic(), str(record.msg)
        full_s, held = self._kinds.get(kind, (now_s, 0))
        if full_s - now_s > (_BURST - 1) * _REFILL_S:
            self._kinds[kind] = full_s, held + 1
            return False
        self._kinds[kind] = max(full_s, now_s) + _REFILL_S, 0
        if held:
            record.msg = f"{kind} ({held} such lines were left out; `tripcast status` shows the present)"
        return True
