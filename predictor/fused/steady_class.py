"""Keeps the published class from flickering, since each change swaps the ECU's calibration."""

from dataclasses import dataclass

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.fused.constants import SWITCH_COST_S

# Bounded looks ahead keep the work linear, however often the class changes. They do not change the result.
_LOOK_AHEAD_S, _WEIGHED_S = 4096, 256
_NO_REGRET = (0.0,)  # for any number of classes


@dataclass
class SteadyClass:
    """Follows one trip, with a CUSUM test for each rival class."""

    index: int | None = None
    regret_s: tuple[float, ...] = _NO_REGRET  # for how much longer each class would have been right

    def follow(self, probabilities: Floats) -> Ints:
        """The class index (seconds,) for probabilities (classes, seconds)."""
        classes = np.empty(probabilities.shape[1], np.int8)
        if self.index is None:
            self.index = int(probabilities[:, 0].argmax())
        largest = np.maximum.reduce(probabilities)
        row = 0
        while row < len(classes):
            stop = min(row + _LOOK_AHEAD_S, len(classes))
            classes[row:stop] = self.index
            if not any(self.regret_s):  # then none builds up until the class falls behind
                (behind,) = (probabilities[self.index, row:stop] < largest[row:stop]).nonzero()
                row = row + int(behind[0]) if len(behind) else stop
            if row < stop:
                row = self._weigh(probabilities[:, row : min(stop, row + _WEIGHED_S)], classes, row)
        return classes

    def _weigh(self, ahead: Floats, classes: Ints, row: int) -> int:
        """Goes on to the end of these seconds, or past the first change of class. Returns the next row."""
        advantage = ahead - ahead[self.index]
        gain_s = advantage.cumsum(axis=1) + np.array(self.regret_s)[:, np.newaxis]
        # Regret never falls below zero, so it counts from the gain's lowest point.
        lowest_s = np.minimum.accumulate(np.minimum(gain_s, 0), axis=1)
        regret_s = gain_s - lowest_s
        (over,) = (np.maximum.reduce(regret_s) > SWITCH_COST_S).nonzero()
        if not len(over):
            self.regret_s = tuple(regret_s[:, -1].tolist())
            return row + len(ahead[0])
        change = int(over[0])
        self.index, self.regret_s = int(regret_s[:, change].argmax()), _NO_REGRET
        classes[row + change] = self.index
        return row + change + 1
