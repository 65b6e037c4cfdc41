"""Sums up how a bus has driven, in the terms that `staleness.py` compares with the training data."""

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np

from predictor.estimator import Closed, Estimates
from predictor.model import Model
from predictor.place.locator import NEAR_YARD_M
from predictor.place.places import NO_RUN
from predictor.statistics import MPS_PER_STEP, moving_speed

_LAYOVER_S = 60  # longer than a stop or a red light usually takes
_MOST_DELAY = 1.6  # times the usual: one breakdown must not decide the mean
_SPEED_FEATURES = ("mean_speed", "mean_running_speed")  # the better first


@dataclass
class Driving:
    """Sums. All but the last are by run number, and NO_RUN stands for off the map or for a model without one."""

    driven_m: list[float]
    layovers: list[float]  # at the run's terminal; under NO_RUN, those anywhere else
    trips: list[float]  # whole ones
    took_s: list[float]  # those trips
    usual_s: list[float]  # what they would have taken in the training data
    class_s: list[float]  # in whole trips, by the index of their class

    @classmethod
    def none(cls, model: Model) -> "Driving":
        places = 1 + (model.route_map.runs[-1].number if model.route_map else NO_RUN)
        return cls(
            driven_m=[0.0] * places,
            layovers=[0.0] * places,
            trips=[0.0] * places,
            took_s=[0.0] * places,
            usual_s=[0.0] * places,
            class_s=[0.0] * len(model.trips),
        )

    @classmethod
    def total(cls, parts: Iterable["Driving"]) -> "Driving":
        """Of one part or more."""
        parts = list(parts)
        return cls(*(np.sum([getattr(part, field.name) for part in parts], axis=0).tolist() for field in fields(cls)))

    @property
    def km(self) -> float:
        return sum(self.driven_m) / 1000

    @property
    def located_share(self) -> float:
        """Of the distance."""
        return sum(self.driven_m[NO_RUN + 1 :]) / sum(self.driven_m) if self.km else 0.0

    def time_ratio(self, run: int | None = None) -> float | None:
        """The time that whole trips took, over the usual time: on one run, or on all. None if there is none."""
        runs = slice(None) if run is None else slice(run, run + 1)
        usual_s = sum(self.usual_s[runs])
        return sum(self.took_s[runs]) / usual_s if usual_s else None


@dataclass
class LogbookState:
    moved_s: int | None = None  # the last moving second
    terminal: int = NO_RUN  # the run at whose terminal the bus then was


class Logbook:
    def __init__(self, model: Model, state: LogbookState | None = None) -> None:
        self._model, self._state = model, state or LogbookState()
        self._legs = {leg.run.number: leg for leg in model.route_map.legs} if model.route_map else {}
        self._run_before = {leg.next_run.number: number for number, leg in self._legs.items()}

    def note(self, estimates: Estimates, driving: Driving) -> None:
        """Adds these seconds, and the trips that closed in them, to `driving`."""
        self.note_trips(estimates.trips, driving)
        speed, places = moving_speed(estimates.samples, self._model.thresholds), estimates.places
        (moving,) = speed.nonzero()
        if not len(moving):
            return
        if places is None:
            driving.driven_m[NO_RUN] += int(speed.sum()) * MPS_PER_STEP
            return
        for run, steps in enumerate(np.bincount(places.run, speed).tolist()):
            driving.driven_m[run] += steps * MPS_PER_STEP
        # A wait is the time between two moving seconds, so one with the power off counts too.
        second = estimates.samples.second[moving]
        (before_waits,) = (second[1:] - second[:-1] > _LAYOVER_S).nonzero()
        self._move_off(second.item(0), driving)
        for index in [*before_waits.tolist(), len(moving) - 1]:
            row = moving.item(index)
            self._state.moved_s = second.item(index)
            self._state.terminal = self._terminal_at(places.run.item(row), places.on_map_m.item(row))
            if index + 1 < len(moving):
                self._move_off(second.item(index + 1), driving)

    def note_trips(self, trips: Iterable[Closed], driving: Driving) -> None:
        for trip in trips:
            segment = trip.segment
            if segment.partial:
                continue
            driving.trips[segment.run] += 1
            driving.class_s[trip.true_class - 1] += segment.duration_s
            if usual_s := self._usual_s(trip):
                driving.usual_s[segment.run] += usual_s
                driving.took_s[segment.run] += min(segment.duration_s, _MOST_DELAY * usual_s)

    def _move_off(self, second: int, driving: Driving) -> None:
        moved_s = self._state.moved_s
        if moved_s is not None and _LAYOVER_S < second - moved_s <= self._model.thresholds.shift_idle_s:
            driving.layovers[self._state.terminal] += 1

    def _terminal_at(self, run: int, on_map_m: float) -> int:
        """The run at whose terminal this place is, or NO_RUN."""
        if run == NO_RUN:
            return NO_RUN
        own = self._legs[run].run
        if on_map_m <= own.length_m - own.yard_m + NEAR_YARD_M:
            return run
        if on_map_m >= own.length_m - NEAR_YARD_M:
            return self._run_before[run]
        return NO_RUN

    def _usual_s(self, trip: Closed) -> float | None:
        """By the map, or else by the classes' speeds. None if the model holds neither."""
        segment, classes = trip.segment, self._model.trips
        if segment.run != NO_RUN:
            return float(self._legs[segment.run].usual_s.sum())
        for feature in _SPEED_FEATURES:
            if feature in classes.features:
                column = classes.features.index(feature)
                usual_kmh = classes.centroids[:, column] @ self._model.trained_on.class_shares
                return float(segment.duration_s * classes.measure([segment.sums])[0, column] / usual_kmh)
        return None
