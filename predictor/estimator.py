"""Samples in, one estimate a second out."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.cutter import Cutter, CutterState, Event, Kind, Segment
from predictor.familiarity import Watch
from predictor.forward_filter import FilterState, ForwardFilter
from predictor.frozen_speed import FrozenSpeed
from predictor.fused.forecast import Forecaster, ForecasterState
from predictor.model import Model
from predictor.place.countdown import Countdown, CountdownState
from predictor.place.locator import Locator, LocatorState, Whereabouts
from predictor.place.places import Places
from predictor.sampler import NO_SPEED, Samples
from predictor.statistics import NOTHING, Sums, Term, moving_speed, running_sums

NO_CLASS = 0


class Method(StrEnum):
    PAPER = "paper"
    FUSED = "fused"


DEFAULT_METHOD = Method.FUSED


class Status(IntEnum):
    """The first that applies. The values are those of the published frame."""

    NO_SPEED = 0
    UNFAMILIAR = 1
    TRACKING = 2
    PRIOR = 3


class Closed(NamedTuple):
    """A finished trip or snippet, and the class (from 1) that it turned out to have."""

    segment: Segment
    true_class: int


@dataclass(frozen=True, eq=False)
class Estimates:
    """One row a second. Classes count from 1; what is not available is NO_CLASS or NaN."""

    samples: Samples
    status: Ints
    trip_class: Ints
    snippet_class: Ints
    probabilities: Floats  # (seconds, trip classes)
    trips: list[Closed]  # those that closed in these seconds
    snippets: list[Closed]
    places: Places | None = None  # only from a model with a map

    def __len__(self) -> int:
        return len(self.status)


@dataclass
class EstimatorState:
    """All that the estimator carries from one second to the next. Each part changes its own field in place."""

    filter: FilterState
    forecaster: ForecasterState
    cutter: CutterState = field(default_factory=CutterState)
    watch: Watch = field(default_factory=Watch)
    so_far: Sums = NOTHING  # of the trip under way, up to the last second
    snippet_class: int = NO_CLASS
    in_trip: bool = False
    frozen: FrozenSpeed = field(default_factory=FrozenSpeed)
    locator: LocatorState | None = None  # with a map
    countdown: CountdownState = field(default_factory=CountdownState)

    @classmethod
    def new(cls, model: Model) -> "EstimatorState":
        locator = LocatorState.new(model.route_map) if model.route_map else None
        return cls(
            FilterState(model.initial, model.initial), ForecasterState.new(model.forecast.norms), locator=locator
        )


class Estimator:
    def __init__(self, model: Model, method: Method = DEFAULT_METHOD, state: EstimatorState | None = None) -> None:
        """Goes on from the `state` of an estimator with the same model and method, or else begins a shift."""
        self.model, self.method = model, method
        self.state = state or EstimatorState.new(model)
        self._cutter = Cutter(model.thresholds, self.state.cutter, mapped=model.route_map is not None)
        self._filter = ForwardFilter(model.initial, model.transition, model.emission, self.state.filter)
        self._forecaster = Forecaster(model.forecast, self.state.forecaster)
        self._locator = model.route_map and Locator(model.route_map, model.thresholds, self.state.locator)
        self._countdown = model.route_map and Countdown(model.route_map, self.state.countdown)

    @property
    def trip(self) -> Segment | None:
        """The trip under way."""
        return self._cutter.trip

    def feed(self, samples: Samples) -> Estimates:
        """Any split of the samples into blocks gives the same estimates."""
        count = len(samples.second)
        status, trip_class, snippet_class = np.empty((3, count), np.int8)
        probabilities = np.empty((len(self.model.trips), count)).T
        if not count:
            places = Places.nowhere(0) if self._locator else None
            return Estimates(samples, status, trip_class, snippet_class, probabilities, [], [], places)
        speed = moving_speed(samples, self.model.thresholds)
        unfamiliar = self.state.frozen.frozen(speed)
        where = self._locator.feed(samples, speed, frozen=unfamiliar) if self._locator else None
        out = Estimates(samples, status, trip_class, snippet_class, probabilities, [], [], self._places(samples, where))
        terms, events = self._cutter.feed(samples, where)
        # The filter's belief is filled in up to each event. The rest waits for the end of the trip or layover.
        filtered = estimated = 0
        for event, class_index in zip([*events, None], [*self._classify(events), 0], strict=True):
            row = event.row if event else count
            snippet_class[filtered:row] = self.state.snippet_class
            probabilities[filtered:row] = self._filter.belief
            filtered = row
            if estimated < row and not (event and event.kind is Kind.SNIPPET_CLOSES):
                self._estimate(out, slice(estimated, row), terms)
                estimated = row
            if event:
                self._apply(event, class_index, out.trips, out.snippets)
        status[unfamiliar | where.unfamiliar if where else unfamiliar] = Status.UNFAMILIAR.value
        silent = samples.speed == NO_SPEED
        if np.count_nonzero(silent):
            status[silent], trip_class[silent], probabilities[silent] = Status.NO_SPEED.value, NO_CLASS, np.nan
        return out

    def finish(self) -> tuple[list[Closed], list[Closed]]:
        """The trip and the snippet that the end of a recording closes."""
        events = self._cutter.finish()
        trips: list[Closed] = []
        snippets: list[Closed] = []
        for event, class_index in zip(events, self._classify(events), strict=True):
            self._apply(event, class_index, trips, snippets)
        return trips, snippets

    def follow(self, trip: Segment) -> None:
        """Begins after a trip that another model tracked. Its class is known, but not its pattern."""
        (class_index,) = self._classify([Event(0, Kind.TRIP_CLOSES, trip)])
        self._filter.close_trip(None if trip.partial else class_index)
        self._cutter.follow(trip)
        self._forecaster.close_trip(trip._replace(partial=True))
        self._forecaster.begin(None)

    def _places(self, samples: Samples, where: Whereabouts | None) -> Places | None:
        if not (where and self._countdown):
            return None
        plan = self.model.charge_plan
        target = plan.target(where.run, where.on_map_m) if plan else np.full(len(where.run), np.nan)
        return Places(
            where.run, where.to_terminal_m, self._countdown.feed(samples.second, where), target, where.on_map_m
        )

    def _estimate(self, out: Estimates, rows: slice, terms: Ints) -> None:
        """Completes rows that lie within one trip or one layover, and so far hold the filter's belief."""
        probabilities, fused = out.probabilities[rows], self.method is Method.FUSED
        if not self.state.in_trip:
            out.status[rows] = Status.PRIOR.value
            if fused:
                probabilities[:] = self._forecaster.in_layover(self._filter.belief)
            out.trip_class[rows] = probabilities[0].argmax() + 1
            return
        terms, trips = terms[:, rows], self.model.trips
        sums = running_sums(terms, self.state.so_far)
        self.state.so_far = tuple(sums[-1].tolist())
        features = self.model.forecast.norms.measure(sums)
        scaled = trips.scale(features[:, : len(trips.features)])
        unfamiliar = self.state.watch.unfamiliar(self.model.familiar, terms[Term.SPEED], sums, scaled)
        out.status[rows] = Status.TRACKING.value
        out.status[rows][unfamiliar] = Status.UNFAMILIAR.value
        if fused:
            probabilities[:], class_index = self._forecaster.in_trip(terms, sums, features, probabilities)
        else:
            class_index = probabilities.argmax(axis=1)
        out.trip_class[rows] = class_index + 1

    def _classify(self, events: list[Event]) -> list[int]:
        """The class index of each segment that closes."""
        classes = [0] * len(events)
        for kind, level in ((Kind.SNIPPET_CLOSES, self.model.snippets), (Kind.TRIP_CLOSES, self.model.trips)):
            if closing := [index for index, event in enumerate(events) if event.kind is kind]:
                nearest = level.classify(level.measure([events[index].segment.sums for index in closing]))
                for index, class_index in zip(closing, nearest.tolist(), strict=True):
                    classes[index] = class_index
        return classes

    def _apply(self, event: Event, class_index: int, trips: list[Closed], snippets: list[Closed]) -> None:
        match event.kind:
            case Kind.SNIPPET_CLOSES:
                snippets.append(Closed(event.segment, class_index + 1))
                self._filter.observe_snippet(class_index)
                self.state.snippet_class = class_index + 1
                return
            case Kind.TRIP_OPENS:
                self.state.so_far, self.state.watch = NOTHING, Watch()
            case Kind.TRIP_IGNORED:
                self._filter.ignore_trip()
            case Kind.TRIP_CLOSES:
                trips.append(Closed(event.segment, class_index + 1))
                self._filter.close_trip(None if event.segment.partial else class_index)
                self._forecaster.close_trip(event.segment)
            case Kind.SHIFT_ENDS:
                self._filter.close_trip(None)
                self._forecaster.end_shift()
                self.state.snippet_class = NO_CLASS
        self.state.in_trip = event.kind is Kind.TRIP_OPENS
        self._forecaster.begin(event.segment.first_s if self.state.in_trip else None)
