"""Which runs of a new map are runs of an old one, told by letting both maps locate the same trips."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from firmware_bridge.parallel import parallel_map
from offline_training.shifts import Shift, locate, whole_trips
from predictor.arrays import Floats, Ints
from predictor.place.places import NO_RUN
from predictor.place.route_map import RouteMap
from predictor.statistics import MPS_PER_STEP, moving_speed
from predictor.thresholds import Thresholds

_SHIFTS_PER_RUN = 4
# Of the longer of two runs: with this much in common they are one, though a terminal has moved or a street is shut.
_SAME_RUN, _SAME_ROAD = 0.6, 0.9
_SAME_END_M = 150  # two maps of one road put a terminal at different places in its yard
_MOST_MISFIT_M, _MISFIT_QUANTILE = 60, 0.95


class Match(NamedTuple):
    """At x metres before the terminal by the new map, the bus is `scale * x + offset_m` before it by the old."""

    old_run: int
    shared: float  # of the longer run
    scale: float
    offset_m: float
    misfit_m: float  # of that line
    start_apart_m: float  # between where the two runs begin

    @property
    def same_road(self) -> bool:
        same_ends = max(abs(self.offset_m), self.start_apart_m) <= _SAME_END_M
        return same_ends and self.shared >= _SAME_ROAD and self.misfit_m <= _MOST_MISFIT_M


def match_runs(shifts: Sequence[Shift], thresholds: Thresholds, old: RouteMap, new: RouteMap) -> dict[int, Match]:
    """By the new run's number, for shifts that are cut by the new map. No old run is matched twice."""
    by_run = defaultdict(list)
    for trips in parallel_map(partial(_trip_matches, thresholds, old, new), _latest_of_each_run(shifts)):
        for new_run, match in trips:
            by_run[new_run].append(match)
    usual = {new_run: _usual(matches) for new_run, matches in by_run.items()}
    matched: dict[int, Match] = {}
    for new_run, match in sorted(usual.items(), key=lambda item: -item[1].shared):
        if match.shared >= _SAME_RUN and all(match.old_run != taken.old_run for taken in matched.values()):
            matched[new_run] = match
    return matched


def _latest_of_each_run(shifts: Sequence[Shift]) -> list[Shift]:
    chosen, seen = [], Counter[int]()
    for shift in reversed(shifts):
        runs = {trip.segment.run for trip in whole_trips([shift])}
        if any(seen[run] < _SHIFTS_PER_RUN for run in runs):
            chosen.append(shift)
            seen.update(runs)
    return chosen


def _trip_matches(thresholds: Thresholds, old: RouteMap, new: RouteMap, shift: Shift) -> list[tuple[int, Match]]:
    """For each whole trip: its run on the new map, and how it lies on the old."""
    (old_run, old_m), (new_run, new_m) = _places(shift, thresholds, old), _places(shift, thresholds, new)
    old_length_m, new_length_m = ({run.number: run.length_m for run in each.runs} for each in (old, new))
    driven_m = moving_speed(shift.samples, thresholds) * MPS_PER_STEP
    matches = []
    for trip in (trip.segment for trip in whole_trips([shift])):
        rows = np.arange(len(driven_m))[shift.rows(trip)]
        rows = rows[(driven_m[rows] > 0) & (new_run[rows] == trip.run)]
        if not len(rows):
            continue
        on_each_m = np.bincount(old_run[rows], driven_m[rows])
        mostly = int(on_each_m.argmax())
        both = rows[old_run[rows] == mostly]
        if mostly == NO_RUN or np.ptp(new_m[both]) == 0:
            matches.append((trip.run, Match(NO_RUN, 0, 1, 0, 0, 0)))
            continue
        scale, offset_m = np.polyfit(new_m[both], old_m[both], 1)
        misfit_m = np.quantile(abs(scale * new_m[both] + offset_m - old_m[both]), _MISFIT_QUANTILE)
        shared = min(on_each_m[mostly] / on_each_m.sum(), np.ptp(old_m[both]) / old_length_m[mostly])
        start_apart_m = abs(scale * new_length_m[trip.run] + offset_m - old_length_m[mostly])
        matches.append((trip.run, Match(mostly, shared, scale, offset_m, float(misfit_m), start_apart_m)))
    return matches


def _places(shift: Shift, thresholds: Thresholds, route_map: RouteMap) -> tuple[Ints, Floats]:
    wheres = list(locate(shift.samples, thresholds, route_map))
    return np.concatenate([where.run for where in wheres]), np.concatenate([where.on_map_m for where in wheres])


def _usual(matches: list[Match]) -> Match:
    """The median of one run's trips, so that a detour or a late finding decides nothing."""
    ((old_run, _),) = Counter(match.old_run for match in matches).most_common(1)
    figures = np.median([match[1:] for match in matches if match.old_run == old_run], axis=0)
    return Match(old_run, *figures.tolist())
