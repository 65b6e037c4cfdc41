"""Checks published frames as an ECU should, and puts them in words."""

import math
from collections.abc import Callable, Iterator, Mapping

from firmware_bridge.links.filters import Filters
from firmware_bridge.links.port import Frame
from firmware_bridge.output.layout import FRAME_BYTES, Layout
from firmware_bridge.output.published_frame import PROBABILITIES, ROUTE_LAYOUT, TRIP_LAYOUT, Identifiers
from predictor.estimator import Status

TIMEOUT_S = 3


class FrameMonitor:
    def __init__(self, identifiers: Identifiers, now_s: float) -> None:
        self._watches = {identifiers.trip: _Watch("frame", TRIP_LAYOUT, _trip_words, now_s)}
        if identifiers.route:  # a model without a map sends none, so it is not awaited until one has come
            self._watches[identifiers.route] = _Watch("route frame", ROUTE_LAYOUT, _route_words, None)

    @property
    def filters(self) -> Filters:
        return [identifier.exact_filter for identifier in self._watches]

    @property
    def frames(self) -> int:
        return sum(watch.frames for watch in self._watches.values())

    @property
    def faults(self) -> int:
        return sum(watch.faults for watch in self._watches.values())

    def lines(self, frames: list[Frame], now_s: float) -> Iterator[str]:
        for frame in frames:
            for identifier, watch in self._watches.items():
                if (frame.arbitration_id, frame.is_extended_id) == (identifier.value, identifier.extended):
                    yield watch.check(frame.data, now_s)
        for watch in self._watches.values():
            if line := watch.time_out(now_s):
                yield line


class _Watch:
    """Each message has a counter, a checksum and a time-out of its own."""

    def __init__(
        self, name: str, layout: Layout, words: Callable[[Mapping[str, float]], str], awaited_from_s: float | None
    ) -> None:
        self._name, self._layout, self._words = name, layout, words
        self.frames = self.faults = 0
        self._counter: int | None = None
        self._fresh_s = awaited_from_s  # None once a time-out has been reported

    def check(self, payload: bytes, now_s: float) -> str:
        self.frames += 1
        if len(payload) != FRAME_BYTES:
            return self._fault(f"{len(payload)} bytes, not {FRAME_BYTES}: {payload.hex()} ({self._name})")
        if not self._layout.is_intact(payload):
            return self._fault(f"bad checksum: {payload.hex()} ({self._name})")
        signals = self._layout.decode(payload)
        counter, before = int(signals["Counter"]), self._counter
        line = f"counter {counter:2}  {self._words(signals)}"
        if counter == before:
            return f"{line}  {self._fault('counter repeated')}"
        self._counter, self._fresh_s = counter, now_s
        if before is not None and counter != (before + 1) % self._layout.counter_period:
            return f"{line}  {self._fault(f'counter jumped from {before}')}"
        return line

    def time_out(self, now_s: float) -> str | None:
        if self._fresh_s is None or now_s - self._fresh_s <= TIMEOUT_S:
            return None
        self._fresh_s = None
        text = f"no new {self._name} for {TIMEOUT_S} s"
        return self._fault(text) if self.frames else f"{text}; is the daemon running, with this identifier?"

    def _fault(self, text: str) -> str:
        self.faults += 1
        return f"FAULT: {text}"


def _trip_words(signals: Mapping[str, float]) -> str:
    status = Status(int(signals["Status"])).name.lower()
    shares = " ".join(f"{signals[name]:4.0%}" for name in PROBABILITIES if not math.isnan(signals[name]))
    return (
        f"{status:10}  class {_number(signals['TripClass'])}  {shares}  "
        f"snippet {_number(signals['SnippetClass'])}  calibration 0x{int(signals['CalibrationId']):04X}"
    )


def _route_words(signals: Mapping[str, float]) -> str:
    if math.isnan(signals["Run"]):
        return "not located"
    return (
        f"run {_number(signals['Run']):6}  {_number(signals['DistanceToTerminal'], ' m')} and "
        f"{_number(signals['TimeToTerminal'], ' s')} to the terminal  "
        f"charge target {_number(signals['ChargeTarget'], '%')}"
    )


def _number(value: float, unit: str = "") -> str:
    return "-" if math.isnan(value) else f"{value:g}{unit}"
