"""Carries over to a new map what the ECUs know of an old one: the numbers of its runs, and its charge plan."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from offline_training.fit.run_matching import Match, match_runs
from offline_training.routes.mapping import Mapping
from offline_training.shifts import Shift
from predictor.model import Model
from predictor.place.charge_plan import ChargePlan
from predictor.place.places import NO_RUN
from predictor.place.route_map import MAX_RUNS, RouteMap


@dataclass(frozen=True, eq=False)
class KeptRuns:
    """By their numbers in the new model; `gone` by those in the old."""

    kept: list[int] = field(default_factory=list)
    changed: list[int] = field(default_factory=list)  # of those kept: the road or a terminal is not quite the same
    added: list[int] = field(default_factory=list)
    gone: list[int] = field(default_factory=list)
    charge_plan: ChargePlan | None = None


def keep_runs(old: Model, mapping: Mapping) -> tuple[Mapping, KeptRuns]:
    """The same map and shifts, with the old model's numbers for the runs that it has too."""
    old_numbers = [run.number for run in old.route_map.runs] if old.route_map else []
    if not (new := mapping.route_map):
        return mapping, KeptRuns(gone=old_numbers)
    matches = match_runs(mapping.shifts, old.thresholds, old.route_map, new) if old.route_map else {}
    kept = sorted(match.old_run for match in matches.values())
    gone = [number for number in old_numbers if number not in kept]
    free = iter([number for number in range(1, MAX_RUNS + 1) if number not in old_numbers] + gone)
    numbers = {run.number: matches[run.number].old_run if run.number in matches else next(free) for run in new.runs}
    route_map = _renumbered_map(new, numbers)
    shifts = [_renumbered_shift(shift, numbers) for shift in mapping.shifts]
    return replace(mapping, shifts=shifts, route_map=route_map), KeptRuns(
        kept=kept,
        changed=sorted(match.old_run for match in matches.values() if not match.same_road),
        added=sorted(number for number in numbers.values() if number not in kept),
        gone=gone,
        charge_plan=old.charge_plan and _carried_plan(old.charge_plan, route_map, matches.values()),
    )


def _renumbered_map(route_map: RouteMap, numbers: dict[int, int]) -> RouteMap:
    routes = [
        replace(route, runs=tuple(replace(run, number=numbers[run.number]) for run in route.runs))
        for route in route_map.routes
    ]
    return replace(route_map, routes=tuple(routes))


def _renumbered_shift(shift: Shift, numbers: dict[int, int]) -> Shift:
    trips = [
        trip._replace(segment=trip.segment._replace(run=numbers.get(trip.segment.run, NO_RUN))) for trip in shift.trips
    ]
    return Shift(shift.samples, trips)


def _carried_plan(plan: ChargePlan, route_map: RouteMap, matches: Iterable[Match]) -> ChargePlan | None:
    """Each target stays at its place on the road, though the two maps measure the road a little differently."""
    length_m = {run.number: run.length_m for run in route_map.runs}
    percent = {}
    for match in matches:
        if match.same_road and match.old_run in plan.percent:
            steps = math.ceil(length_m[match.old_run] / plan.step_m) + 1
            old_m = match.scale * np.arange(steps) * plan.step_m + match.offset_m
            percent[match.old_run] = np.rint(plan.target(np.full(steps, match.old_run), old_m)).astype(np.int64)
    return ChargePlan(plan.step_m, percent) if percent else None
