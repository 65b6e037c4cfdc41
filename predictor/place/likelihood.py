"""How much better each place explains a stretch of driving than "elsewhere" does."""

from collections.abc import Sequence

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.place.cells import PACES

STRIDE_CELLS = 10  # the filter steps once for this many cells, as a step costs far more than a cell
WEIGHT_STEPS, NEUTRAL_WEIGHT = 10, 64  # a stored weight is a log-odds of (weight - 64) / 10, so it takes one byte
MAX_WEIGHT = 127
_LOG_STEPS = 16  # whole numbers for one unit of log-likelihood, so that sums are exact
_UNLIKE_STREETS = 0.1  # the share of streets elsewhere that resemble none on the map
_ODD_STRIDES = 0.05  # the share in which a jam or a red light hides the place


class Likelihood:
    """All loops lie in one row of slots. Each has a margin of a stride at both ends, which repeats its other end."""

    def __init__(self, succession: Floats, loops: Sequence[Ints]) -> None:
        """`succession` (PACES, PACES) gives a pace after each pace anywhere; a loop is its weights (cells, PACES)."""
        self.loop_cells = [len(weights) for weights in loops]
        unwrapped = [np.arange(-STRIDE_CELLS, cells + STRIDE_CELLS) for cells in self.loop_cells]
        sizes = [len(cells) for cells in unwrapped]
        self.first_slot = (np.cumsum([0, *sizes[:-1]]) + STRIDE_CELLS).tolist()  # of each loop's cell 0
        self.slots = [
            slice(first - STRIDE_CELLS, first + cells + STRIDE_CELLS)
            for first, cells in zip(self.first_slot, self.loop_cells, strict=True)
        ]
        self.loop = np.arange(len(loops)).repeat(sizes)  # of each slot
        cell = np.concatenate(unwrapped)
        first, length = np.take(self.first_slot, self.loop), np.take(self.loop_cells, self.loop)
        self.own_slot = first + cell % length  # a margin's slot stands for this one
        self.slot_before = first + (cell - STRIDE_CELLS) % length
        self.is_cell = (self.own_slot == np.arange(len(cell))).astype(np.float32)
        # Slot s of the table's row for a pair of paces is at s + STRIDE_CELLS, which leaves room to look back.
        self._table = np.zeros((PACES, PACES, STRIDE_CELLS + len(cell)), np.int8)
        for weights, cells, first_slot in zip(loops, unwrapped, self.first_slot, strict=True):
            log_odds = (weights.take(cells, axis=0, mode="wrap").T - NEUTRAL_WEIGHT) / WEIGHT_STEPS
            for before, log_total in enumerate(np.log(succession @ np.exp(log_odds))):
                steps = np.rint((log_odds - log_total) * _LOG_STEPS).clip(-127, 127)
                self._table[before, :, first_slot : first_slot + len(cells)] = steps

    def __len__(self) -> int:
        return len(self.loop)

    def of_strides(self, before: Ints, paces: Ints, slots: slice) -> Floats:
        """The likelihood ratio (strides, slots) of ending in each of these. The paces are (strides, STRIDE_CELLS)."""
        count = slots.stop - slots.start
        steps = np.zeros((len(paces), count), np.int16)
        for index in range(STRIDE_CELLS):
            first = slots.start + index + 1
            steps += self._table[before[:, index], paces[:, index], first : first + count]
        ratio: Floats = steps * np.float32(1 / _LOG_STEPS)
        np.exp(ratio, out=ratio)
        # Elsewhere, streets are much like the map's own: a stop and the pull away from it are one sign, and not ten.
        elsewhere = _UNLIKE_STREETS + (1 - _UNLIKE_STREETS) * np.add.reduce(ratio, axis=1, keepdims=True) / count
        ratio *= (1 - _ODD_STRIDES) / elsewhere
        ratio += _ODD_STRIDES
        ratio *= self.is_cell[slots]
        return ratio
