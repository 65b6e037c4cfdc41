"""Synthetic shifts that follow no route. They resemble a city bus."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats


class Traffic(NamedTuple):
    cruise_kmh: float
    dwell_s: float
    hop_m: float  # between stops


CONGESTED, NORMAL, FREE = Traffic(27, 27, 230), Traffic(29, 17, 300), Traffic(41, 17, 340)
ACCELERATION_KMH_PER_S = 3.2
LAYOVER_S = 240


def synthetic_shift(
    seed: int, trips: Sequence[Traffic] = (FREE, NORMAL, CONGESTED, NORMAL), trip_m: float = 9000
) -> Floats:
    """Speed in km/h at 1 Hz, from rest to the end of the last layover."""
    rng = random.Random(seed)
    speeds = [0.0] * 10
    for traffic in trips:
        driven_m = 0.0
        while driven_m < trip_m:
            hop = list(_hop(rng, traffic))
            driven_m += sum(hop) / 3.6
            speeds += hop + [0.0] * round(traffic.dwell_s * rng.uniform(0.4, 1.4))
        speeds += [0.0] * LAYOVER_S
    return np.array(speeds)


def _hop(rng: random.Random, traffic: Traffic) -> Iterator[float]:
    """From one stop to the next."""
    cruise_kmh = traffic.cruise_kmh * rng.uniform(0.8, 1.2)
    left_m = traffic.hop_m * rng.uniform(0.5, 1.5)
    speed_kmh = 0.0
    while left_m > speed_kmh**2 / (2 * ACCELERATION_KMH_PER_S * 3.6):
        speed_kmh = min(speed_kmh + ACCELERATION_KMH_PER_S, cruise_kmh + rng.gauss(0, 0.7))
        left_m -= speed_kmh / 3.6
        yield speed_kmh
    while (speed_kmh := speed_kmh - ACCELERATION_KMH_PER_S) > 0:
        yield speed_kmh
