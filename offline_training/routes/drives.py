"""Recordings as drives: unbroken stretches of road, cell by cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.place.cells import Odometer, pace_of
from predictor.sampler import Samples
from predictor.statistics import moving_speed
from predictor.thresholds import Thresholds

# Routes change with roadworks and timetables, and a model will face later days.
_HALF_LIFE_S = 60 * 86400
_MOST_HALF_LIVES = 100
_LONGEST_CELLS = 15_000  # a longer drive is split, which bounds the memory of its alignment


@dataclass(frozen=True, eq=False)
class Drive:
    duration_s: Floats  # of each cell
    recency: float = 1.0  # its say in the shape of a route
    begins_shift: bool = True

    def __len__(self) -> int:
        return len(self.duration_s)

    @cached_property
    def paces(self) -> Ints:
        return pace_of(self.duration_s)


def drives_of(shifts: Sequence[Samples], thresholds: Thresholds) -> list[Drive]:
    """A hole counts as standing. The distance that it hides shows as a stretch that does not align."""
    drives, latest_s = [], max(samples.second.item(0) for samples in shifts)
    for samples in shifts:
        _, cell_s = Odometer().drive(moving_speed(samples, thresholds))
        recency = 0.5 ** min((latest_s - samples.second.item(0)) / _HALF_LIFE_S, _MOST_HALF_LIVES)
        parts = np.array_split(cell_s, 1 + len(cell_s) // _LONGEST_CELLS)
        drives += [Drive(part, recency, begins_shift=index == 0) for index, part in enumerate(parts)]
    return drives
