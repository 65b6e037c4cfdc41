"""Checks published frames as an ECU should, and puts them in words."""

from collections.abc import Iterator

import numpy as np
from cantools.database.can import Database

from firmware_bridge.output.published_frame import COUNTER_PERIOD, checksum, dbc_text

TIMEOUT_S = 3


class FrameMonitor:
    def __init__(self, now_s: float) -> None:
        database = Database()
        database.add_dbc_string(dbc_text())
        self._message = database.messages[0]
        self.frames = self.faults = 0
        self._counter: int | None = None
        self._fresh_s: float | None = now_s  # None once a time-out has been reported

    def lines(self, payloads: list[bytes], now_s: float) -> Iterator[str]:
        for payload in payloads:
            self.frames += 1
            yield self._check(payload, now_s)
        if self._fresh_s is not None and now_s - self._fresh_s > TIMEOUT_S:
            self._fresh_s = None
            text = f"no new frame for {TIMEOUT_S} s"
            yield self._fault(text) if self.frames else f"{text}; is the daemon running, with this identifier?"

    def _check(self, payload: bytes, now_s: float) -> str:
        if len(payload) != self._message.length:
            return self._fault(f"{len(payload)} bytes, not {self._message.length}: {payload.hex()}")
        if payload[-1] != checksum(np.frombuffer(payload, np.uint8)):
            return self._fault(f"bad checksum: {payload.hex()}")
        signals = self._message.decode_simple(payload)
        counter, before = int(str(signals["Counter"])), self._counter
        shares = [f"{p:4.0%}" for name, p in signals.items() if name.startswith("Probability") and isinstance(p, float)]
        line = (
            f"counter {counter:2}  {signals['Status']!s:10}  class {signals['TripClass']}  {' '.join(shares)}  "
            f"snippet {signals['SnippetClass']}  calibration 0x{signals['CalibrationId']:04X}"
        ).replace("not_available", "-")
        if counter != before:
            self._counter, self._fresh_s = counter, now_s
        if before is None or counter == (before + 1) % COUNTER_PERIOD:
            return line
        return f"{line}  {self._fault('counter repeated' if counter == before else f'counter jumped from {before}')}"

    def _fault(self, text: str) -> str:
        self.faults += 1
        return f"FAULT: {text}"
