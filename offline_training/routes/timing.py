"""Learns how the time to the terminal follows from how a shift has gone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offline_training.shifts import Shift, in_blocks, whole_trips
from predictor.arrays import Floats
from predictor.place.countdown import Countdown
from predictor.place.locator import Whereabouts
from predictor.place.route_map import CLUES, TIME_WEIGHT_STEPS, RouteMap

_EVERY_S = 20  # neighbouring seconds say nearly the same
_OUTLIER_S = 400  # one blocked street must not bend the weights
# In squared seconds of a clue for each trip: the pull of all weights to zero, and of a run's own to those of all runs.
_SHARED_PULL, _OWN_PULL = 6_000, 40_000


class Lesson(NamedTuple):
    """What one whole trip teaches: the terms of a least-squares fit, as a mean over its seconds."""

    run: int
    products: Floats  # (CLUES, CLUES)
    errors: Floats  # (CLUES,) each clue times how much longer than usual the rest of the trip took


def lessons_of(shift: Shift, wheres: Sequence[Whereabouts], route_map: RouteMap) -> list[Lesson]:
    countdown, parts = Countdown(route_map), []
    for samples, where in zip(in_blocks(shift.samples), wheres, strict=True):
        for rows, run, usual_s, clues in countdown.clues(samples.second, where):
            if where.under_way[rows.start]:
                parts.append((run, samples.second[rows][::_EVERY_S], usual_s[::_EVERY_S], clues[:, ::_EVERY_S].copy()))
    lessons = []
    for trip in (trip.segment for trip in whole_trips([shift])):
        for run, second, usual_s, clues in parts:
            if run == trip.run and trip.first_s <= second[0] <= trip.last_s:
                longer_s = (trip.last_s - second - usual_s).clip(-_OUTLIER_S, _OUTLIER_S)
                weighted = clues * (_EVERY_S / trip.duration_s)
                lessons.append(Lesson(run, weighted @ clues.T, weighted @ longer_s))
    return lessons


def with_time_weights(route_map: RouteMap, lessons: Sequence[Lesson]) -> RouteMap:
    """A ridge regression for all runs together, and one for what it leaves on each."""
    shared = _ridge(lessons, np.zeros(CLUES), _SHARED_PULL)
    routes = []
    for route in route_map.routes:
        runs = []
        for run in route.runs:
            weights = _ridge([lesson for lesson in lessons if lesson.run == run.number], shared, _OWN_PULL)
            runs.append(replace(run, time_weights=tuple(np.rint(weights * TIME_WEIGHT_STEPS).astype(int).tolist())))
        routes.append(replace(route, runs=tuple(runs)))
    return replace(route_map, routes=tuple(routes))


def _ridge(lessons: Sequence[Lesson], prior: Floats, pull: float) -> Floats:
    products = sum((lesson.products for lesson in lessons), pull * np.eye(CLUES))
    errors = sum((lesson.errors for lesson in lessons), pull * prior)
    return np.linalg.solve(products, errors)
