"""Notices a sender that repeats its last speed, as a gateway does whose own source has died."""

from dataclasses import dataclass

import numpy as np

from predictor.arrays import Bools, Ints

FROZEN_S = 180  # no bus holds its speed to 1/256 km/h for longer


@dataclass
class FrozenSpeed:
    speed: int = 0
    held_s: int = 0  # for which it has been the same

    def frozen(self, speed: Ints) -> Bools:
        """For the next seconds, with 0 for those that are not moving."""
        rows = np.arange(len(speed))
        changed = speed != np.concatenate(([self.speed], speed[:-1]))
        first_row = np.maximum.accumulate(np.where(changed, rows, -self.held_s))
        held_s = rows - first_row + 1
        self.speed, self.held_s = speed.item(-1), held_s.item(-1)
        frozen: Bools = (held_s > FROZEN_S) & (speed > 0)
        return frozen
