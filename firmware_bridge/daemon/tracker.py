"""The model's side of the daemon: it follows the trip, changes model between trips, and keeps score."""

import logging
from collections import deque
from typing import Any

from predictor import model_file
from predictor.cutter import Segment
from predictor.estimator import Estimates, Estimator, Method
from predictor.model import Model
from predictor.sampler import Samples
from predictor.trip_scores import TripScorer

log = logging.getLogger(__name__)

RECENT_TRIPS = 20


class Tracker:
    estimator: Estimator
    recent: deque[tuple[int, float]]  # each trip's seconds, and the share of them right

    def __init__(self, model: Model, method: Method) -> None:
        self.next_model: Model | None = None
        self._last_trip: Segment | None = None
        self._adopt(model, method)

    @property
    def model(self) -> Model:
        return self.estimator.model

    def queue(self, model: Model) -> None:
        self.next_model = None if model_file.checksum(model) == model_file.checksum(self.model) else model
        outcome = "takes over once no trip is under way" if self.next_model else "is already running"
        log.info("the model with calibration id 0x%04X %s", model.calibration_id, outcome)

    def feed(self, samples: Samples) -> Estimates:
        if self.next_model and not self.estimator.trip:
            self._adopt(self.next_model, self.estimator.method)
            self.next_model = None
            log.info("the model with calibration id 0x%04X has taken over", self.model.calibration_id)
        estimates = self.estimator.feed(samples)
        for result in self._scorer.feed(estimates):
            trip = self._last_trip = result.segment
            if not trip.partial:
                self.recent.append((trip.duration_s, result.share_right))
            log.info(
                "a %strip of %.1f km closed as class %d, which was published in %.0f%% of its seconds",
                *("partial " * trip.partial, trip.distance_m / 1000, result.true_class, 100 * result.share_right),
            )
        return estimates

    def save(self) -> list[Any]:
        return [self.estimator.save(), self._scorer.save(), list(self.recent), self._last_trip]

    def resume(self, saved: list[Any]) -> None:
        """Changes nothing if it fails."""
        state, scores, recent, last_trip = saved
        estimator, scorer = Estimator(self.model, self.estimator.method), TripScorer()
        estimator.resume(state)
        scorer.resume(scores)
        self._last_trip = Segment.resumed(last_trip)
        self.estimator, self._scorer, self.recent = estimator, scorer, deque(recent, RECENT_TRIPS)

    def _adopt(self, model: Model, method: Method) -> None:
        self.estimator, self._scorer = Estimator(model, method), TripScorer()
        self.recent = deque(maxlen=RECENT_TRIPS)
        self.identity = f"{model_file.checksum(model):08x} {method}"  # what saved state is tied to
        if self._last_trip:
            self.estimator.follow(self._last_trip)
