"""Lays a loop out as a route: its runs, its usual times, and the ways onto it from the depot."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from offline_training.routes.alignment import Stretch
from offline_training.routes.depot_ways import learn_approaches
from offline_training.routes.loops import Loop
from offline_training.routes.terminals import Yard, cell_times, find_yards
from predictor.arrays import Floats, Ints
from predictor.place.cells import CELL_M
from predictor.place.route_map import TIME_STEPS, Route, Run

_LONGEST_CELL_S = 120  # a longer wait outside a terminal is an accident, and not the usual time
_YARD_CELL_S = 2.5  # the time to drive through, as the layover is no part of a run
_FINDING_CELLS = 150
_LONGEST_APPROACH_CELLS = 1500


def route_of(loop: Loop, succession: Floats, first_number: int, most_runs: int) -> Route:
    """Its first run is the first whole one of most shifts."""
    cells = len(loop.weights)
    times_s = cell_times(loop.stretches, cells)
    yards = find_yards(times_s, most_runs)
    joins = _joins(loop.stretches)
    first = _first_reached(yards, joins or loop.stretches, cells)
    origin = yards[first].end
    runs, start = [], 0
    for number, yard in enumerate(yards[first + 1 :] + yards[: first + 1], first_number):
        end = (yard.end - origin - 1) % cells + 1 - start
        yard_m, length_m = ((end - yard.end + cell) * CELL_M for cell in (yard.first, yard.arrival))
        runs.append(Run(number, yard_m, length_m, end * CELL_M))
        start += end
    weights, usual_time = np.roll(loop.weights, -origin, axis=0), np.roll(_usual_time(times_s, yards), -origin)
    return Route(tuple(runs), weights, usual_time, learn_approaches(joins, yards, origin, cells, succession))


def _joins(stretches: Sequence[Stretch]) -> list[Stretch]:
    """Each shift's first stretch."""
    firsts = {stretch.drive: stretch for stretch in reversed(stretches) if stretch.drive.begins_shift}
    return [stretch for stretch in firsts.values() if stretch.first <= _LONGEST_APPROACH_CELLS]


def _first_reached(yards: list[Yard], joins: Sequence[Stretch], cells: int) -> int:
    """A bus is found only some way after it joins the loop, by when it may have passed that terminal."""
    ends = np.array([yard.end for yard in yards])
    joined = (stretch.position[0] - min(stretch.first, _FINDING_CELLS) for stretch in joins)
    return Counter(int(((ends - cell) % cells).argmin()) for cell in joined).most_common(1)[0][0]


def _usual_time(times_s: Floats, yards: list[Yard]) -> Ints:
    passes = np.isfinite(times_s).sum(axis=0)
    usual_s = np.nansum(times_s.clip(max=_LONGEST_CELL_S), axis=0) / passes.clip(min=1)
    usual_s[passes == 0] = np.median(usual_s[passes > 0])
    for yard in yards:
        usual_s[np.arange(yard.first, yard.end) % len(usual_s)] = _YARD_CELL_S
    usual_time: Ints = np.rint(usual_s * TIME_STEPS).astype(np.int64).clip(min=1)
    return usual_time
