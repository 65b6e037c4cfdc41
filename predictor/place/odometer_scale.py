"""Odometers differ by a few percent, between buses and with the wear of tyres. The map shows by how much."""

from dataclasses import dataclass

import numpy as np

from predictor.arrays import Floats
from predictor.place.likelihood import STRIDE_CELLS

_PRIOR_CELLS = 50  # the odometer counts as true as if for this distance
_MEMORY = 0.997  # for each stride: about 30 km
_OUTLIER_CELLS = 2  # a greater slip in one stride is the road's, and not the odometer's
_WORST = 0.05

# Chances for one stride.
_SLIP = 0.08  # of a cell either way, from rounding and from the line that the bus takes
_SLIP_UNSCALED = 0.2  # while the odometer's error is not yet known
_LONG_SLIP = 0.005  # of two or three cells, as in a terminal's yard


@dataclass
class OdometerScale:
    tracked_cells: float = 0.0  # by the odometer, while located
    gained_cells: float = 0.0  # what the map added to those
    scale: float = 1.0  # the map's metres for one of the odometer's

    def observe(self, gained_cells: float) -> None:
        """In one stride, the bus got so much farther on the map than by its odometer."""
        self.tracked_cells = self.tracked_cells * _MEMORY + STRIDE_CELLS
        self.gained_cells = self.gained_cells * _MEMORY + min(max(gained_cells, -_OUTLIER_CELLS), _OUTLIER_CELLS)
        error = self.gained_cells / (self.tracked_cells + _PRIOR_CELLS)
        self.scale = 1 + min(max(error, -_WORST), _WORST)

    def slips(self) -> Floats:
        """The chances that a stride ends 3, 2, ... -3 cells farther than by the odometer."""
        drift = (self.scale - 1) * STRIDE_CELLS
        slip = _SLIP + (_SLIP_UNSCALED - _SLIP) * _PRIOR_CELLS / (_PRIOR_CELLS + self.tracked_cells)
        farther, shorter = (slip + drift, slip) if drift > 0 else (slip, slip - drift)
        exact = 1 - farther - shorter - 4 * _LONG_SLIP
        return np.array((_LONG_SLIP, _LONG_SLIP, farther, exact, shorter, _LONG_SLIP, _LONG_SLIP), np.float32)
