"""What the shift's earlier trips say about the next one: traffic, passengers and the driver all persist."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats
from predictor.cutter import Segment
from predictor.fused import constants
from predictor.fused.blocks import CONSTANT, Block
from predictor.fused.norms import Norms
from predictor.fused.patterns import AFTER_PARTIAL, SHIFT_START


class Context(NamedTuple):
    """What is known of a trip when it begins. The last axis is 1, or one for each of the seconds that it goes with."""

    log_prior: Floats  # (patterns, 1)
    layover: Floats  # (1,) the logarithm of its length in usual layovers
    same_pattern: Floats  # (patterns, class axes, 1) the mean deviation of earlier trips of each pattern
    constant: Floats  # (rows, 1) the evidence that does not change along the trip


@dataclass
class History:
    """A trip's deviation is its final position less the usual one of its pattern."""

    deviation: Floats  # (patterns, position) weighted sums
    weight: Floats  # (patterns, 1)
    last_deviation: Floats  # (class axes,)
    predecessor: int = SHIFT_START
    first_s: int | None = None  # of the shift's first trip
    last_s: int | None = None  # of its latest

    @classmethod
    def new(cls, norms: Norms) -> "History":
        return cls(np.zeros_like(norms.usual_final), np.zeros((len(norms.patterns), 1)), np.zeros(norms.class_axes))

    def add(self, norms: Norms, trip: Segment, misfit: Floats) -> None:
        if self.first_s is None:
            self.first_s = trip.first_s
        self.last_s = trip.last_s
        if trip.partial:
            self.predecessor = AFTER_PARTIAL
            return
        pattern = int(misfit.argmin())
        final = norms.position(norms.measure(trip.sums))
        deviation = limited(final - norms.usual_final[pattern], constants.MAX_TRIP_DEVIATION)
        weight = min(trip.distance_m / norms.usual_trip_m, constants.MAX_TRIP_WEIGHT)
        self.deviation *= constants.MEMORY
        self.weight *= constants.MEMORY
        self.deviation[pattern] += deviation * weight
        self.weight[pattern] += weight
        self.last_deviation = deviation[: norms.class_axes] * min(weight, constants.MAX_LAST_TRIP_WEIGHT)
        self.predecessor = norms.patterns.predecessor(pattern, trip.distance_m)

    def context(self, norms: Norms, first_s: int | None) -> Context:
        """For a trip that begins at `first_s`, or else after the usual layover."""
        layover = shift_share = 0.0
        if self.first_s is not None and self.last_s is not None:
            layover_s = norms.usual_layover_s if first_s is None else first_s - self.last_s
            # A short layover means that the bus is late.
            layover = min(math.log(layover_s / norms.usual_layover_s), constants.MAX_LOG_LAYOVER)
            shift_share = min((self.last_s + layover_s - self.first_s) / norms.usual_shift_s, 1)
        shift_deviation = np.add.reduce(self.deviation) / (sum(self.weight.flat) + constants.SHIFT_PRIOR_TRIPS)
        same_pattern = self.deviation[:, : norms.class_axes] / (self.weight + constants.PATTERN_PRIOR_TRIPS)
        blocks = {
            Block.SHIFT_DEVIATION: shift_deviation.tolist(),
            Block.LAST_DEVIATION: self.last_deviation.tolist(),
            Block.SHIFT_STAGE: _stages(shift_share),
            Block.LAYOVER: [constants.LAYOVER_SCALE * layover],
            Block.FIRST_TRIP: [float(self.first_s is None)],
        }
        constant = [value for block in CONSTANT for value in blocks[block]]
        return Context(
            log_prior=np.log(norms.patterns.following[self.predecessor, :, np.newaxis]),
            layover=np.array([layover]),
            same_pattern=same_pattern[:, :, np.newaxis],
            constant=np.array(constant)[:, np.newaxis],
        )


def _stages(shift_share: float) -> list[float]:
    """The point in the shift, shared between the two stages next to it."""
    point = shift_share * (constants.SHIFT_STAGES - 1)
    return [constants.STAGE_SCALE * max(0, 1 - abs(point - stage)) for stage in range(constants.SHIFT_STAGES)]


def limited(values: Floats, limit: float) -> Floats:
    """Clips in place. On the few values of one second, `np.clip` takes several times as long."""
    np.maximum(values, -limit, out=values)
    return np.minimum(values, limit, out=values)
