"""Cycle errors over ten seeds, by both methods: python -m tests.benchmarks.cycles"""

import time

import numpy as np

from firmware_bridge.speed.source import InputOptions
from offline_training.cycles.cycle import build_cycle
from offline_training.cycles.pool import make_pool
from offline_training.settings import Settings
from offline_training.training import train
from tests.support import DATA

if __name__ == "__main__":
    print("| Route | Class | Method | Mean error | Worst seed's | Worst statistic | Distribution distance | Seconds |")
    print("|---|---|---|---|---|---|---|---|")
    for route, logs in (("83", "route-83/train"), ("72", "other-routes/72")):
        training = train([DATA / "ztbus" / logs], InputOptions(), Settings())
        for index in (None, 0, 1, 2):
            pool = make_pool(training.shifts, training.fit.model, index)
            for method in ("search", "paper"):
                began = time.perf_counter()
                cycles = [build_cycle(pool, training.fit.model, 1800, method, seed) for seed in range(10)]
                errors = np.array([cycle.errors for cycle in cycles])
                distance = np.mean([cycle.achieved.distance(cycle.target) for cycle in cycles])
                print(
                    f"| {route} | {'all' if index is None else index + 1} | {method} | {errors.mean():.2%} | "
                    f"{errors.mean(axis=1).max():.2%} | {errors.max():.2%} | {distance:.1%} | "
                    f"{(time.perf_counter() - began) / 10:.1f} |"
                )
