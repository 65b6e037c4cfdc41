"""The fused method: the forward filter's belief and all other evidence, weighed by distance along the trip."""

from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.cutter import Segment
from predictor.fused.evidence import History, Moments, Outset, evidence, softmax
from predictor.fused.patterns import Route
from predictor.fused.steady_class import SteadyClass
from predictor.statistics import MPS_PER_STEP, NOTHING, Term

WEIGHT_STEPS = 1000  # stored integers for a weight of one


@dataclass(frozen=True, eq=False)
class Forecast:
    route: Route
    band_edges_m: Floats  # (bands - 1,)
    weights: Ints  # (bands, trip classes - 1, width) log-odds against class 1, in WEIGHT_STEPS

    def offsets(self, outset: Outset) -> Floats:
        """The log-odds (bands, trip classes - 1, 1) from the evidence that is constant along a trip."""
        return self._scaled[:, :, -len(outset.constant) :] @ outset.constant

    def probabilities(self, rows: Floats, offsets: Floats, distance_m: Floats) -> Floats:
        """(trip classes, seconds) from evidence (rows, seconds) at distances that do not decrease."""
        log_odds = np.zeros((self.weights.shape[1] + 1, len(distance_m)))
        first, last = self.band_edges_m.searchsorted((distance_m.item(0), distance_m.item(-1)), "right").tolist()
        inner = distance_m.searchsorted(self.band_edges_m[first:last]).tolist() if first < last else []
        weights = self._scaled[:, :, : len(rows)]
        for band, (start, stop) in enumerate(pairwise([0, *inner, len(distance_m)]), first):
            np.add(weights[band].dot(rows[:, start:stop]), offsets[band], out=log_odds[1:, start:stop])
        return softmax(log_odds)

    @cached_property
    def _scaled(self) -> Floats:
        return self.weights / WEIGHT_STEPS


class Forecaster:
    """Follows one vehicle's trips."""

    def __init__(self, forecast: Forecast) -> None:
        self._forecast, self._route = forecast, forecast.route
        self._history = History.new(self._route)
        self._nothing_yet = self._route.measure([NOTHING])
        self.begin(None)

    def begin(self, first_s: int | None) -> None:
        """Begins a trip, or with None a layover."""
        self._first_s, self._outset = first_s, self._history.outset(self._route, first_s)
        self._offsets = self._forecast.offsets(self._outset)
        self._misfit: Floats = np.zeros(len(self._route.patterns))
        self._steady = SteadyClass()

    def close_trip(self, trip: Segment) -> None:
        self._history.add(self._route, trip, self._misfit)

    def end_shift(self) -> None:
        self._history = History.new(self._route)

    def in_trip(self, terms: Ints, sums: Ints, features: Floats, belief: Floats) -> tuple[Floats, Ints]:
        """Probabilities (seconds, trip classes) and the steady class index, for the next seconds of the trip."""
        distance_m = sums[:, Term.SPEED] * MPS_PER_STEP
        misfit = self._route.patterns.misfit(terms[Term.SPEED], distance_m, self._misfit)
        self._misfit = misfit[:, -1].copy()
        rows = evidence(self._route, self._outset, Moments(distance_m, features, misfit, belief))
        probabilities = self._forecast.probabilities(rows, self._offsets, distance_m)
        return probabilities.T, self._steady.follow(probabilities)

    def in_layover(self, belief: Floats) -> Floats:
        """The probabilities for the next trip, as if it began now."""
        moments = Moments(np.zeros(1), self._nothing_yet, self._misfit[:, np.newaxis], belief[np.newaxis])
        rows = evidence(self._route, self._outset, moments)
        return self._forecast.probabilities(rows, self._offsets, moments.distance_m)[:, 0]

    def save(self) -> list[Any]:
        return [self._history.save(), self._first_s, self._misfit.tolist(), astuple(self._steady)]

    def resume(self, saved: list[Any]) -> None:
        history, first_s, misfit, steady = saved
        self._history = History.resumed(history)
        self.begin(first_s)
        self._misfit, self._steady = np.array(misfit), SteadyClass(*steady)
