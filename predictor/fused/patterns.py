"""What is known of a fixed route: its few kinds of run, and how each usually goes.

A pattern is a kind of run, such as outbound, inbound or from the depot. It shows in where the bus slows down.
A position is a trip's statistics in a few standardised numbers: first along the axes that part the trip classes, then
its style of driving.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.statistics import KMH_PER_STEP, MPS_PER_STEP, Selection

PROFILE_CELL_M = 50
PROFILE_CELLS = 40
STYLE = ("mean_acceleration", "mean_deceleration", "stops_per_km")
USUAL_STEPS = 20  # stored integers for one unit of position
SHIFT_START, AFTER_PARTIAL = 0, 1  # situations; the others are a pattern and a length of the trip before
_SAME_LENGTH = 0.05


@dataclass(frozen=True, eq=False)
class Patterns:
    profiles_kmh: Ints  # (patterns, PROFILE_CELLS) speed along the start of the run
    sharpness: float  # log-likelihood lost for each metre and (km/h)² off a profile
    lengths_m: Floats  # the usual trip lengths, which tell at which terminal a trip ended
    following: Floats  # (situations, patterns) probabilities of the next trip's pattern

    def __len__(self) -> int:
        return len(self.profiles_kmh)

    def misfit(self, speed: Ints, distance_m: Floats, before: Floats) -> Floats:
        """The negative log-likelihood (patterns, seconds) of a trip up to each second, going on from `before`."""
        misfit = np.empty((len(self), len(speed)))
        within = distance_m.searchsorted(PROFILE_CELL_M * PROFILE_CELLS)
        if within:
            cell, near = (distance_m[:within] / PROFILE_CELL_M).astype(np.intp), speed[:within]
            off_kmh = near * KMH_PER_STEP - self.profiles_kmh.take(cell, axis=1, mode="clip")
            steps = off_kmh * off_kmh * (near * (MPS_PER_STEP * self.sharpness))
            steps[:, 0] += before
            before = steps.cumsum(axis=1, out=misfit[:, :within])[:, -1]
        misfit[:, within:] = before[:, np.newaxis]
        return misfit

    def situation_after(self, pattern: int, length_m: float) -> int:
        off = [*(abs(length_m / usual_m - 1) for usual_m in self.lengths_m.tolist()), _SAME_LENGTH]
        return AFTER_PARTIAL + 1 + pattern * len(off) + off.index(min(off))


@dataclass(frozen=True, eq=False)
class Route:
    patterns: Patterns
    features: tuple[str, ...]  # those of the trip classes, then STYLE
    origin: Floats  # (features,)
    axes: Floats  # (features, class axes + len(STYLE))
    cell_m: float
    usual_so_far: Ints  # (patterns, class axes, cells) position at each distance, in USUAL_STEPS
    usual_final: Floats  # (patterns, class axes + len(STYLE))
    usual_trip_m: float
    usual_layover_s: float
    usual_shift_s: float

    @property
    def class_axes(self) -> int:
        return int(self.usual_so_far.shape[1])

    @cached_property
    def measure(self) -> Selection:
        return Selection(self.features)

    def position(self, features: Floats) -> Floats:
        """(..., features) to (..., position)."""
        return (self.axes.T @ (features - self.origin).T).T

    def usual_at(self, distance_m: Floats, pattern: Floats) -> Floats:
        """The usual position (class axes, seconds), given each pattern's probability (patterns, seconds)."""
        usual: Floats = np.einsum("pas,ps->as", self._usual.take(self.cell(distance_m), axis=2), pattern)
        return usual

    @cached_property
    def _usual(self) -> Floats:
        return self.usual_so_far / USUAL_STEPS

    def cell(self, distance_m: Floats) -> Ints:
        cells: Ints = np.minimum(distance_m / self.cell_m, self.usual_so_far.shape[2] - 1).astype(np.intp)
        return cells


def situations(patterns: int, lengths: int) -> int:
    return AFTER_PARTIAL + 1 + patterns * (lengths + 1)
