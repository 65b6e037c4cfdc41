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
        fast = speed > familiar.top_speed_kmh * STEPS_PER_KMH
        level = strangeness(scaled_features)
        if sums.item(0, Term.KNOWN) < SETTLED_S:
            level[sums[:, Term.KNOWN] < SETTLED_S] = 0
        strange: Bools = level > familiar.top_strangeness
        if self.strange or np.count_nonzero(strange):
            decided = strange | (level < familiar.top_strangeness - _RETURN_MARGIN)
            last_decided = np.maximum.accumulate(np.where(decided, np.arange(len(level)), -1))
            strange = np.where(last_decided < 0, self.strange, strange[last_decided])
            self.strange = bool(strange[-1])
        before_s, self.fast_s = self.fast_s, self.fast_s + int(np.count_nonzero(fast))
        if self.fast_s >= FAST_S:
            strange |= fast.cumsum() + before_s >= FAST_S
        return strange
