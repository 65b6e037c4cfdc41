"""Samples in, one estimate a second out."""

from dataclasses import astuple, dataclass
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.cutter import Cutter, Event, Kind, Segment
from predictor.familiarity import Watch
from predictor.forward_filter import ForwardFilter
from predictor.fused.forecast import Forecaster
from predictor.model import Model
from predictor.place.places import Places
from predictor.sampler import NO_SPEED, Samples
from predictor.statistics import NOTHING, Term, running_sums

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


class Estimator:
    def __init__(self, model: Model, method: Method = DEFAULT_METHOD) -> None:
        self.model, self.method = model, method
        self._cutter = Cutter(model.thresholds)
        self._filter = ForwardFilter(model.initial, model.transition, model.emission)
        self._forecaster = Forecaster(model.forecast)
        self._watch = Watch()
        self._snippet_class = NO_CLASS
        self._so_far = NOTHING
        self._in_trip = False

    @property
    def trip(self) -> Segment | None:
        """The trip under way."""
        return self._cutter.trip

    def feed(self, samples: Samples) -> Estimates:
        """Any split of the samples into blocks gives the same estimates."""
        count = len(samples.second)
        status, trip_class, snippet_class = np.empty((3, count), np.int8)
        probabilities = np.empty((len(self.model.trips), count)).T
        out = Estimates(samples, status, trip_class, snippet_class, probabilities, [], [])
        if not count:
            return out
        terms, events = self._cutter.feed(samples)
        filtered = estimated = 0
        for event, class_index in zip([*events, None], [*self._classify(events), 0], strict=True):
            row = event.row if event else count
            snippet_class[filtered:row], probabilities[filtered:row] = self._snippet_class, self._filter.belief
            filtered = row
            if estimated < row and not (event and event.kind is Kind.SNIPPET_CLOSES):
                self._estimate(out, slice(estimated, row), terms)
                estimated = row
            if event:
                self._apply(event, class_index, out.trips, out.snippets)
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

    def save(self) -> list[Any]:
        """The whole state as plain values, for `resume` with the same model and method."""
        beliefs = [self._filter.prior.tolist(), self._filter.belief.tolist()]
        parts = [self._cutter.save(), beliefs, self._forecaster.save(), astuple(self._watch)]
        return [*parts, self._so_far, self._snippet_class, self._in_trip]

    def resume(self, saved: list[Any]) -> None:
        cutter, beliefs, forecaster, watch, so_far, self._snippet_class, self._in_trip = saved
        self._cutter.resume(cutter)
        self._filter.prior, self._filter.belief = np.array(beliefs)
        self._forecaster.resume(forecaster)
        self._watch, self._so_far = Watch(*watch), tuple(so_far)

    def _estimate(self, out: Estimates, rows: slice, terms: Ints) -> None:
        """Completes rows that lie within one trip or one layover, and so far hold the filter's belief."""
        probabilities, fused = out.probabilities[rows], self.method is Method.FUSED
        if not self._in_trip:
            out.status[rows] = Status.PRIOR.value
            if fused:
                probabilities[:] = self._forecaster.in_layover(self._filter.belief)
            out.trip_class[rows] = probabilities[0].argmax() + 1
            return
        terms, trips = terms[:, rows], self.model.trips
        sums = running_sums(terms, self._so_far)
        self._so_far = tuple(sums[-1].tolist())
        features = self.model.forecast.route.measure(sums)
        scaled = trips.scale(features[:, : len(trips.features)])
        unfamiliar = self._watch.unfamiliar(self.model.familiar, terms[Term.SPEED], sums, scaled)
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
                self._snippet_class = class_index + 1
                return
            case Kind.TRIP_OPENS:
                self._so_far, self._watch = NOTHING, Watch()
            case Kind.TRIP_IGNORED:
                self._filter.ignore_trip()
            case Kind.TRIP_CLOSES:
                trips.append(Closed(event.segment, class_index + 1))
                self._filter.close_trip(None if event.segment.partial else class_index)
                self._forecaster.close_trip(event.segment)
            case Kind.SHIFT_ENDS:
                self._filter.close_trip(None)
                self._forecaster.end_shift()
                self._snippet_class = NO_CLASS
        self._in_trip = event.kind is Kind.TRIP_OPENS
        self._forecaster.begin(event.segment.first_s if self._in_trip else None)
