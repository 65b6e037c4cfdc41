"""Notices when the trip under way is far from all training data."""

from dataclasses import dataclass

import numpy as np

from predictor.arrays import Bools, Floats, Ints
from predictor.sampler import STEPS_PER_KMH
from predictor.statistics import Term

FAST_S = 10  # more than a glitch
SETTLED_S = 300  # a younger trip's statistics swing too widely to judge
_RETURN_MARGIN = 0.15  # so that the status does not flicker


@dataclass(frozen=True)
class Familiar:
    top_speed_kmh: float
    top_strangeness: float


def strangeness(scaled_features: Floats) -> Floats:
    """For features (seconds, features): the farthest that one lies from the middle of its range. The edge is 0.5."""
    farthest: Floats = np.maximum.reduce(np.abs(scaled_features.T - 0.5))
    return farthest


@dataclass
class Watch:
    """Follows one trip."""

    fast_s: int = 0
    strange: bool = False

    def unfamiliar(self, familiar: Familiar, speed: Ints, sums: Ints, scaled_features: Floats) -> Bools:
        """Too fast holds for the rest of the trip; strange statistics hold until they come back."""
        strange = self._strange(familiar, sums, scaled_features)
        fast = speed > familiar.top_speed_kmh * STEPS_PER_KMH
        before_s = self.fast_s
        self.fast_s += int(np.count_nonzero(fast))
        if self.fast_s >= FAST_S:
            strange |= before_s + fast.cumsum() >= FAST_S
        return strange

    def _strange(self, familiar: Familiar, sums: Ints, scaled_features: Floats) -> Bools:
        level = strangeness(scaled_features)
        if sums.item(0, Term.KNOWN) < SETTLED_S:
            level[sums[:, Term.KNOWN] < SETTLED_S] = 0
        above: Bools = level > familiar.top_strangeness
        if not self.strange and not np.count_nonzero(above):
            return above
        # Between the two limits, a second is as strange as the last one that was outside them.
        below = level < familiar.top_strangeness - _RETURN_MARGIN
        deciding_rows = np.where(above | below, np.arange(len(level)), -1)
        last_deciding = np.maximum.accumulate(deciding_rows)
        strange = np.where(last_deciding < 0, self.strange, above[last_deciding])
        self.strange = bool(strange[-1])
        return strange
