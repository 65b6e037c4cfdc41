"""How a run is usually driven, as its cells' usual times tell."""

from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats
from predictor.place.cells import CELL_M
from predictor.place.route_map import Leg

ROLLING_CELL_S = 2.4  # the rest of a slower cell's time is waiting
_STOP_CELLS = 3  # either way: waits within this are one stop
_RARE_WAIT_S = 3


class UsualStop(NamedTuple):
    cell: int
    mean_wait_s: float  # over all passes, those that do not stop included


def usual_speed_kmh(leg: Leg) -> Floats:
    """In each cell, with the waiting counted in."""
    return 3.6 * CELL_M / leg.usual_s


def usual_stops(leg: Leg) -> list[UsualStop]:
    """Between the terminals."""
    waiting_s = np.maximum(leg.usual_s - ROLLING_CELL_S, 0)
    stops = []
    for cell in range(_STOP_CELLS, len(waiting_s) - 2 * _STOP_CELLS):
        near_s = waiting_s[cell - _STOP_CELLS : cell + _STOP_CELLS + 1]
        if near_s.argmax() == _STOP_CELLS and near_s.sum() > _RARE_WAIT_S:
            stops.append(UsualStop(cell, float(near_s.sum())))
    return stops
