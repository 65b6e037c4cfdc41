"""From shifts to a map, and to the same shifts cut at its terminals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from firmware_bridge.parallel import parallel_map
from offline_training.routes.drives import drives_of
from offline_training.routes.layout import route_of
from offline_training.routes.loops import MIN_LAPS, find_loops
from offline_training.routes.timing import Lesson, lessons_of, with_time_weights
from offline_training.routes.weights import learn_succession
from offline_training.shifts import Shift, Trip, in_blocks, locate, trips_on_map, whole_trips
from predictor.place.places import NO_RUN
from predictor.place.route_map import MAX_RUNS, Route, RouteMap
from predictor.statistics import moving_speed
from predictor.thresholds import Thresholds

_LEAST_COVERED = 0.5  # of the distance


@dataclass(frozen=True, eq=False)
class Mapping:
    shifts: list[Shift]  # cut at the map's terminals or, without a map, at idles
    route_map: RouteMap | None = None
    why_no_map: str = ""


class _Survey(NamedTuple):
    """Of one shift, on the map."""

    trips: list[Trip]
    lessons: list[Lesson]
    driven_steps: int
    located_steps: int


def map_routes(shifts: list[Shift], thresholds: Thresholds, least_trips: int) -> Mapping:
    """For shifts that were cut at idles. A map is of use only if it leaves `least_trips` whole ones."""
    if not (route_map := learn_layout(shifts, thresholds)):
        return Mapping(shifts, why_no_map=f"no closed loop is driven {MIN_LAPS} times, and twice within one shift")
    surveys = list(parallel_map(partial(_survey, thresholds, route_map), shifts))
    covered = sum(survey.located_steps for survey in surveys) / sum(survey.driven_steps for survey in surveys)
    if covered < _LEAST_COVERED:
        return Mapping(shifts, why_no_map=f"the routes found cover {covered:.0%} of the distance, and a map needs half")
    mapped = [Shift(shift.samples, survey.trips) for shift, survey in zip(shifts, surveys, strict=True) if survey.trips]
    if len(whole_trips(mapped)) < least_trips <= len(whole_trips(shifts)):
        return Mapping(shifts, why_no_map=f"the logs hold under {least_trips} trips from one terminal to the next")
    route_map = with_time_weights(route_map, [lesson for survey in surveys for lesson in survey.lessons])
    return Mapping(mapped, replace(route_map, located_share=covered))


def learn_layout(shifts: Sequence[Shift], thresholds: Thresholds) -> RouteMap | None:
    """A map that can locate the bus. It knows only the usual time to each terminal."""
    if not shifts:
        return None
    drives = drives_of([shift.samples for shift in shifts], thresholds)
    succession = learn_succession(drive.paces for drive in drives)
    routes: list[Route] = []
    runs = 0
    for loop in find_loops(drives, succession):
        if runs < MAX_RUNS:
            routes.append(route_of(loop, succession, first_number=runs + 1, most_runs=MAX_RUNS - runs))
            runs += len(routes[-1].runs)
    return RouteMap(succession, tuple(routes)) if routes else None


def _survey(thresholds: Thresholds, route_map: RouteMap, shift: Shift) -> _Survey:
    wheres = list(locate(shift.samples, thresholds, route_map))
    trips = trips_on_map(shift.samples, thresholds, wheres)
    driven = located = 0
    for samples, where in zip(in_blocks(shift.samples), wheres, strict=True):
        speed = moving_speed(samples, thresholds)
        driven += int(speed.sum())
        located += int(speed[where.run != NO_RUN].sum())
    return _Survey(trips, lessons_of(Shift(shift.samples, trips), wheres, route_map), driven, located)
