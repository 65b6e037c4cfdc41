"""The few kinds of run that a bus line has, such as outbound, inbound or from the depot.

A pattern shows in where the bus slows down. Which one comes next depends on the trip's predecessor: the shift's start,
a partial trip, or a trip of some pattern and length.
"""

from dataclasses import dataclass

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.fused.constants import PROFILE_CELL_M, PROFILE_CELLS, SAME_LENGTH
from predictor.statistics import KMH_PER_STEP, MPS_PER_STEP

# Predecessors. After these two, each pattern has one for each usual length and one for any other length.
SHIFT_START, AFTER_PARTIAL, _FIRST_AFTER_WHOLE = range(3)


@dataclass(frozen=True, eq=False)
class Patterns:
    profiles_kmh: Ints  # (patterns, PROFILE_CELLS) speed along the start of the run
    sharpness: float  # log-likelihood lost for each metre and (km/h)² off a profile
    lengths_m: Floats  # the usual trip lengths, which tell at which terminal a trip ended
    following: Floats  # (predecessors, patterns) probabilities of the next trip's pattern

    def __len__(self) -> int:
        return len(self.profiles_kmh)

    def misfit(self, speed: Ints, distance_m: Floats, before: Floats) -> Floats:
        """The negative log-likelihood (patterns, seconds) of a trip up to each second, going on from `before`."""
        misfit = np.empty((len(self), len(speed)))
        within = distance_m.searchsorted(PROFILE_CELL_M * PROFILE_CELLS)  # later seconds add nothing
        if within:
            speed = speed[:within]
            cell = (distance_m[:within] / PROFILE_CELL_M).astype(np.intp)
            off_kmh = speed * KMH_PER_STEP - self.profiles_kmh.take(cell, axis=1, mode="clip")
            weight = speed * (MPS_PER_STEP * self.sharpness)  # a second counts by the metres driven in it
            steps = off_kmh * off_kmh * weight
            steps[:, 0] += before
            steps.cumsum(axis=1, out=misfit[:, :within])
            before = misfit[:, within - 1]
        misfit[:, within:] = before[:, np.newaxis]
        return misfit

    def predecessor(self, pattern: int, length_m: float) -> int:
        """The row of `following` that holds after a whole trip."""
        off = [abs(length_m / usual_m - 1) for usual_m in self.lengths_m.tolist()]
        off.append(SAME_LENGTH)  # "any other length" wins if no usual one is this near
        nearest = off.index(min(off))
        return _FIRST_AFTER_WHOLE + pattern * len(off) + nearest


def count_predecessors(patterns: int, lengths: int) -> int:
    return _FIRST_AFTER_WHOLE + patterns * (lengths + 1)
