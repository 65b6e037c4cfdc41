"""Scores the place against the operator's own runs, which training never sees."""

import csv
from collections import defaultdict
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from firmware_bridge.logs.findings import Findings
from firmware_bridge.parallel import parallel_map
from firmware_bridge.speed.source import InputOptions
from offline_training.settings import Settings
from offline_training.shifts import read_samples
from offline_training.training import learn_model
from predictor.estimator import Estimator, Status
from predictor.statistics import MPS_PER_STEP, moving_speed
from predictor.thresholds import Thresholds
from tests.support import public

EDGE_M = 150  # of a run, left out at both ends


class Scores(NamedTuple):
    """By second, except `one_trip`, which is by run."""

    located: np.ndarray  # moving seconds within true runs
    off_m: np.ndarray  # those of them that are located
    off_s: np.ndarray
    one_trip: np.ndarray
    moving_located: np.ndarray  # all moving seconds
    moving_unfamiliar: np.ndarray

    @property
    def within_m(self):
        return float(np.quantile(abs(self.off_m), 0.95))

    def __str__(self):
        if not len(self.located):
            return f"located {self.moving_located.mean():.1%}, unfamiliar {self.moving_unfamiliar.mean():.1%}"
        return (
            f"located {self.located.mean():.1%}, 95 % within {self.within_m:.0f} m, "
            f"over 200 m off {np.mean(abs(self.off_m) > 200):.2%}, time error {abs(self.off_s).mean():.1f} s, "
            f"one trip {self.one_trip.mean():.1%}, unfamiliar {self.moving_unfamiliar.mean():.2%}"
        )


def shifts_of(*folders):
    """The files of these folders of ZTBus, by date."""
    files = (file for folder in folders for file in public(f"ztbus/{folder}").iterdir())
    return sorted(files, key=lambda file: file.name.partition("_")[2])


def trained_on(files):
    return learn_model([samples_in(file) for file in files], Settings())


def scored(model, files, odometer=1.0):
    for file in files:
        samples_in(file)  # for the workers to inherit
    parts = parallel_map(partial(_score, model, odometer), files)
    return Scores(*map(np.concatenate, zip(*parts, strict=True)))


@cache
def samples_in(file):
    (samples,) = read_samples([file], InputOptions(), Thresholds(), Findings())
    return samples


@cache
def _true_runs():
    runs = defaultdict(list)
    with public("ztbus/runs.csv").open() as file:
        for row in csv.DictReader(file):
            runs[public("ztbus") / row["file"]].append((int(row["first_s"]), int(row["last_s"])))
    return runs


def _score(model, odometer, file):
    samples = samples_in(file)
    samples = samples._replace(speed=np.rint(samples.speed * odometer).astype(np.int32))
    estimator = Estimator(model)
    estimates = estimator.feed(samples)
    speed, places = moving_speed(samples, model.thresholds), estimates.places
    driven_m = speed.cumsum() * MPS_PER_STEP
    trips = [(trip.first_s, trip.last_s) for trip, _ in estimates.trips + estimator.finish()[0]]
    trips_m = driven_m[samples.second.searchsorted(trips)]
    located, off_m, off_s, one_trip = [], [], [], []
    for first, last in samples.second.searchsorted(_true_runs()[file]):
        inside = (speed > 0) & (driven_m > driven_m[first] + EDGE_M) & (driven_m < driven_m[last] - EDGE_M)
        rows = inside & (places.run > 0)
        located += rows[inside].tolist()
        off_m += (places.to_terminal_m[rows] - (driven_m[last] - driven_m[rows])).tolist()
        off_s += (places.to_terminal_s[rows] - (samples.second[last] - samples.second[rows])).tolist()
        one_trip.append((abs(trips_m - driven_m[[first, last]]) <= EDGE_M).all(axis=1).any())
    moving = places.run[speed > 0] > 0, estimates.status[speed > 0] == Status.UNFAMILIAR
    return Scores(*map(np.array, (located, off_m, off_s, one_trip)), *moving)
