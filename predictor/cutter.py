"""Cuts samples into snippets, trips and shifts at idles and at terminals, in constant memory."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from predictor.arrays import Ints
from predictor.place.locator import NEAR_YARD_M, Arrival, Whereabouts
from predictor.place.places import NO_RUN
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

_SHUFFLE_M = 2 * NEAR_YARD_M  # a shorter way to a terminal began at that terminal


class Segment(NamedTuple):
    """A trip or snippet, from its first moving second to its last."""

    first_s: int
    last_s: int
    sums: Sums
    partial: bool = False  # cut off while driving or, with a map, not from one terminal to the next
    run: int = NO_RUN  # at whose terminal a trip ended

    @property
    def duration_s(self) -> int:
        return self.last_s - self.first_s + 1

    @property
    def distance_m(self) -> float:
        return self.sums[Term.SPEED] * MPS_PER_STEP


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


@dataclass
class CutterState:
    previous: Previous = Previous()
    snippet: Segment | None = None
    trip: Segment | None = None
    rest: Sums = NOTHING  # the seconds since the last moving one: inside the trip only if it goes on
    moved_s: int | None = None  # the shift's last moving second
    cut_off: bool = False  # that second was fast, and no speed followed it
    next_run: int = NO_RUN  # that begins where the last trip ended, if that was at a terminal


class Cutter:
    def __init__(self, thresholds: Thresholds, state: CutterState | None = None, mapped: bool = False) -> None:
        """If `mapped`, only a trip that arrives at a terminal is whole."""
        self._thresholds, self._mapped = thresholds, mapped
        self._partial_speed = thresholds.partial_speed_kmh * STEPS_PER_KMH
        self._state = state or CutterState()

    @property
    def trip(self) -> Segment | None:
        """The trip under way."""
        return self._state.trip

    def feed(self, samples: Samples, where: Whereabouts | None = None) -> tuple[Ints, list[Event]]:
        """The terms (len(Term), seconds) of a block that is not empty, and what happens in it, in order."""
        state = self._state
        after_hole = state.previous.sender == NO_SENDER
        terms, state.previous = second_terms(samples, self._thresholds, state.previous)
        arrivals = {arrival.row: arrival for arrival in where.arrivals} if where else {}
        edges = [0]
        for start, stop in pairwise(sorted({0, *arrivals, len(samples.second)})):
            edges += [start + edge for edge in self._edges(terms[Term.MOVING, start:stop])[1:]]
        events: list[Event] = []
        for (start, stop), sums in zip(pairwise(edges), piece_sums(terms, edges[:-1]).tolist(), strict=True):
            if start in arrivals:
                events += self._arrive(arrivals[start])
            if sums[Term.MOVING]:
                from_hole = samples.speed.item(start - 1) == NO_SPEED if start else after_hole
                self._drive(samples, start, stop, tuple(sums), from_hole, events)
            else:
                self._stand(samples, start, stop, tuple(sums), where, events)
        return terms, events

    def finish(self) -> list[Event]:
        """Closes what is open at the end of a recording."""
        self._state.moved_s = None
        return [*self._close_snippet(0), *self._close_trip(0)]

    def follow(self, trip: Segment) -> None:
        """Begins in the layover after a trip."""
        self._state.moved_s = trip.last_s

    def _edges(self, moving: Ints) -> list[int]:
        """Splits a block into drives, which begin and end on a moving second, and the stands between them."""
        rows = moving.nonzero()[0]
        edges = {0, len(moving)}
        if 0 < len(rows) < len(moving):
            idle_s = rows[1:] - rows[:-1] - 1  # after each moving second but the last
            (breaks,) = (idle_s > self._thresholds.snippet_idle_s).nonzero()
            drive_starts = [int(rows[0]), *rows[breaks + 1].tolist()]
            drive_stops = [*(rows[breaks] + 1).tolist(), int(rows[-1]) + 1]
            edges.update(drive_starts, drive_stops)
        return sorted(edges)

    def _drive(self, samples: Samples, start: int, stop: int, sums: Sums, from_hole: bool, events: list[Event]) -> None:
        state = self._state
        first_s, last_s = samples.second.item(start), samples.second.item(stop - 1)
        # The rows of a long hole are left out, so the shift's end may show only now.
        if state.moved_s is not None and first_s - 1 - state.moved_s > self._thresholds.shift_idle_s:
            events.append(Event(start, Kind.SHIFT_ENDS))
        with_rest = joined(state.rest, sums)
        if state.trip:
            state.trip = Segment(state.trip.first_s, last_s, joined(state.trip.sums, with_rest), state.trip.partial)
        else:
            partial = bool(from_hole and samples.speed.item(start) > self._partial_speed)
            state.trip = Segment(first_s, last_s, sums, partial)
            events.append(Event(start, Kind.TRIP_OPENS, state.trip))
        if state.snippet:
            state.snippet = Segment(state.snippet.first_s, last_s, joined(state.snippet.sums, with_rest))
        else:
            state.snippet = Segment(first_s, last_s, sums)
        state.rest, state.moved_s = NOTHING, last_s
        state.cut_off = samples.speed.item(stop - 1) > self._partial_speed

    def _stand(
        self, samples: Samples, start: int, stop: int, sums: Sums, where: Whereabouts | None, events: list[Event]
    ) -> None:
        state = self._state
        if state.moved_s is None:
            return
        first_idle = samples.second.item(start) - state.moved_s  # 1 for the idle's first second
        last_idle = samples.second.item(stop - 1) - state.moved_s
        if first_idle == 1 and samples.speed.item(start) != NO_SPEED:
            state.cut_off = False
        if state.trip:
            state.rest = joined(state.rest, sums)
        limits = self._thresholds
        if last_idle > limits.snippet_idle_s:
            events += self._close_snippet(start + limits.snippet_idle_s + 1 - first_idle)
        if state.trip and last_idle > limits.trip_idle_s:
            row = start + max(limits.trip_idle_s + 1 - first_idle, 0)
            if where:  # a bus that is located waits in the middle of its run, however long
                row += int(np.count_nonzero(np.logical_and.accumulate(where.run[row:stop] != NO_RUN)))
            if row < stop:
                events += self._close_trip(row)
        if last_idle > limits.shift_idle_s:
            row = int(samples.second.searchsorted(state.moved_s + limits.shift_idle_s + 1))
            events.append(Event(row, Kind.SHIFT_ENDS))
            state.moved_s = None

    def _close_snippet(self, row: int) -> list[Event]:
        snippet, self._state.snippet = self._state.snippet, None
        if snippet is None or snippet.distance_m < self._thresholds.min_snippet_m:
            return []
        return [Event(row, Kind.SNIPPET_CLOSES, snippet)]

    def _close_trip(self, row: int) -> list[Event]:
        trip, self._state.trip = self._state.trip, None
        if trip is None:
            return []
        if trip.distance_m < self._thresholds.min_trip_m:
            return [Event(row, Kind.TRIP_IGNORED, trip)]
        self._state.next_run = NO_RUN
        return [
            Event(row, Kind.TRIP_CLOSES, trip._replace(partial=trip.partial or self._state.cut_off or self._mapped))
        ]

    def _arrive(self, arrival: Arrival) -> list[Event]:
        state = self._state
        trip, state.trip = state.trip, None
        began_run, state.next_run = state.next_run, arrival.next_run
        events = self._close_snippet(arrival.row)
        if trip is None:
            return events
        if trip.distance_m < max(self._thresholds.min_trip_m, _SHUFFLE_M):
            return [*events, Event(arrival.row, Kind.TRIP_IGNORED, trip)]
        # A bus that was found only on the way shows by its distance that it set out from the terminal.
        from_terminal = began_run == arrival.run or abs(trip.distance_m - arrival.length_m) <= NEAR_YARD_M
        closed = trip._replace(partial=trip.partial or not from_terminal, run=arrival.run)
        return [*events, Event(arrival.row, Kind.TRIP_CLOSES, closed)]
