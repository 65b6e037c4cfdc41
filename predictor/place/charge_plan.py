"""Where the storage's charge should be along each run."""

from dataclasses import dataclass

import numpy as np

from predictor.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ChargePlan:
    step_m: float
    percent: dict[int, Ints]  # by the run's number: the target at 0, 1, 2... steps before its terminal

    def target(self, run: Ints, on_map_m: Floats) -> Floats:
        """In percent of the usable window, and NaN where there is no run, or no plan for it."""
        target = np.full(len(run), np.nan)
        for number in self.percent.keys() & set(run.tolist()):
            on_run, percent = run == number, self.percent[number]
            target[on_run] = np.interp(on_map_m[on_run] / self.step_m, np.arange(len(percent)), percent)
        return target
