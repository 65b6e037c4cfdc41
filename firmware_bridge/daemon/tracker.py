"""The model's side of the daemon: it follows the trip, changes model between trips, and keeps score."""

import logging
from dataclasses import dataclass, field
from typing import Any

from predictor import model_file
from predictor.calibration_id import same_id_other_classes
from predictor.cutter import Segment
from predictor.estimator import Estimates, Estimator, EstimatorState, Method
from predictor.formats.by_name import restored, stored
from predictor.logbook import Driving, Logbook, LogbookState
from predictor.model import Model
from predictor.sampler import Samples
from predictor.staleness import signs_of_staleness
from predictor.trip_scores import ScorerState, TripScorer

log = logging.getLogger(__name__)

RECENT_TRIPS = 20
PAGE_KM, PAGES = 100, 20  # of the logbook: about 30 shifts of four hours
LATEST_PAGES = 7  # a sudden change shows in these long before it outweighs the rest


@dataclass
class TrackerState:
    estimator: EstimatorState
    scorer: ScorerState = field(default_factory=ScorerState)
    recent: list[tuple[int, float]] = field(default_factory=list)
    last_trip: Segment | None = None
    logbook: LogbookState = field(default_factory=LogbookState)
    pages: list[Driving] = field(default_factory=list)  # the last is being written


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

    @property
    def judged_km(self) -> float:
        """The recent driving that `stale` rests on."""
        return sum(page.km for page in self._state.pages)

    def stale(self) -> list[str]:
        """Each sign that recent driving has left what the model was trained on, with what to do."""
        pages = self._state.pages
        signs = signs_of_staleness(self.model, Driving.total(pages[-LATEST_PAGES:]))
        return [str(sign) for sign in signs or signs_of_staleness(self.model, Driving.total(pages))]

    def queue(self, model: Model) -> None:
        if same_id_other_classes(self.model, model):
            log.error(
                "the running model stays: the new one has its calibration id, 0x%04X, but other classes, so an ECU "
                "would apply the wrong calibrations. Put the old file back before the next start, and train with "
                "--keep or without --calibration-id",
                model.calibration_id,
            )
            return
        self.next_model = None if model_file.checksum(model) == model_file.checksum(self.model) else model
        outcome = "takes over once no trip is under way" if self.next_model else "is already running"
        log.info("the model with calibration id 0x%04X %s", model.calibration_id, outcome)

    def feed(self, samples: Samples) -> Estimates:
        if self.next_model and not self.estimator.trip:
            self._adopt(self.next_model)
            self.next_model = None
            log.info("the model with calibration id 0x%04X has taken over", self.model.calibration_id)
        estimates = self.estimator.feed(samples)
        self._note(estimates)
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

    def resume_after_reboot(self, saved: Any) -> None:
        """Begins a shift. The recent figures are kept, and the place as a hint."""
        before, state = restored(TrackerState, saved), EstimatorState.new(self.model)
        state.locator = before.estimator.locator and before.estimator.locator.after_reboot()
        self._start(self.model, self.estimator.method, TrackerState(state, recent=before.recent, pages=before.pages))

    def _note(self, estimates: Estimates) -> None:
        pages = self._state.pages
        if pages[-1].km >= PAGE_KM:
            for sign in self.stale():
                log.warning("the model may be stale. %s", sign)
            pages.append(Driving.none(self.model))
            del pages[:-PAGES]
        self._logbook.note(estimates, pages[-1])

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
        self._logbook = Logbook(model, state.logbook)
        state.pages = state.pages or [Driving.none(model)]
        self.identity = f"{model_file.checksum(model):08x} {method}"  # what saved state is tied to
