"""Cuts samples into snippets, trips and shifts at idles, in constant memory."""

from enum import Enum, auto
from itertools import pairwise
from typing import Any, NamedTuple

from predictor.arrays import Ints
from predictor.sampler import NO_SENDER, NO_SPEED, STEPS_PER_KMH, Samples
from predictor.statistics import (
    MPS_PER_STEP,
    NOTHING,
    Previous,
    Sums,
    Term,
    joined,
    piece_sums,
    second_terms,
)
from predictor.thresholds import Thresholds


class Segment(NamedTuple):
    """A trip or snippet, from its first moving second to its last."""

    first_s: int
    last_s: int
    sums: Sums
    partial: bool = False

    @property
    def duration_s(self) -> int:
        return self.last_s - self.first_s + 1

    @property
    def distance_m(self) -> float:
        return self.sums[Term.SPEED] * MPS_PER_STEP

    @classmethod
    def resumed(cls, saved: list[Any] | None) -> "Segment | None":
        return None if saved is None else cls(saved[0], saved[1], tuple(saved[2]), saved[3])


class Kind(Enum):
    TRIP_OPENS = auto()
    SNIPPET_CLOSES = auto()
    TRIP_CLOSES = auto()
    TRIP_IGNORED = auto()
    SHIFT_ENDS = auto()


class Event(NamedTuple):
    row: int  # of the block; the event holds from this second on
    kind: Kind
    segment: Segment = Segment(0, 0, NOTHING)  # the one that opens or closes


class Cutter:
    def __init__(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self._partial_speed = thresholds.partial_speed_kmh * STEPS_PER_KMH
        self._previous = Previous()
        self._snippet: Segment | None = None
        self.trip: Segment | None = None
        self._rest = NOTHING  # the seconds since the last moving one: inside the trip only if it goes on
        self._moved_s: int | None = None  # the shift's last moving second
        self._cut_off = False  # that second was fast, and no speed followed it

    def feed(self, samples: Samples) -> tuple[Ints, list[Event]]:
        """The terms (len(Term), seconds) of a block that is not empty, and what happens in it, in order."""
        after_hole = self._previous.sender == NO_SENDER
        terms, self._previous = second_terms(samples, self._thresholds, self._previous)
        edges = self._edges(terms[Term.MOVING])
        events: list[Event] = []
        for (start, stop), sums in zip(pairwise(edges), piece_sums(terms, edges[:-1]).tolist(), strict=True):
            if sums[Term.MOVING]:
                from_hole = samples.speed.item(start - 1) == NO_SPEED if start else after_hole
                self._drive(samples, start, stop, tuple(sums), from_hole, events)
            else:
                self._stand(samples, start, stop, tuple(sums), events)
        return terms, events

    def finish(self) -> list[Event]:
        """Closes what is open at the end of a recording."""
        self._moved_s = None
        return [*self._close_snippet(0), *self._close_trip(0)]

    def follow(self, trip: Segment) -> None:
        """Begins in the layover after a trip."""
        self._moved_s = trip.last_s

    def save(self) -> list[Any]:
        return [self._previous, self._snippet, self.trip, self._rest, self._moved_s, self._cut_off]

    def resume(self, saved: list[Any]) -> None:
        previous, snippet, trip, rest, self._moved_s, self._cut_off = saved
        self._previous, self._rest = Previous(*previous), tuple(rest)
        self._snippet, self.trip = Segment.resumed(snippet), Segment.resumed(trip)

    def _edges(self, moving: Ints) -> list[int]:
        """Splits a block into drives, which begin and end on a moving second, and the stands between them."""
        rows = moving.nonzero()[0]
        edges = {0, len(moving)}
        if 0 < len(rows) < len(moving):
            breaks = (rows[1:] - rows[:-1] > self._thresholds.snippet_idle_s + 1).nonzero()[0]
            edges.update((int(rows[0]), int(rows[-1]) + 1), (rows[breaks] + 1).tolist(), rows[breaks + 1].tolist())
        return sorted(edges)

    def _drive(self, samples: Samples, start: int, stop: int, sums: Sums, from_hole: bool, events: list[Event]) -> None:
        first_s, last_s = samples.second.item(start), samples.second.item(stop - 1)
        # The rows of a long hole are left out, so the shift's end may show only now.
        if self._moved_s is not None and first_s - 1 - self._moved_s > self._thresholds.shift_idle_s:
            events.append(Event(start, Kind.SHIFT_ENDS))
        with_rest = joined(self._rest, sums)
        if self.trip:
            self.trip = Segment(self.trip.first_s, last_s, joined(self.trip.sums, with_rest), self.trip.partial)
        else:
            self.trip = Segment(
                first_s, last_s, sums, bool(from_hole and samples.speed.item(start) > self._partial_speed)
            )
            events.append(Event(start, Kind.TRIP_OPENS, self.trip))
        if self._snippet:
            self._snippet = Segment(self._snippet.first_s, last_s, joined(self._snippet.sums, with_rest))
        else:
            self._snippet = Segment(first_s, last_s, sums)
        self._rest, self._moved_s = NOTHING, last_s
        self._cut_off = samples.speed.item(stop - 1) > self._partial_speed

    def _stand(self, samples: Samples, start: int, stop: int, sums: Sums, events: list[Event]) -> None:
        if self._moved_s is None:
            return
        first_idle = samples.second.item(start) - self._moved_s  # 1 for the idle's first second
        last_idle = samples.second.item(stop - 1) - self._moved_s
        if first_idle == 1 and samples.speed.item(start) != NO_SPEED:
            self._cut_off = False
        if self.trip:
            self._rest = joined(self._rest, sums)
        limits = self._thresholds
        if last_idle > limits.snippet_idle_s:
            events += self._close_snippet(start + limits.snippet_idle_s + 1 - first_idle)
        if last_idle > limits.trip_idle_s:
            events += self._close_trip(start + limits.trip_idle_s + 1 - first_idle)
        if last_idle > limits.shift_idle_s:
            row = samples.second.searchsorted(self._moved_s + limits.shift_idle_s + 1)
            events.append(Event(int(row), Kind.SHIFT_ENDS))
            self._moved_s = None

    def _close_snippet(self, row: int) -> list[Event]:
        snippet, self._snippet = self._snippet, None
        if snippet is None or snippet.distance_m < self._thresholds.min_snippet_m:
            return []
        return [Event(row, Kind.SNIPPET_CLOSES, snippet)]

    def _close_trip(self, row: int) -> list[Event]:
        trip, self.trip = self.trip, None
        if trip is None:
            return []
        if trip.distance_m < self._thresholds.min_trip_m:
            return [Event(row, Kind.TRIP_IGNORED, trip)]
        return [Event(row, Kind.TRIP_CLOSES, trip._replace(partial=trip.partial or self._cut_off))]
