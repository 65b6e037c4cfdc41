"""Made-up driving, on a route and off one."""

import random
from functools import cache

import numpy as np

from firmware_bridge.bench.route_drive import Stop, Street, route_shift
from offline_training.settings import Settings
from offline_training.training import learn_model
from tests.support import ROOT, samples_of

MAPLESS = ROOT / "tests/released/0.1.0/example.msgpack"  # route 83, for trips that end at idles


def cruise(speed_kmh, seconds):
    """A steady speed that does not look frozen."""
    return [speed_kmh + 0.01 * (second % 2) for second in range(seconds)]


def made_up_street(seed, length_m):
    """Bus stops and lights at uneven distances, and a speed limit that changes every few hundred metres."""
    rng, stops, at_m = random.Random(seed), [], 0
    while (at_m := at_m + rng.randint(120, 450)) < length_m - 200:
        stops.append(Stop(at_m, rng.choice([0.5, 0.9, 1]), rng.uniform(10, 28)))
    limits_kmh = [rng.choice([20, 30, 40, 50]) for _ in range(length_m // 170 + 1)]
    return Street(np.repeat(limits_kmh, 17)[: length_m // 10].astype(float), stops)


STREETS = [made_up_street(1, 3000), made_up_street(2, 2400)]  # out and back


def made_up_shift(seed, streets=STREETS, runs=6):
    return route_shift(seed, streets, random.Random(seed).choices([-1, 0, 1], k=runs))


def trained_on(shifts, **settings):
    """Speeds in km/h, a day apart."""
    recordings = [samples_of(speeds, 1_700_000_000 + day * 86400) for day, speeds in enumerate(shifts)]
    return learn_model(recordings, Settings(**settings))


@cache
def made_up_model():
    return trained_on(map(made_up_shift, range(8)))
