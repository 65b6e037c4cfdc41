"""The daemon without its sockets, its disk and its clock: frames and the time go in, frames come out."""

import logging
import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from firmware_bridge.daemon.publisher import Publisher
from firmware_bridge.daemon.tracker import Tracker
from firmware_bridge.links.link import STALE_S
from firmware_bridge.links.port import Frame
from firmware_bridge.speed.source import SpeedDecoder
from predictor.estimator import Estimates
from predictor.sampler import NO_SENDER, Readings, Sampler, Samples
from predictor.thresholds import Thresholds

log = logging.getLogger(__name__)

# A model's own limit suits the logs that it was trained on. On board, the ECU is promised this one.
LIVE_MAX_AGE_S = 3


class Tick(NamedTuple):
    """One beat: usually one second, and after a stall all that were missed."""

    samples: Samples
    estimates: Estimates | None = None  # without a model there are none
    calibration_id: int | None = None


@dataclass
class Counters:
    speed_frames: int = 0
    invalid_speeds: int = 0
    stale_frames: int = 0
    seconds_without_speed: int = 0


class Logic:
    def __init__(self, decoder: SpeedDecoder, tracker: Tracker | None, publisher: Publisher) -> None:
        self.decoder, self.tracker, self.publisher = decoder, tracker, publisher
        self.last_tick: Tick | None = None
        self.second: int | None = None  # of the last tick
        self.source: str | None = None
        self.counters = Counters()
        self._thresholds = _live_thresholds(tracker)
        self._sampler: Sampler | None = None
        self._readings: list[tuple[float, float, int]] = []  # since the last tick
        self._sender = NO_SENDER
        self.stuck: frozenset[int] = frozenset()

    def step(self, from_input: list[Frame], from_output: list[Frame], now_s: float) -> list[Frame]:
        """Takes what each side has heard, stamped on the clock of `now_s`. A new whole second makes a tick."""
        for frame in from_input:
            self._hear(frame, now_s)
        if self.second is None or now_s >= self.second + 1:
            self._tick(math.floor(now_s))
        return self.publisher.step(from_output, now_s)

    def resume(self, second: int, saved: dict[str, Any]) -> None:
        """Goes on from a tracker's state at that second. The time since then has no speed."""
        if self.tracker:
            self.tracker.resume(saved)
            self.second, self._sampler = second, Sampler(self._thresholds, second + 1)

    def _hear(self, frame: Frame, now_s: float) -> None:
        if reading := self.decoder.decode(frame.arbitration_id, frame.is_extended_id, frame.data):
            speed_kmh, sender = reading
            self.counters.speed_frames += 1
            if not self._thresholds.allows(speed_kmh):
                self.counters.invalid_speeds += 1
            if now_s - frame.timestamp > STALE_S:
                self.counters.stale_frames += 1
            else:
                self._readings.append((frame.timestamp, speed_kmh, sender))

    def _tick(self, second: int) -> None:
        sampler = self._sampler = self._sampler or Sampler(self._thresholds, second)
        samples = sampler.feed(Readings.from_rows(self._readings), second)
        self._readings.clear()
        self.second, self.last_tick = second, Tick(samples)
        if self.tracker:
            model_before = self.tracker.model
            estimates, model = self.tracker.feed(samples), self.tracker.model
            if model is not model_before:
                self._thresholds = sampler.thresholds = _live_thresholds(self.tracker)
            self.last_tick = Tick(samples, estimates, model.calibration_id)
            self.publisher.offer(estimates, model.calibration_id)
        self._note_stuck(sampler.stuck)
        self._note_sender(int(samples.sender[-1]))

    def _note_stuck(self, stuck: frozenset[int]) -> None:
        for sender in stuck - self.stuck:
            log.warning("%s is stuck at 0 while another sender moves, and is ignored", self.decoder.describe(sender))
        for sender in self.stuck - stuck:
            log.info("%s moves again", self.decoder.describe(sender))
        self.stuck = stuck

    def _note_sender(self, sender: int) -> None:
        if sender == NO_SENDER:
            self.counters.seconds_without_speed += 1
        if sender != self._sender:
            self._sender, self.source = sender, None if sender == NO_SENDER else self.decoder.describe(sender)
            log.info("speed from %s", self.source or "nowhere: there is no valid reading")


def _live_thresholds(tracker: Tracker | None) -> Thresholds:
    return replace(tracker.model.thresholds if tracker else Thresholds(), max_age_s=LIVE_MAX_AGE_S)
