"""Keeps the published class from flickering, since each change swaps the ECU's calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from predictor.arrays import Floats, Ints

# Another class takes over once, by the probabilities, it would have been right for this many more seconds.
SWITCH_COST_S = 6.0
_LOOK_AHEAD_S, _WEIGHED_S = 4096, 256


@dataclass
class SteadyClass:
    """Follows one trip, with a CUSUM test for each rival class."""

    index: int | None = None
    regret_s: Sequence[float] = (0.0,)

    def follow(self, probabilities: Floats) -> Ints:
        """The class index (seconds,) for probabilities (classes, seconds)."""
        classes, row = np.empty(probabilities.shape[1], np.int8), 0
        if self.index is None:
            self.index = int(probabilities[:, 0].argmax())
        largest = np.maximum.reduce(probabilities)
        while row < len(classes):
            # A bounded look ahead keeps the work linear, however often the class changes.
            stop = min(row + _LOOK_AHEAD_S, len(classes))
            classes[row:stop] = self.index
            if not any(self.regret_s):
                (behind,) = (probabilities[self.index, row:stop] < largest[row:stop]).nonzero()
                row += int(behind[0]) if len(behind) else stop - row
            row = self._weigh(probabilities[:, row : min(stop, row + _WEIGHED_S)], classes, row) if row < stop else stop
        return classes

    def _weigh(self, ahead: Floats, classes: Ints, row: int) -> int:
        """Goes on to the end of these seconds, or past the first change of class. Returns the next row."""
        gain_s = (ahead - ahead[self.index]).cumsum(axis=1) + np.array(self.regret_s)[:, np.newaxis]
        regret_s = gain_s - np.minimum.accumulate(np.minimum(gain_s, 0), axis=1)
        (over,) = (np.maximum.reduce(regret_s) > SWITCH_COST_S).nonzero()
        if not len(over):
            self.regret_s = regret_s[:, -1].tolist()
            return row + len(ahead[0])
        self.index, self.regret_s = int(regret_s[:, over[0]].argmax()), (0.0,)
        classes[row + over[0]] = self.index
        return row + int(over[0]) + 1
