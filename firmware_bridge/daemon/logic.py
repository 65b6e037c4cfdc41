"""The daemon without its sockets and its clock: frames and the time go in, frames come out."""

from collections.abc import Iterable

import can

from firmware_bridge import published_frame
from firmware_bridge.published_frame import Identifier
from firmware_bridge.speed_source import SpeedDecoder
from predictor.estimator import Estimator, Method
from predictor.model import Model
from predictor.sampler import Readings, Sampler


class Logic:
    def __init__(self, model: Model, method: Method, decoder: SpeedDecoder, identifier: Identifier) -> None:
        self._decoder, self._identifier = decoder, identifier
        self._sampler = Sampler(model.thresholds)
        self._estimator = Estimator(model, method)
        self._counter = 0

    def tick(self, frames: Iterable[can.Message], now_s: int) -> list[can.Message]:
        """Takes the frames since the last tick, stamped on the same clock as `now_s`."""
        rows = [
            (frame.timestamp, *reading)
            for frame in frames
            if not frame.is_error_frame
            and (reading := self._decoder.decode(frame.arbitration_id, frame.is_extended_id, frame.data))
        ]
        estimates = self._estimator.feed(self._sampler.feed(Readings.from_rows(rows), now_s))
        # After a stall there are several seconds, of which only the last is fresh.
        counter = self._counter - len(estimates) + 1
        payload = published_frame.encode(estimates, self._estimator.model.calibration_id, counter)[-1]
        self._counter += 1
        identifier = self._identifier
        return [
            can.Message(arbitration_id=identifier.value, is_extended_id=identifier.extended, data=payload.tobytes())
        ]
