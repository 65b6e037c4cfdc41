"""Driving by distance instead of by time: how long the bus took for each cell of 10 m.

Where a bus stops and slows down belongs to the place, so this is what the place filter observes.
"""

from dataclasses import dataclass

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.statistics import MPS_PER_STEP

CELL_M = 10
CELL_STEPS = round(CELL_M / MPS_PER_STEP)  # in sums of samples, which makes it a whole number

# A cell's time falls into one of these paces. They are part of the model format.
_PACE_EDGES_KMH = (45, 39, 34, 29, 24, 19, 14, 9)
_PACE_EDGES_S = np.array([*(3.6 * CELL_M / speed_kmh for speed_kmh in _PACE_EDGES_KMH), 8, 20, 60])
PACES = len(_PACE_EDGES_S) + 1


def pace_of(cell_s: Floats) -> Ints:
    """From 0 for a cell driven fast, to PACES - 1 for one with a wait of over a minute."""
    return _PACE_EDGES_S.searchsorted(cell_s)


@dataclass
class Odometer:
    steps: int = 0  # the sum of all speeds so far
    seconds: int = 0
    crossed_s: float = 0.0  # when the last cell ended, on the count of `seconds`

    def drive(self, speed: Ints) -> tuple[Ints, Floats]:
        """For seconds of `moving_speed`: the reading after each, and the time in each cell that they complete."""
        reading = self.steps + speed.cumsum()
        first, last = self.steps // CELL_STEPS + 1, reading.item(-1) // CELL_STEPS
        cell_ends = np.arange(first, last + 1) * CELL_STEPS
        row = reading.searchsorted(cell_ends)
        overshoot_s = (reading[row] - cell_ends) / speed[row]
        crossed_s = np.concatenate(([self.crossed_s], (self.seconds + 1 + row) - overshoot_s))
        self.steps, self.seconds, self.crossed_s = reading.item(-1), self.seconds + len(speed), crossed_s.item(-1)
        return reading, crossed_s[1:] - crossed_s[:-1]
