"""The daemon without its sockets, its disk and its clock: frames and the time go in, frames come out."""

import logging
import math
from typing import Any, NamedTuple

import can

from firmware_bridge.daemon.publisher import Publisher
from firmware_bridge.daemon.tracker import Tracker
from firmware_bridge.links.link import STALE_S
from firmware_bridge.speed.source import SpeedDecoder
from predictor.estimator import Estimates
from predictor.sampler import NO_SENDER, Readings, Sampler, Samples
from predictor.thresholds import Thresholds

log = logging.getLogger(__name__)


class Tick(NamedTuple):
    """One beat: usually one second, and after a stall all that were missed."""

    samples: Samples
    estimates: Estimates | None = None  # without a model there are none
    calibration_id: int | None = None


class Logic:
    def __init__(self, decoder: SpeedDecoder, tracker: Tracker | None, publisher: Publisher) -> None:
        self.decoder, self.tracker, self.publisher = decoder, tracker, publisher
        self.last_tick: Tick | None = None
        self.second: int | None = None  # of the last tick
        self.source: str | None = None
        self.counters = dict.fromkeys(("speed_frames", "invalid_speeds", "stale_frames", "seconds_without_speed"), 0)
        self._sampler = Sampler(tracker.model.thresholds if tracker else Thresholds())
        self._newest: dict[int, tuple[float, float, int]] = {}
        self._sender = NO_SENDER

    def step(self, from_input: list[can.Message], from_output: list[can.Message], now_s: float) -> list[can.Message]:
        """Takes what each side has heard, stamped on the clock of `now_s`. A new whole second makes a tick."""
        for frame in from_input:
            self._hear(frame, now_s)
        if self.second is None or now_s >= self.second + 1:
            self._tick(math.floor(now_s))
        return self.publisher.step(from_output, now_s)

    def resume(self, second: int, saved: list[Any]) -> None:
        """Goes on from a tracker's state at that second. The time since then has no speed."""
        if self.tracker:
            self.tracker.resume(saved)
            self.second, self._sampler = second, Sampler(self.tracker.model.thresholds, second + 1)

    def _hear(self, frame: can.Message, now_s: float) -> None:
        if reading := self.decoder.decode(frame.arbitration_id, frame.is_extended_id, frame.data):
            speed_kmh, sender = reading
            self.counters["speed_frames"] += 1
            if now_s - frame.timestamp > STALE_S:
                self.counters["stale_frames"] += 1
            elif abs(speed_kmh) <= self._sampler.thresholds.max_speed_kmh:
                self._newest[sender] = frame.timestamp, speed_kmh, sender
            else:
                self.counters["invalid_speeds"] += 1

    def _tick(self, second: int) -> None:
        samples = self._sampler.feed(Readings.from_rows(sorted(self._newest.values())), second)
        self._newest.clear()
        self.second, self.last_tick = second, Tick(samples)
        if self.tracker:
            estimates, model = self.tracker.feed(samples), self.tracker.model
            self._sampler.thresholds = model.thresholds
            self.last_tick = Tick(samples, estimates, model.calibration_id)
            self.publisher.offer(estimates, model.calibration_id)
        sender = int(samples.sender[-1])
        self.counters["seconds_without_speed"] += sender == NO_SENDER
        if sender != self._sender:
            self._sender, self.source = sender, None if sender == NO_SENDER else self.decoder.describe(sender)
            log.info("speed from %s", self.source or "nowhere: there is no valid reading")
