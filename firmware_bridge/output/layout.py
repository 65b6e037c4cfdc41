"""Packs and unpacks one message of the DBC: unsigned little-endian signals, with a counter and a checksum."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firmware_bridge.output.checksum import checksum

FRAME_BYTES = 8


class Signal(NamedTuple):
    name: str
    start_bit: int
    bits: int
    step: float
    lowest: int  # in steps, like the next two
    highest: int
    not_available: int | None


class Layout:
    def __init__(self, signals: Sequence[Signal]) -> None:
        self.signals = {signal.name: signal for signal in signals}
        self.counter_period = self.signals["Counter"].highest + 1
        self.checksum_byte = self.signals["Checksum"].start_bit // 8
        # Each column has a row for each signal, so that numpy treats all the signals in one call.
        self._packed = [signal for signal in signals if signal.name != "Checksum"]
        self._steps_per_unit = np.array([[1 / signal.step] for signal in self._packed])
        self._lowest = np.array([[signal.lowest] for signal in self._packed], np.float64)
        self._highest = np.array([[signal.highest] for signal in self._packed], np.float64)
        self._not_available = np.array([[signal.not_available or 0] for signal in self._packed], np.float64)
        self._weights = np.array([1 << signal.start_bit for signal in self._packed], np.int64)

    def encode(self, values: Mapping[str, ArrayLike], counter: ArrayLike) -> NDArray[np.uint8]:
        """The payloads (frames, 8), one for each element of `counter`, which wraps by itself.

        A value is in its signal's unit: one for each frame, or one for all. NaN is sent as "not available", and a value
        beyond the signal's range as the nearer end of the range.
        """
        values = {**values, "Counter": np.remainder(counter, self.counter_period)}
        steps = np.empty((len(self._packed), np.size(counter)))
        for row, signal in enumerate(self._packed):
            steps[row] = values[signal.name]
        steps *= self._steps_per_unit
        np.rint(steps, out=steps)
        np.maximum(steps, self._lowest, out=steps)
        np.minimum(steps, self._highest, out=steps)
        np.copyto(steps, self._not_available, where=np.isnan(steps))
        words = self._weights.dot(steps.astype(np.int64))
        payloads: NDArray[np.uint8] = words.astype("<u8").view(np.uint8).reshape(-1, FRAME_BYTES)
        payloads[:, self.checksum_byte] = checksum(payloads)
        return payloads

    def decode(self, payload: bytes) -> dict[str, float]:
        """Each signal in its unit, or NaN if it is not available."""
        word = int.from_bytes(payload, "little")
        values = {}
        for signal in self._packed:
            steps = (word >> signal.start_bit) % (1 << signal.bits)
            values[signal.name] = math.nan if steps == signal.not_available else steps * signal.step
        return values

    def is_intact(self, payload: bytes) -> bool:
        return bool(payload[self.checksum_byte] == checksum(np.frombuffer(payload, np.uint8)))
