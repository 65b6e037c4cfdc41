"""Real shifts, altered as a changed timetable or route would alter them. Speeds are in km/h at 1 Hz, without holes."""

from itertools import pairwise

import numpy as np

from predictor.estimator import Estimator, Method
from tests.support import samples_of

_PAUSE = np.zeros(10)


def slower(speed_kmh, factor):
    """The same distances in `factor` times the time."""
    driven = np.concatenate(([0], speed_kmh.cumsum()))
    return np.diff(np.interp(np.arange(0, len(speed_kmh), 1 / factor), np.arange(len(driven)), driven))


def layover_moved(speed_kmh, model, run, metres):
    """The loop is the same, but the bus only pauses at the run's terminal, and lays over that far along."""

    def alter(arrival, departure, away):
        yard = speed_kmh[arrival:departure]
        passing, waiting = [_PAUSE, yard[yard >= 1]], yard[yard < 1]
        if metres < 0:
            at = away(arrival, metres)
            return at, [waiting, speed_kmh[at:arrival], *passing], departure
        at = away(departure, metres)
        return arrival, [*passing, speed_kmh[departure:at], waiting], at

    return _at_layovers(speed_kmh, model, run, alter)


def cut_short(speed_kmh, model, run, metres):
    """The bus lays over and turns that far before the run's terminal."""

    def alter(arrival, departure, away):
        return away(arrival, -metres), [speed_kmh[arrival:departure]], away(departure, metres)

    return _at_layovers(speed_kmh, model, run, alter)


def extended(speed_kmh, model, run, metres):
    """The bus goes on that far past the run's terminal, on a road made of earlier driving, and comes back."""

    def alter(arrival, departure, away):
        road = speed_kmh[away(arrival, -3000 - metres) : away(arrival, -3000)]
        return arrival, [_PAUSE, road[::-1], speed_kmh[arrival:departure], road, _PAUSE], departure

    return _at_layovers(speed_kmh, model, run, alter)


def _at_layovers(speed_kmh, model, run, alter):
    """`alter` gives the first second to replace, what replaces it, and the second at which the shift goes on."""
    driven_m = speed_kmh.cumsum() / 3.6
    estimator = Estimator(model, Method.PAPER)
    trips = [trip.segment for trip in estimator.feed(samples_of(speed_kmh)).trips + estimator.finish()[0]]

    def away(second, metres):
        return driven_m.searchsorted(driven_m[second] + metres)

    parts, done = [], 0
    for trip, following in pairwise(trips):
        if trip.run == run:
            first, instead, goes_on = alter(trip.last_s + 1, following.first_s, away)
            parts += [speed_kmh[done:first], *instead]
            done = goes_on
    return np.concatenate([*parts, speed_kmh[done:]])
