"""Where the storage's charge should be along each run."""

from dataclasses import dataclass

import numpy as np

from predictor.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ChargePlan:
    step_m: float
    percent: tuple[Ints, ...]  # for each run: the target at 0, 1, 2... steps before its terminal

    def target(self, run: Ints, to_terminal_m: Floats) -> Floats:
        """In percent of the usable window, and NaN where there is no run."""
        target = np.full(len(run), np.nan)
        for number in set(run.tolist()).intersection(range(1, len(self.percent) + 1)):
            on_run, percent = run == number, self.percent[number - 1]
            target[on_run] = np.interp(to_terminal_m[on_run] / self.step_m, np.arange(len(percent)), percent)
        return target
