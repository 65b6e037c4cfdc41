"""Samples in, one estimate a second out."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.cutter import Cutter, Event, Kind, Segment
from predictor.forward_filter import ForwardFilter
from predictor.model import Model
from predictor.sampler import NO_SPEED, Samples
from predictor.statistics import statistics

NO_CLASS = 0


class Method(StrEnum):
    PAPER = "paper"


DEFAULT_METHOD = Method.PAPER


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

    def __len__(self) -> int:
        return len(self.status)


class Estimator:
    def __init__(self, model: Model, method: Method = DEFAULT_METHOD) -> None:
        self.model, self.method = model, method
        self._cutter = Cutter(model.thresholds)
        self._filter = ForwardFilter(model.initial, model.transition, model.emission)
        self._snippet_class = NO_CLASS
        self.in_trip = False

    def feed(self, samples: Samples) -> Estimates:
        """Any split of the samples into blocks gives the same estimates."""
        count = len(samples.second)
        events = self._cutter.feed(samples)[1] if count else []
        classes = self._classify(events)
        status, snippet_class = np.empty((2, count), np.int8)
        probabilities = np.empty((count, len(self.model.trips)))
        for index, (start, stop) in enumerate(pairwise([0, *(event.row for event in events), count])):
            if index:
                self._apply(events[index - 1], classes[index - 1])
            status[start:stop] = Status.TRACKING if self.in_trip else Status.PRIOR
            snippet_class[start:stop] = self._snippet_class
            probabilities[start:stop] = self._filter.belief
        trip_class = probabilities.argmax(axis=1).astype(np.int8) + 1

        silent = samples.speed == NO_SPEED
        if silent.any():
            status[silent], trip_class[silent], probabilities[silent] = Status.NO_SPEED, NO_CLASS, np.nan
        trips, snippets = (_closed(events, classes, kind) for kind in (Kind.TRIP_CLOSES, Kind.SNIPPET_CLOSES))
        return Estimates(samples, status, trip_class, snippet_class, probabilities, trips, snippets)

    def finish(self) -> tuple[list[Closed], list[Closed]]:
        """The trip and the snippet that the end of a recording closes. Nothing may be fed afterwards."""
        events = self._cutter.finish()
        classes = self._classify(events)
        return _closed(events, classes, Kind.TRIP_CLOSES), _closed(events, classes, Kind.SNIPPET_CLOSES)

    def save(self) -> list[Any]:
        """The whole state as plain values, for `resume` with the same model and method."""
        beliefs = [self._filter.prior.tolist(), self._filter.belief.tolist()]
        return [self._cutter.save(), beliefs, self._snippet_class, self.in_trip]

    def resume(self, saved: list[Any]) -> None:
        cutter, beliefs, self._snippet_class, self.in_trip = saved
        self._cutter.resume(cutter)
        self._filter.prior, self._filter.belief = np.array(beliefs)

    def follow(self, trip: Segment) -> None:
        """Begins after a trip that another model tracked."""
        event = Event(0, Kind.TRIP_CLOSES, trip)
        self._apply(event, self._classify([event])[0])

    def _classify(self, events: list[Event]) -> list[int]:
        """The class index of each event's segment."""
        if not events:
            return []
        values = statistics([event.segment.sums for event in events])
        is_snippet = [event.kind is Kind.SNIPPET_CLOSES for event in events]
        classes = np.where(is_snippet, self.model.snippets.classify(values), self.model.trips.classify(values))
        return list(classes.tolist())

    def _apply(self, event: Event, class_index: int) -> None:
        if event.kind is Kind.SNIPPET_CLOSES:
            self._filter.observe_snippet(class_index)
            self._snippet_class = class_index + 1
            return
        self.in_trip = event.kind is Kind.TRIP_OPENS
        if event.kind is Kind.TRIP_IGNORED:
            self._filter.ignore_trip()
        elif event.kind is Kind.SHIFT_ENDS:
            self._filter.restart()
            self._snippet_class = NO_CLASS
        elif event.kind is Kind.TRIP_CLOSES and event.segment.partial:
            self._filter.restart()
        elif event.kind is Kind.TRIP_CLOSES:
            self._filter.close_trip(class_index)


def _closed(events: list[Event], classes: list[int], kind: Kind) -> list[Closed]:
    return [Closed(e.segment, index + 1) for e, index in zip(events, classes, strict=True) if e.kind is kind]
