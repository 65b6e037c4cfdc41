"""What describes a stretch of driving as a whole: its statistics and its speed-acceleration distribution."""

from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.sampler import NO_SENDER, NO_SPEED, Samples
from predictor.statistics import KMH_PER_STEP, MPS_PER_STEP, Previous, Term, piece_sums, second_terms, statistics
from predictor.thresholds import Thresholds

SPEED_EDGES_KMH = np.arange(0, 131, 5.0)
ACCELERATION_EDGES_MPS2 = np.arange(-2.125, 2.2, 0.25)
_SHAPE = (len(ACCELERATION_EDGES_MPS2) - 1, len(SPEED_EDGES_KMH) - 1)


class Profile(NamedTuple):
    statistics: Floats  # (14,)
    seconds: Ints  # (acceleration bins, speed bins); the outer bins take all beyond them

    @property
    def shares(self) -> Floats:
        shares: Floats = self.seconds / max(1, self.seconds.sum())
        return shares

    def distance(self, other: "Profile") -> float:
        """The share of time that would have to move to another bin to make the distributions equal."""
        return float(np.abs(self.shares - other.shares).sum() / 2)


def terms_of(speed: Ints, thresholds: Thresholds, from_rest: bool = False) -> Ints:
    """The terms of speeds that come from one source, as those in a cycle file do."""
    samples = Samples(speed, speed, np.where(speed == NO_SPEED, NO_SENDER, 0))
    return second_terms(samples, thresholds, Previous(0, 0, True) if from_rest else Previous())[0]


def whole_statistics(sums: Ints) -> Floats:
    """Of driving that ends at rest, so that its sums hold the closing stop already."""
    return statistics(sums - (np.arange(len(Term)) == Term.STOP))


def distribution(terms: Ints) -> Ints:
    stepped = terms[Term.STEPPED] > 0
    acceleration = (terms[Term.MAX_GAIN] - terms[Term.MAX_LOSS])[stepped] * MPS_PER_STEP
    rows = ACCELERATION_EDGES_MPS2[1:-1].searchsorted(acceleration, "right")
    columns = SPEED_EDGES_KMH[1:-1].searchsorted(terms[Term.SPEED][stepped] * KMH_PER_STEP, "right")
    return np.bincount(rows * _SHAPE[1] + columns, minlength=_SHAPE[0] * _SHAPE[1]).reshape(_SHAPE)


def profile_of(speed: Ints, thresholds: Thresholds) -> Profile:
    """Over every second of a cycle file. A stop is a return to rest, so the opening idle is none."""
    terms = terms_of(speed, thresholds)
    terms[Term.STOP, : terms[Term.MOVING].argmax()] = 0
    sums = piece_sums(terms, [0])[0]
    return Profile(statistics(sums) if terms[Term.MOVING, -1] else whole_statistics(sums), distribution(terms))
