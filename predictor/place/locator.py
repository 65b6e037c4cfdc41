"""Samples in; out, for each second, the run that the bus is on and how far its terminal is."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from predictor.arrays import Bools, Floats, Ints
from predictor.place.cells import CELL_M, CELL_STEPS, Odometer, pace_of
from predictor.place.likelihood import STRIDE_CELLS
from predictor.place.place_filter import NO_LOOP, UNFAMILIAR_M, Fix, PlaceFilter, PlaceState
from predictor.place.route_map import Leg, RouteMap
from predictor.sampler import NO_SPEED, Samples
from predictor.spans import spans
from predictor.statistics import MPS_PER_STEP
from predictor.thresholds import Thresholds

NEAR_YARD_M = 150  # before or after a yard; a long wait there is a layover too, as when the yard is full
_LONG_WAIT_S = 60
_STILL_HOLE_S = 15  # a bus that stood before and after a hole of this length has gone nowhere
_TOP_SPEED_MPS = 20  # that a bus keeps up through a hole
_LONG_AGO_S = -(1 << 53)
_STRIDE_STEPS = STRIDE_CELLS * CELL_STEPS
_NO_LEG = -1


class Arrival(NamedTuple):
    """A second at which a trip under way is over, as the bus has reached a terminal or stopped again in its yard."""

    row: int
    run: int  # that leads to this terminal
    next_run: int
    length_m: float  # of `run`, by this bus's odometer


class Whereabouts(NamedTuple):
    """One row a second. Unless the bus is located, the run is NO_RUN and the distances are NaN."""

    run: Ints  # at a terminal, the next
    on_map_m: Floats  # to the run's terminal
    to_terminal_m: Floats  # the same by this bus's odometer
    under_way: Bools  # located, and clear of the last terminal
    unfamiliar: Bools  # far has been driven without being located
    shift_s: Ints  # since the shift's first moving second
    arrivals: list[Arrival]


@dataclass
class LocatorState:
    filter: PlaceState
    approach: PlaceState | None = None  # of the filter that follows the way from the depot
    odometer: Odometer = field(default_factory=Odometer)
    seen_s: int | None = None  # the last second whose speed can be trusted
    moved_s: int = _LONG_AGO_S
    shift_first_s: int = 0
    leg: int = _NO_LEG
    arrived: bool = False  # at that leg's terminal

    @classmethod
    def new(cls, route_map: RouteMap) -> "LocatorState":
        return cls(PlaceState.new(route_map.likelihood))

    def after_reboot(self) -> "LocatorState":
        """The clock has begun anew, and the bus may have been moved."""
        return replace(self, seen_s=_LONG_AGO_S, moved_s=_LONG_AGO_S)


class Locator:
    def __init__(self, route_map: RouteMap, thresholds: Thresholds, state: LocatorState | None = None) -> None:
        self._map, self._thresholds = route_map, thresholds
        self.state = state or LocatorState.new(route_map)
        self._filter = PlaceFilter(route_map.likelihood, self.state.filter)

    def feed(self, samples: Samples, speed: Ints, frozen: Bools) -> Whereabouts:
        """For a block that is not empty, and its `moving_speed`. A frozen speed counts as none."""
        count, state = len(samples.second), self.state
        on_map_m, to_terminal_m = np.full((2, count), np.nan)
        under_way, unfamiliar = np.zeros((2, count), np.bool_)
        run, shift_s = np.zeros(count, np.int8), np.zeros(count, np.int64)
        out = Whereabouts(run, on_map_m, to_terminal_m, under_way, unfamiliar, shift_s, [])
        moved_s = np.maximum.accumulate(np.where(speed, samples.second, state.moved_s))
        still_s = samples.second - moved_s
        parked = still_s > self._thresholds.shift_idle_s
        blind = (samples.speed == NO_SPEED) | frozen | parked
        for rows in spans(blind):
            if blind[rows.start]:
                unfamiliar[rows] = (state.filter.fix.unlocated_m >= UNFAMILIAR_M) & ~parked[rows]
            else:
                self._open_eyes(samples.second.item(rows.start), moving=speed.item(rows.start) > 0)
                self._follow(out, rows, speed[rows], still_s[rows])
                shift_s[rows] = samples.second[rows] - state.shift_first_s
                state.seen_s = samples.second.item(rows.stop - 1)
            state.moved_s = moved_s.item(rows.stop - 1)
        return out

    def _open_eyes(self, second: int, moving: bool) -> None:
        """Whatever was driven since the last trusted second is lost, and with it the certainty of the place."""
        state = self.state
        if state.seen_s is not None and (unseen_s := second - state.seen_s - 1):
            stood = state.moved_s < state.seen_s and not moving
            if not (stood and unseen_s <= _STILL_HOLE_S):
                self._filter.doubt(unseen_s * _TOP_SPEED_MPS)
                state.odometer, state.leg = Odometer(), _NO_LEG
        if second - 1 - state.moved_s > self._thresholds.shift_idle_s:
            state.shift_first_s = second
            state.approach = self._map.approaches.begin_shift(self._filter)

    def _follow(self, out: Whereabouts, rows: slice, speed: Ints, still_s: Ints) -> None:
        """The filter fixes the place once a stride, and the odometer carries it on from there."""
        state = self.state
        strides_before = state.odometer.steps // _STRIDE_STEPS
        reading, cell_s = state.odometer.drive(speed)
        fixes = np.array([state.filter.fix, *self._fixes(pace_of(cell_s))])
        stride, since_steps = np.divmod(reading, _STRIDE_STEPS)
        loop, cell, scale, unlocated_m = fixes.T.take(stride - strides_before, axis=1)
        place_m = cell * CELL_M + since_steps * MPS_PER_STEP * scale
        out.unfamiliar[rows] = unlocated_m >= UNFAMILIAR_M
        # The last terminal's surroundings still belong to the leg that led there.
        leg, along_m = self._map.legs_at(loop.astype(np.intp), place_m - NEAR_YARD_M)
        leg[loop == NO_LOOP] = _NO_LEG
        for part in spans(leg):
            index = leg.item(part.start)
            came_by = index == state.leg
            state.leg, state.arrived = index, state.arrived and came_by
            if index != _NO_LEG:
                out_rows = slice(rows.start + part.start, rows.start + part.stop)
                place = _OnLeg(self._map.legs[index], along_m[part] + NEAR_YARD_M, scale[part], still_s[part])
                self._publish(out, out_rows, place, self._arrive(out.arrivals, out_rows.start, place, came_by))

    def _fixes(self, paces: Ints) -> Iterator[Fix]:
        state, approaches = self.state, self._map.approaches
        if state.approach and approaches.under_way(self._filter):
            return approaches.follow(self._filter, state.approach, paces)
        state.approach = None
        return self._filter.follow(paces)

    def _arrive(self, arrivals: list[Arrival], first_row: int, place: "_OnLeg", came_by: bool) -> int:
        """Notes the arrivals among these seconds, and returns how many of them pass before the first."""
        run, along_m, still_s = place.leg.run, place.along_m, place.still_s
        near = along_m >= run.yard_m - NEAR_YARD_M
        if not (self.state.arrived or np.count_nonzero(near)):
            return len(along_m)
        beyond = along_m > run.end_m
        in_yard = (along_m >= run.yard_m) & ~beyond
        ends = (in_yard & (still_s == 1)) | (near & (still_s == _LONG_WAIT_S + 1))
        before = 0
        if not self.state.arrived:
            (reached,) = (ends | beyond).nonzero()
            self.state.arrived = len(reached) > 0
            before = reached.item(0) if len(reached) else len(along_m)
            # A bus may drive through without a stop. One that is found only past the yard has left it already.
            if self.state.arrived and (came_by or before):
                ends[before] = True
        for row in ends.nonzero()[0].tolist():
            length_m = run.length_m / place.scale.item(row)
            arrivals.append(Arrival(first_row + row, run.number, place.leg.next_run.number, length_m))
        return before

    @staticmethod
    def _publish(out: Whereabouts, rows: slice, place: "_OnLeg", before_arrival: int) -> None:
        run, next_run = place.leg.run, place.leg.next_run
        arrival = rows.start + before_arrival
        out.run[rows.start : arrival], out.under_way[rows.start : arrival] = run.number, True
        out.run[arrival : rows.stop] = next_run.number
        left_m = run.length_m - place.along_m
        left_m[before_arrival:] += run.end_m - run.length_m + next_run.length_m
        out.on_map_m[rows] = np.maximum(left_m, 0, out=left_m)
        out.to_terminal_m[rows] = left_m / place.scale


class _OnLeg(NamedTuple):
    """Consecutive seconds on one leg."""

    leg: Leg
    along_m: Floats  # by the map, since the run's beginning
    scale: Floats
    still_s: Ints  # 0 while moving
