"""Two models, checked on the same logs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from offline_training.evaluate.checking import Check
from offline_training.evaluate.figures import interval_figures
from offline_training.evaluate.scores import MIN_SHIFTS_FOR_INTERVAL, Interval, resampled_shares
from predictor.calibration_id import id_of_classes


@dataclass(frozen=True, eq=False)
class Comparison:
    first: Check
    second: Check

    @property
    def same_classes(self) -> bool:
        """If not, each model's accuracy answers a question of its own."""
        return id_of_classes(self.first.model) == id_of_classes(self.second.model)

    @property
    def lead(self) -> float | None:
        """Of the second model's accuracy over the first's."""
        first, second = self.first.overall.accuracy, self.second.overall.accuracy
        return None if first is None or second is None else second - first

    def lead_interval(self) -> Interval | None:
        """From the shifts in which both have a whole trip. Other thresholds may cut the logs into other shifts."""
        if self.first.model.thresholds != self.second.model.thresholds:
            return None
        pairs = zip(self.first.shifts, self.second.shifts, strict=True)
        tallies = [(one.tally, other.tally) for one, other in pairs if one.tally and other.tally]
        if len(tallies) < MIN_SHIFTS_FOR_INTERVAL:
            return None
        first, second = (
            resampled_shares(np.array([t.right_s.sum() for t in side]), np.array([t.seconds[0].sum() for t in side]))
            for side in zip(*tallies, strict=True)
        )
        return Interval.of(second - first)

    def figures(self) -> dict[str, Any]:
        return {
            "models": [self.first.figures(), self.second.figures()],
            "same_classes": self.same_classes,
            "second_lead": self.lead,
            "second_lead_interval": interval_figures(self.lead_interval()),
        }
