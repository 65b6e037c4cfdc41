"""Keeps the published class from flickering, since each change swaps the ECU's calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from predictor.arrays import Floats, Ints

# Another class takes over once, by the probabilities, it would have been right for this many more seconds.
SWITCH_COST_S = 6.0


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
        while row < len(classes):
            classes[row:] = self.index
            # A bounded look ahead keeps the work linear, however often the class changes.
            ahead = probabilities[:, row : row + 4096]
            gain_s = (ahead - ahead[self.index]).cumsum(axis=1) + np.array(self.regret_s)[:, np.newaxis]
            regret_s = gain_s - np.minimum.accumulate(np.minimum(gain_s, 0), axis=1)
            (over,) = (regret_s.max(axis=0) > SWITCH_COST_S).nonzero()
            if len(over):
                row += int(over[0])
                self.index, self.regret_s = int(regret_s[:, over[0]].argmax()), (0.0,)
                classes[row] = self.index
                row += 1
            else:
                self.regret_s = regret_s[:, -1].tolist()
                row += ahead.shape[1]
        return classes
