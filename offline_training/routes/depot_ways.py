"""Learns the ways from the depot. Shifts that take one way are, by their odometers, as if they began in one cell."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from offline_training.routes.alignment import Stretch, weights_of
from offline_training.routes.terminals import Yard
from predictor.arrays import Floats
from predictor.place.approaches import SHORTEST_STREET_M, Approach, Street
from predictor.place.cells import CELL_M
from predictor.place.route_map import MAX_APPROACHES

_SAME_WAY_CELLS = 15
_RARE = 0.05  # of the route's shifts
_FOUND_QUANTILE, _MARGIN_CELLS = 0.9, 50  # a way ends a little after nearly all were found on the loop
_BEFORE_YARD_CELLS = 5  # where a street ends
# These keep the model within its size.
_MOST_STREETS, _LONGEST_STREET_CELLS, _LONGEST_STREET_SHARE = 2, 200, 1 / 8


def learn_approaches(
    joins: Sequence[Stretch], yards: Sequence[Yard], origin: int, cells: int, succession: Floats
) -> tuple[Approach, ...]:
    """From each shift's first stretch on a loop of so many cells, for a route that begins at its cell `origin`."""
    as_if = np.array([stretch.position[0] - stretch.first * stretch.scale for stretch in joins])
    apart = (as_if - as_if[:, np.newaxis] + cells / 2) % cells - cells / 2
    alike = abs(apart) <= _SAME_WAY_CELLS
    approaches: list[Approach] = []
    while len(approaches) < MAX_APPROACHES and alike.sum(axis=1).max(initial=0) >= max(2, _RARE * len(joins)):
        best = alike.sum(axis=1).argmax()
        taken = alike[best].copy()
        alike[:, taken] = False
        members = list(compress(joins, taken))
        start = round(as_if[best] + np.median(apart[best, taken]))
        length = int(np.quantile([stretch.first for stretch in members], _FOUND_QUANTILE)) + _MARGIN_CELLS
        approach = Approach(length * CELL_M, (start + length - origin) % cells * CELL_M, float(taken.mean()))
        to_yard = min((yard.first - start) % cells for yard in yards) - _BEFORE_YARD_CELLS
        street_cells = min(to_yard, _LONGEST_STREET_CELLS, int(cells * _LONGEST_STREET_SHARE))
        if to_yard < length and street_cells * CELL_M >= SHORTEST_STREET_M and len(approaches) < _MOST_STREETS:
            passes = [_pass(stretch, start + to_yard - street_cells, street_cells, cells) for stretch in members]
            passes = [each for each in passes if len(each) > 1]
            street = Street(weights_of(passes, street_cells, succession), to_yard * CELL_M)
            approach = replace(approach, street=street)
        approaches.append(approach)
    return tuple(approaches)


def _pass(join: Stretch, first_cell: int, street_cells: int, loop_cells: int) -> Stretch:
    """The part of a drive on a street that begins as if in that cell, reckoned back from where it was found."""
    edges = np.arange(join.first + len(join) + 1)
    along = np.concatenate((join.position[0] - (join.first - edges[: join.first]) * join.scale, join.position))
    along -= first_cell + loop_cells * np.ceil((along[0] - first_cell - _SAME_WAY_CELLS * 2) / loop_cells)
    first, last = along.searchsorted([0, street_cells])
    return Stretch(join.drive, 0, int(first), along[first:last], np.zeros(max(last - first - 1, 0), np.bool_))
