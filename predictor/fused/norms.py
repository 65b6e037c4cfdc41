"""How trips usually go, for each pattern.

A position is a trip's statistics in a few standardised numbers: first along the axes that part the trip classes, then
its style of driving.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.fused.constants import USUAL_STEPS
from predictor.fused.patterns import Patterns
from predictor.statistics import Selection


@dataclass(frozen=True, eq=False)
class Norms:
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

    @cached_property
    def class_axes(self) -> int:
        return int(self.usual_so_far.shape[1])

    @cached_property
    def measure(self) -> Selection:
        return Selection(self.features)

    def position(self, features: Floats) -> Floats:
        """(..., features) to (..., position)."""
        centred = features - self.origin
        return (self.axes.T @ centred.T).T

    def usual_at(self, distance_m: Floats, pattern: Floats) -> Floats:
        """The usual position (class axes, seconds), given each pattern's probability (patterns, seconds)."""
        by_pattern = self._usual.take(self.cell(distance_m), axis=2)
        return over_patterns(by_pattern, pattern)

    @cached_property
    def _usual(self) -> Floats:
        return self.usual_so_far / USUAL_STEPS

    def cell(self, distance_m: Floats) -> Ints:
        last_cell = self.usual_so_far.shape[2] - 1
        cells: Ints = np.minimum(distance_m / self.cell_m, last_cell).astype(np.intp)
        return cells


def over_patterns(values: Floats, pattern: Floats) -> Floats:
    """The mean (axes, seconds) of values (patterns, axes, seconds), by the probabilities (patterns, seconds)."""
    mean: Floats = np.einsum("pas,ps->as", values, pattern)
    return mean
