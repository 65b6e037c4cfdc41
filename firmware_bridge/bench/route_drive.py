"""Synthetic shifts along a route, for the demo, the bench and tests. No second of them was ever driven."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firmware_bridge.model_store import EXAMPLE, load_model
from predictor.arrays import Floats
from predictor.place.cells import CELL_M
from predictor.place.route_map import Leg, RouteMap
from predictor.place.usual_driving import ROLLING_CELL_S, usual_speed_kmh, usual_stops

_ACCELERATION_MPS2, _BRAKING_MPS2 = 1.0, 0.9
_LAYOVER_S = (70, 300)  # some are too short to end a trip without a map
_OPENING_S = 10  # at rest
_WOBBLE, _WOBBLE_M = 0.06, 80  # of the speed, and over how far it changes
_STOP_SCATTER_M = 3

_CLEAR_ROAD = 1.07  # times the usual speed, which includes the passes that were held up
_CERTAIN_WAIT_S = 15  # the mean wait at a stop that is always made
_STANDING_SHARE = 0.9  # of a wait; the rest is braking and pulling away


class Stop(NamedTuple):
    at_m: float
    chance: float
    dwell_s: float


class Street(NamedTuple):
    """One run, from where the bus sets out to where it lays over."""

    cruise_kmh: Floats  # for each cell
    stops: Sequence[Stop]


def example_shift(seed: int) -> Floats:
    """Four runs of the example model's route."""
    route_map = load_model(EXAMPLE).route_map
    assert route_map
    return route_shift(seed, streets_of(route_map))


def route_shift(seed: int, streets: Sequence[Street], traffic: Sequence[float] = (1, 0, -1, 0)) -> Floats:
    """Speed in km/h at 1 Hz, from rest at the first street's beginning to the end of the last layover.

    There is one run for each `traffic`, which goes from -1 (congested) to 1 (free).
    """
    rng = random.Random(seed)
    parts: list[Floats] = [np.zeros(_OPENING_S)]
    for index, freedom in enumerate(traffic):
        parts.append(_run(rng, streets[index % len(streets)], freedom + rng.gauss(0, 0.2)))
        parts.append(np.zeros(rng.randint(*_LAYOVER_S)))
    return np.concatenate(parts)


def streets_of(route_map: RouteMap) -> list[Street]:
    """The runs of a map's first route, as its cells say that they are usually driven."""
    legs = [leg for leg in route_map.legs if leg.route == 0]
    return [_street(leg, before) for leg, before in zip(legs, [legs[-1], *legs[:-1]], strict=True)]


def _run(rng: random.Random, street: Street, freedom: float) -> Floats:
    metres = np.arange(len(street.cruise_kmh) * CELL_M + 1)
    knots = metres[::_WOBBLE_M]
    wobble = np.interp(metres, knots, [rng.gauss(1 + 0.08 * freedom, _WOBBLE) for _ in knots])
    limit_mps = np.interp(metres / CELL_M - 0.5, np.arange(len(street.cruise_kmh)), street.cruise_kmh) * wobble / 3.6
    limit_mps[[0, -1]] = 0
    dwell_s = np.zeros(len(metres))
    for stop in street.stops:
        if rng.random() < stop.chance - 0.1 * freedom * (stop.chance < 1):
            at_m = min(max(round(rng.gauss(stop.at_m, _STOP_SCATTER_M)), 2), len(metres) - 3)
            limit_mps[at_m], dwell_s[at_m] = 0, stop.dwell_s * rng.uniform(0.5, 1.5) * (1 - 0.25 * freedom)
    # The square of the speed can change by twice the acceleration for each metre.
    gain, loss = 2 * _ACCELERATION_MPS2 * metres, 2 * _BRAKING_MPS2 * metres
    squared = np.minimum.accumulate(limit_mps**2 - gain) + gain
    squared = np.minimum.accumulate((squared + loss)[::-1])[::-1] - loss
    speed_mps = np.sqrt(squared.clip(min=0))
    metre_s = 2 / (speed_mps[:-1] + speed_mps[1:]).clip(min=0.5)
    reached_s = np.concatenate(([0], (metre_s + dwell_s[:-1]).cumsum()))
    times_s = np.column_stack((reached_s, reached_s + dwell_s)).ravel()
    driven_m = np.interp(np.arange(times_s[-1] + 1), times_s, metres.repeat(2))
    return np.diff(driven_m) * 3.6


def _street(leg: Leg, before: Leg) -> Street:
    yard_cells = (before.run.end_m - before.run.length_m) // CELL_M  # still to go in the yard that it leaves
    rolling_kmh = 3.6 * CELL_M / ROLLING_CELL_S
    usual_kmh = np.concatenate((np.zeros(yard_cells), usual_speed_kmh(leg))).clip(min=rolling_kmh)
    stops = []
    for cell, mean_wait_s in usual_stops(leg):
        chance = min(mean_wait_s / _CERTAIN_WAIT_S, 1)
        stops.append(Stop((yard_cells + cell + 0.5) * CELL_M, chance, mean_wait_s / chance * _STANDING_SHARE))
    return Street(usual_kmh * _CLEAR_ROAD, stops)
