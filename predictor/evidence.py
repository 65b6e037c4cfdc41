"""What the bus knows at each second about how its trip will turn out, as a row of numbers."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from predictor.arrays import Floats
from predictor.cutter import Segment
from predictor.route import AFTER_PARTIAL, SHIFT_START, STYLE, USUAL_STEPS, Route

SHIFT_STAGES = 6
_MEMORY = 0.7  # what is left of a trip's weight after the next one
_OUTLIER = 3.0  # in standard deviations; one odd trip must not decide the next
_SETTLING_M = 1000  # at this distance, the trip so far counts half


class Moments(NamedTuple):
    """Seconds of one trip."""

    distance_m: Floats
    features: Floats  # (seconds, route features) of the trip so far
    misfit: Floats  # (seconds, patterns)
    belief: Floats  # (seconds, trip classes) of the forward filter


class Outset(NamedTuple):
    """What the shift so far says about a trip; it does not change along the trip."""

    log_prior: Floats  # (patterns,)
    by_pattern: Floats  # (patterns, columns) of evidence that is weighted by each pattern's probability
    constant: Floats


@dataclass
class History:
    """How the shift's trips so far differed from the usual: traffic, passengers and the driver all persist."""

    surprise: Floats  # (patterns, position) weighted sums
    weight: Floats  # (patterns, 1)
    last_surprise: Floats
    situation: int = SHIFT_START
    first_s: int | None = None
    last_s: int | None = None

    @classmethod
    def new(cls, route: Route) -> "History":
        return cls(np.zeros_like(route.usual_final), np.zeros((len(route.patterns), 1)), np.zeros(route.class_axes))

    def add(self, route: Route, trip: Segment, misfit: Floats) -> None:
        self.first_s, self.last_s = trip.first_s if self.first_s is None else self.first_s, trip.last_s
        if trip.partial:
            self.situation = AFTER_PARTIAL
            return
        pattern = int(misfit.argmin())
        surprise = (route.position(route.measure(trip.sums)) - route.usual_final[pattern]).clip(-_OUTLIER, _OUTLIER)
        weight = min(trip.distance_m / route.usual_trip_m, 1.5)
        self.surprise *= _MEMORY
        self.weight *= _MEMORY
        self.surprise[pattern] += surprise * weight
        self.weight[pattern] += weight
        self.last_surprise = surprise[: route.class_axes] * min(weight, 1)
        self.situation = route.patterns.situation_after(pattern, trip.distance_m)

    def outset(self, route: Route, first_s: int | None) -> Outset:
        """For a trip that begins at `first_s`, or else after the usual layover."""
        layover = stage = 0.0
        if self.first_s is not None and self.last_s is not None:
            layover_s = route.usual_layover_s if first_s is None else first_s - self.last_s
            # A short layover means that the bus is late.
            layover = min(math.log(layover_s / route.usual_layover_s), 1.3)
            stage = min((self.last_s + layover_s - self.first_s) / route.usual_shift_s, 1) * (SHIFT_STAGES - 1)
        each = np.eye(len(route.patterns)) * 2
        same_pattern = self.surprise[:, : route.class_axes] / (self.weight + 0.3)
        constant = (
            self.surprise.sum(axis=0) / (self.weight.sum() + 0.5),
            self.last_surprise,
            [2 * max(0, 1 - abs(stage - knot)) for knot in range(SHIFT_STAGES)],
            [2 * layover, self.first_s is None],
        )
        return Outset(
            np.log(route.patterns.following[self.situation]),
            np.concatenate((each, each * layover, same_pattern), axis=1),
            np.concatenate(constant),
        )

    def save(self) -> list[Any]:
        return [value.tolist() if isinstance(value, np.ndarray) else value for value in vars(self).values()]

    @classmethod
    def resumed(cls, saved: list[Any]) -> "History":
        surprise, weight, last_surprise, *others = saved
        return cls(np.array(surprise), np.array(weight), np.array(last_surprise), *others)


def evidence(route: Route, outset: Outset, moments: Moments) -> Floats:
    """(width, seconds). The first rows are the lead over the usual run, then each pattern's probability."""
    pattern = softmax(outset.log_prior[:, np.newaxis] - moments.misfit.T)
    position = route.position(moments.features).T
    usual = (route.usual_so_far[:, :, route.cell(moments.distance_m)] * pattern[:, np.newaxis]).sum(axis=0)
    settled = moments.distance_m / (moments.distance_m + _SETTLING_M)
    lead = (position[: route.class_axes] - usual / USUAL_STEPS) * settled
    position[route.class_axes :] *= settled
    rows = (
        np.minimum(np.maximum(lead, -5), 5),
        outset.by_pattern.T @ pattern,
        np.minimum(np.maximum(position, -4), 4),
        np.log(np.maximum(moments.belief.T, 0.01)),
        outset.constant[:, np.newaxis].repeat(len(settled), axis=1),
    )
    return np.concatenate(rows)


def width(route: Route, trip_classes: int) -> int:
    return 5 * route.class_axes + 2 * len(route.patterns) + 2 * len(STYLE) + trip_classes + SHIFT_STAGES + 2


def softmax(scores: Floats) -> Floats:
    """Along the first axis."""
    odds: Floats = np.exp(scores - scores.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds
