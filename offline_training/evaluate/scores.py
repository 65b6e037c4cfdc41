"""How well one predictor did, from counts of seconds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints

STAGES = 20  # equal parts of a trip's duration
EARLY_S = 300
CALIBRATION_BINS = 10
MIN_SHIFTS_FOR_INTERVAL = 3
_RESAMPLES = 2000


class Interval(NamedTuple):
    """95 % confidence."""

    low: float
    high: float

    @classmethod
    def of(cls, resampled: Floats) -> "Interval":
        return cls(*np.quantile(resampled, [0.025, 0.975]).tolist())


@dataclass(frozen=True, eq=False)
class Score:
    # Seconds by (shift, stage, early or not, true class index, published class); published 0 is "not available".
    seconds: Ints
    changes_per_trip: float

    @property
    def right(self) -> Ints:
        """(shift, stage, early or not, true class index)"""
        return self.seconds.diagonal(1, axis1=3, axis2=4)

    @property
    def confusion(self) -> Ints:
        """Seconds by (true class index, published class)."""
        confusion: Ints = self.seconds.sum(axis=(0, 1, 2))
        return confusion

    @property
    def accuracy(self) -> float:
        return float(self.right.sum() / self.seconds.sum())

    @property
    def balanced_accuracy(self) -> float:
        totals = self.confusion.sum(axis=1)
        right, occurs = self.confusion.diagonal(1), totals > 0
        return float(np.mean(right[occurs] / totals[occurs]))

    @property
    def early_accuracy(self) -> float:
        return float(self.right[:, :, 1].sum() / self.seconds[:, :, 1].sum())

    def along(self, parts: int) -> Floats:
        """Accuracy in equal parts of the trip; their number divides STAGES."""
        right, total = _by_part(self.right, parts), _by_part(self.seconds, parts)
        accuracy: Floats = right / np.maximum(total, 1)
        return accuracy

    def interval(self, minus: "Score | None" = None) -> Interval | None:
        """Of the accuracy, or its lead over another's in the same seconds."""
        right, total = _by_shift(self.right), _by_shift(self.seconds)
        if minus:
            right -= _by_shift(minus.right)
        if len(total) < MIN_SHIFTS_FOR_INTERVAL:
            return None
        return Interval.of(resampled_shares(right, total))


def resampled_shares(right_s: Ints, total_s: Ints) -> Floats:
    """From the seconds of each shift. Shifts are drawn, as their seconds are not independent, and always alike."""
    shifts = len(total_s)
    drawn = np.random.default_rng(0).integers(shifts, size=(_RESAMPLES, shifts))
    shares: Floats = right_s[drawn].sum(axis=1) / total_s[drawn].sum(axis=1)
    return shares


def _by_shift(seconds: Ints) -> Ints:
    totals: Ints = seconds.reshape(len(seconds), -1).sum(axis=1)
    return totals


def _by_part(seconds: Ints, parts: int) -> Ints:
    by_stage = seconds.swapaxes(0, 1)
    totals: Ints = by_stage.reshape(parts, -1).sum(axis=1)
    return totals


@dataclass(frozen=True, eq=False)
class Calibration:
    """Seconds in equal bins of their largest probability."""

    totals: Floats  # (3, CALIBRATION_BINS): seconds, the sum of that probability, seconds in which its class was right

    @staticmethod
    def count(probabilities: Floats, true_index: Ints) -> Floats:
        """The totals of probabilities (classes, seconds); seconds without any are left out."""
        largest = probabilities.max(axis=0)
        of_true_class = probabilities[true_index, np.arange(len(largest))]
        known = ~np.isnan(largest)
        stated, right = largest[known], (of_true_class == largest)[known]
        bins = np.minimum(stated * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
        return np.array([np.bincount(bins, weights, CALIBRATION_BINS) for weights in (None, stated, right)])

    @property
    def error(self) -> float:
        """Expected calibration error."""
        seconds, stated, right = self.totals
        return float(np.abs(stated - right).sum() / seconds.sum())

    @property
    def bins(self) -> list[tuple[int, float, float]]:
        """(seconds, mean stated probability, share right) of each bin in use."""
        return [(int(n), stated / n, right / n) for n, stated, right in self.totals.T.tolist() if n]
