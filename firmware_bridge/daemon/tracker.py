"""The model's side of the daemon: it follows the trip, changes model between trips, and keeps score."""

import logging
from dataclasses import dataclass, field
from typing import Any

from predictor import model_file
from predictor.cutter import Segment
from predictor.estimator import Estimates, Estimator, EstimatorState, Method
from predictor.formats.by_name import restored, stored
from predictor.model import Model
from predictor.sampler import Samples
from predictor.trip_scores import ScorerState, TripScorer

log = logging.getLogger(__name__)

RECENT_TRIPS = 20


@dataclass
class TrackerState:
    estimator: EstimatorState
    scorer: ScorerState = field(default_factory=ScorerState)
    recent: list[tuple[int, float]] = field(default_factory=list)
    last_trip: Segment | None = None


class Tracker:
    def __init__(self, model: Model, method: Method) -> None:
        self.next_model: Model | None = None
        self._start(model, method, TrackerState(EstimatorState.new(model)))

    @property
    def model(self) -> Model:
        return self.estimator.model

    @property
    def recent(self) -> list[tuple[int, float]]:
        """The seconds of each of the last whole trips, and the share of them right."""
        return self._state.recent

    def queue(self, model: Model) -> None:
        self.next_model = None if model_file.checksum(model) == model_file.checksum(self.model) else model
        outcome = "takes over once no trip is under way" if self.next_model else "is already running"
        log.info("the model with calibration id 0x%04X %s", model.calibration_id, outcome)

    def feed(self, samples: Samples) -> Estimates:
        if self.next_model and not self.estimator.trip:
            self._adopt(self.next_model)
            self.next_model = None
            log.info("the model with calibration id 0x%04X has taken over", self.model.calibration_id)
        estimates = self.estimator.feed(samples)
        for result in self._scorer.feed(estimates):
            trip = self._state.last_trip = result.segment
            if not trip.partial:
                self.recent.append((trip.duration_s, result.share_right))
                del self.recent[:-RECENT_TRIPS]
            log.info(
                "a %s of %.1f km closed as class %d, which was published in %.0f%% of its seconds",
                "partial trip" if trip.partial else "trip",
                trip.distance_m / 1000,
                result.true_class,
                100 * result.share_right,
            )
        return estimates

    def save(self) -> Any:
        return stored(self._state)

    def resume(self, saved: Any) -> None:
        """Goes on from what `save` gave with the same identity. Changes nothing if it fails."""
        self._start(self.model, self.estimator.method, restored(TrackerState, saved))

    def recall_place(self, saved: Any) -> None:
        """Begins a shift with the place that `save` gave before a reboot, as a hint."""
        locator, state = restored(TrackerState, saved).estimator.locator, EstimatorState.new(self.model)
        state.locator = locator and locator.after_reboot()
        self._start(self.model, self.estimator.method, TrackerState(state))

    def _adopt(self, model: Model) -> None:
        last_trip, before, state = self._state.last_trip, self.estimator.state, EstimatorState.new(model)
        if model.route_map and self.model.route_map and model.route_map.same_places(self.model.route_map):
            state.locator, state.countdown = before.locator, before.countdown
        self._start(model, self.estimator.method, TrackerState(state, last_trip=last_trip))
        if last_trip:
            self.estimator.follow(last_trip)

    def _start(self, model: Model, method: Method, state: TrackerState) -> None:
        self.estimator: Estimator = Estimator(model, method, state.estimator)
        self._scorer, self._state = TripScorer(state.scorer), state
        self.identity = f"{model_file.checksum(model):08x} {method}"  # what saved state is tied to
