"""The map: each route's loop, cell by cell, and its runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.place.approaches import Approach, Approaches
from predictor.place.cells import CELL_M
from predictor.place.likelihood import Likelihood

MAX_ROUTES = 12
MAX_RUNS = 30
MAX_APPROACHES = 4  # to one route
SHORTEST_LOOP_M, LONGEST_LOOP_M = 1_000, 90_000
TIME_STEPS = 10  # stored integers for one second
CLUES = 24  # to the time that is left; `countdown.py` has them
TIME_WEIGHT_STEPS = 1000


@dataclass(frozen=True)
class Run:
    """From one terminal's yard to the next. Distances count from the end of the yard that it leaves."""

    number: int
    yard_m: int  # where its own terminal's yard begins
    length_m: int  # where the bus usually arrives
    end_m: int  # where that yard ends, and the next run begins
    time_weights: tuple[int, ...] = (0,) * CLUES  # in TIME_WEIGHT_STEPS


@dataclass(frozen=True, eq=False)
class Route:
    """A closed loop, which begins with its first run."""

    runs: tuple[Run, ...]
    weights: Ints  # (cells, PACES) as Likelihood takes them
    usual_time: Ints  # (cells,) in TIME_STEPS, without layovers
    approaches: tuple[Approach, ...] = ()

    @property
    def length_m(self) -> int:
        return len(self.weights) * CELL_M


class Leg(NamedTuple):
    """A run, and where it lies."""

    run: Run
    next_run: Run
    route: int  # index
    start_m: int  # on that route's loop
    usual_s: Floats  # in each of its cells, up to the arrival


@dataclass(frozen=True, eq=False)
class RouteMap:
    succession: Floats  # (PACES, PACES) the chance of each pace after each pace, anywhere
    routes: tuple[Route, ...]
    located_share: float = 0.0  # of the distance that was trained on

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        """In order of their numbers."""
        return tuple(sorted((leg.run for leg in self.legs), key=lambda run: run.number))

    @cached_property
    def legs(self) -> tuple[Leg, ...]:
        """Route by route, in the order of driving."""
        legs = []
        for index, route in enumerate(self.routes):
            start_m = 0
            for run, next_run in zip(route.runs, [*route.runs[1:], route.runs[0]], strict=True):
                usual_time = route.usual_time[start_m // CELL_M : (start_m + run.length_m) // CELL_M]
                legs.append(Leg(run, next_run, index, start_m, usual_time / TIME_STEPS))
                start_m += run.end_m
        return tuple(legs)

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood(self.succession, [route.weights for route in self.routes])

    @cached_property
    def approaches(self) -> Approaches:
        return Approaches(self.succession, [route.approaches for route in self.routes])

    @cached_property
    def time_weights(self) -> dict[int, Floats]:
        return {run.number: np.array(run.time_weights) / TIME_WEIGHT_STEPS for run in self.runs}

    def same_places(self, other: "RouteMap") -> bool:
        """Whether a place on one is that place on the other, as after `calibrate`."""
        return self.runs == other.runs and all(
            np.array_equal(own.weights, others.weights) for own, others in zip(self.routes, other.routes, strict=False)
        )

    def legs_at(self, route: Ints, place_m: Floats) -> tuple[Ints, Floats]:
        """For places on the routes' loops: the index of each one's leg, and how far along that it is."""
        lengths_m, offsets_m, starts_m = self._end_to_end
        overall_m = place_m % lengths_m.take(route) + offsets_m.take(route)
        leg = starts_m.searchsorted(overall_m, "right") - 1
        return leg, overall_m - starts_m.take(leg)

    def usual_left_s(self, run: int, on_map_m: Floats) -> tuple[Floats, float]:
        """The usual time to the terminal from these distances before it, and for the whole run."""
        distance_m, left_s = self._left_s[run]
        return np.interp(on_map_m, distance_m, left_s), left_s.item(-1)

    @cached_property
    def _end_to_end(self) -> tuple[Floats, Floats, Floats]:
        """With all loops laid in one line: each one's length and beginning, and each leg's beginning."""
        lengths_m = np.array([route.length_m for route in self.routes], np.float64)
        offsets_m = lengths_m.cumsum() - lengths_m
        return lengths_m, offsets_m, np.array([offsets_m[leg.route] + leg.start_m for leg in self.legs])

    @cached_property
    def _left_s(self) -> dict[int, tuple[Floats, Floats]]:
        tables: dict[int, tuple[Floats, Floats]] = {}
        for leg in self.legs:
            left_s = np.concatenate(([0], leg.usual_s[::-1].cumsum()))
            tables[leg.run.number] = np.arange(len(left_s), dtype=np.float64) * CELL_M, left_s
        return tables
