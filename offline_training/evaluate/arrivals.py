"""Scores the published distance and time to the terminal against the arrivals that followed."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offline_training.evaluate.replayed import Replayed
from predictor.arrays import Ints
from predictor.place.locator import NEAR_YARD_M
from predictor.place.places import NO_RUN
from predictor.statistics import MPS_PER_STEP, moving_speed
from predictor.thresholds import Thresholds

FAR_OFF_M = 200
WITHIN = 0.95


class Misses(NamedTuple):
    """Of one trip that arrived: how far off the forecast was, in each moving second in which the bus was located."""

    run: int  # at whose terminal
    distance_m: NDArray[np.float32]
    time_s: NDArray[np.float32]


class PlaceScore(NamedTuple):
    arrivals: int
    distance_median_m: float
    distance_95_m: float
    far_off_share: float
    time_mean_s: float
    time_95_s: float


def misses_of(replayed: Replayed, thresholds: Thresholds) -> list[Misses]:
    shift, places = replayed.shift, replayed.places
    if places is None:
        return []
    speed, misses = moving_speed(shift.samples, thresholds), []
    for trip in (trip.segment for trip in shift.trips if trip.segment.run != NO_RUN):
        rows = shift.rows(trip)
        driven_m = speed[rows].cumsum() * MPS_PER_STEP
        left_m = driven_m[-1] - driven_m
        left_s: Ints = trip.last_s - shift.samples.second[rows]
        # Near a terminal, either run's figures are right.
        clear_of_yards = (driven_m > NEAR_YARD_M) & (left_m > NEAR_YARD_M)
        scored = clear_of_yards & (speed[rows] > 0) & (places.run[rows] != NO_RUN)
        if scored.any():
            distance_m = abs(places.to_terminal_m[rows] - left_m)[scored]
            time_s = abs(places.to_terminal_s[rows] - left_s)[scored]
            misses.append(Misses(trip.run, distance_m.astype(np.float32), time_s.astype(np.float32)))
    return misses


def place_score(trips: Iterable[Misses]) -> PlaceScore | None:
    if not (trips := list(trips)):
        return None
    distance_m = np.concatenate([trip.distance_m for trip in trips])
    time_s = np.concatenate([trip.time_s for trip in trips])
    median_m, within_m = np.quantile(distance_m, [0.5, WITHIN]).tolist()
    return PlaceScore(
        arrivals=len(trips),
        distance_median_m=median_m,
        distance_95_m=within_m,
        far_off_share=float(np.mean(distance_m > FAR_OFF_M)),
        time_mean_s=float(time_s.mean(dtype=np.float64)),
        time_95_s=float(np.quantile(time_s, WITHIN)),
    )
