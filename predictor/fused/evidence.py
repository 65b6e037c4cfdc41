"""What the bus knows at each second about how its trip will turn out, as a row of numbers."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from predictor.arrays import Floats
from predictor.cutter import Segment
from predictor.fused.patterns import AFTER_PARTIAL, SHIFT_START, STYLE, Route

SHIFT_STAGES = 6
_MEMORY = 0.7  # what is left of a trip's weight after the next one
_OUTLIER = 3.0  # in standard deviations; one odd trip must not decide the next
_SETTLING_M = 1000  # at this distance, the trip so far counts half


class Moments(NamedTuple):
    """Seconds of trips."""

    distance_m: Floats
    features: Floats  # (seconds, route features) of the trip so far
    misfit: Floats  # (patterns, seconds)
    belief: Floats  # (seconds, trip classes) of the forward filter


class Outset(NamedTuple):
    """What the shift so far says about a trip. The last axis is 1, or one for each of the moments that it goes with."""

    log_prior: Floats  # (patterns, 1)
    layover: Floats  # (1,)
    same_pattern: Floats  # (patterns, class axes, 1) the surprise of earlier trips of each pattern
    constant: Floats  # (rows, 1) evidence that does not change along the trip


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
        surprise = _within(route.position(route.measure(trip.sums)) - route.usual_final[pattern], _OUTLIER)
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
        stages = [2 * max(0, 1 - abs(stage - knot)) for knot in range(SHIFT_STAGES)]
        overall = np.add.reduce(self.surprise) / (sum(self.weight.flat) + 0.5)
        constant = [*overall.tolist(), *self.last_surprise.tolist(), *stages, 2 * layover, self.first_s is None]
        return Outset(
            np.log(route.patterns.following[self.situation, :, np.newaxis]),
            np.array([layover]),
            (self.surprise[:, : route.class_axes] / (self.weight + 0.3))[:, :, np.newaxis],
            np.array(constant)[:, np.newaxis],
        )

    def save(self) -> list[Any]:
        return [value.tolist() if isinstance(value, np.ndarray) else value for value in vars(self).values()]

    @classmethod
    def resumed(cls, saved: list[Any]) -> "History":
        surprise, weight, last_surprise, *others = saved
        return cls(np.array(surprise), np.array(weight), np.array(last_surprise), *others)


def evidence(route: Route, outset: Outset, moments: Moments) -> Floats:
    """What changes along a trip, as (rows, seconds); `outset.constant` is the rest.

    The first rows are the lead over the usual run, then each pattern's probability.
    """
    pattern = softmax(outset.log_prior - moments.misfit)
    position = route.position(moments.features).T
    settled = moments.distance_m / (moments.distance_m + _SETTLING_M)
    lead = (position[: route.class_axes] - route.usual_at(moments.distance_m, pattern)) * settled
    position[route.class_axes :] *= settled
    rows = (
        _within(lead, 5),
        2 * pattern,
        2 * outset.layover * pattern,
        np.einsum("pas,ps->as", outset.same_pattern, pattern),
        _within(position, 4),
        belief_evidence(moments.belief),
    )
    return np.concatenate(rows)


def belief_evidence(belief: Floats) -> Floats:
    """The last rows of `evidence`, from the forward filter's belief (seconds, trip classes)."""
    return np.log(np.maximum(belief.T, 0.01))


def _within(values: Floats, limit: float) -> Floats:
    return np.minimum(np.maximum(values, -limit, out=values), limit, out=values)


def width(route: Route, trip_classes: int) -> int:
    return varying_width(route, trip_classes) + 2 * route.class_axes + len(STYLE) + SHIFT_STAGES + 2


def varying_width(route: Route, trip_classes: int) -> int:
    return 3 * route.class_axes + 2 * len(route.patterns) + len(STYLE) + trip_classes


def softmax(scores: Floats) -> Floats:
    """Along the first axis."""
    odds: Floats = np.exp(scores - np.maximum.reduce(scores))
    odds /= np.add.reduce(odds)
    return odds
