"""Finds segments whose features no bus could produce, which is what GPS spikes make."""

from collections.abc import Sequence

import numpy as np

from predictor.arrays import Bools, Floats
from predictor.statistics import STATISTICS

# An emergency stop on dry asphalt stays under 8 m/s², and no bus pulls away at half of that.
_PEAKS = {"max_acceleration": 5.0, "max_deceleration": 8.0}
# Averages as high as these mean that the segment is little else than a spike.
_AVERAGES = {"mean_acceleration": 4.0, "mean_deceleration": 6.0, "mean_running_speed": 120.0}
# One bad second among hundreds hardly moves these.
_ROBUST = {
    "mean_speed",
    "mean_running_speed",
    "stops_per_km",
    *(s for s in STATISTICS if s.endswith("_share")),
}


def plausible(statistics: Floats, features: Sequence[str]) -> Bools:
    """For statistics (segments, 14): which segments give these features truly."""
    limits = _AVERAGES if set(features) <= _ROBUST else _AVERAGES | _PEAKS
    values = statistics[:, [STATISTICS.index(name) for name in limits]]
    return np.asarray((values <= list(limits.values())).all(axis=1))
