"""The fused method: the forward filter's belief and all other evidence, weighed by distance along the trip."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.cutter import Segment
from predictor.fused.constants import WEIGHT_STEPS
from predictor.fused.evidence import TripSoFar, evidence, softmax
from predictor.fused.history import Context, History
from predictor.fused.norms import Norms
from predictor.fused.steady_class import SteadyClass
from predictor.statistics import MPS_PER_STEP, NOTHING, Term


@dataclass(frozen=True, eq=False)
class Forecast:
    norms: Norms
    band_edges_m: Floats  # (bands - 1,)
    weights: Ints  # (bands, trip classes - 1, the layout's width) log-odds against class 1, in WEIGHT_STEPS

    def offsets(self, context: Context) -> Floats:
        """The log-odds (bands, trip classes - 1, 1) from the evidence that is constant along a trip."""
        weights = self._scaled[:, :, -len(context.constant) :]
        return weights @ context.constant

    def probabilities(self, rows: Floats, offsets: Floats, distance_m: Floats) -> Floats:
        """(trip classes, seconds) from evidence (rows, seconds) at distances that do not decrease."""
        ends_m = distance_m.item(0), distance_m.item(-1)
        first_band, last_band = self.band_edges_m.searchsorted(ends_m, "right").tolist()
        crossings = []  # the seconds at which a new band begins
        if first_band < last_band:
            crossings = distance_m.searchsorted(self.band_edges_m[first_band:last_band]).tolist()
        weights = self._scaled[:, :, : len(rows)]
        log_odds = np.zeros((self.weights.shape[1] + 1, len(distance_m)))
        for band, (start, stop) in enumerate(pairwise([0, *crossings, len(distance_m)]), first_band):
            log_odds[1:, start:stop] = weights[band].dot(rows[:, start:stop]) + offsets[band]
        return softmax(log_odds)

    @cached_property
    def _scaled(self) -> Floats:
        return self.weights / WEIGHT_STEPS


@dataclass
class ForecasterState:
    history: History
    misfit: Floats  # (patterns,) of the trip so far
    first_s: int | None = None  # of the trip under way
    steady: SteadyClass = field(default_factory=SteadyClass)

    @classmethod
    def new(cls, norms: Norms) -> "ForecasterState":
        return cls(History.new(norms), np.zeros(len(norms.patterns)))


class Forecaster:
    """Follows one vehicle's trips."""

    def __init__(self, forecast: Forecast, state: ForecasterState) -> None:
        self._forecast, self._norms, self._state = forecast, forecast.norms, state
        self._nothing_yet = self._norms.measure([NOTHING])
        self._weigh_context()

    def begin(self, first_s: int | None) -> None:
        """Begins a trip, or with None a layover."""
        self._state.first_s = first_s
        self._state.misfit = np.zeros(len(self._norms.patterns))
        self._state.steady = SteadyClass()
        self._weigh_context()

    def close_trip(self, trip: Segment) -> None:
        self._state.history.add(self._norms, trip, self._state.misfit)

    def end_shift(self) -> None:
        self._state.history = History.new(self._norms)

    def in_trip(self, terms: Ints, sums: Ints, features: Floats, belief: Floats) -> tuple[Floats, Ints]:
        """Probabilities (seconds, trip classes) and the steady class index, for the next seconds of the trip."""
        distance_m = sums[:, Term.SPEED] * MPS_PER_STEP
        misfit = self._norms.patterns.misfit(terms[Term.SPEED], distance_m, self._state.misfit)
        self._state.misfit = misfit[:, -1].copy()
        probabilities = self._probabilities(TripSoFar(distance_m, features, misfit, belief))
        return probabilities.T, self._state.steady.follow(probabilities)

    def in_layover(self, belief: Floats) -> Floats:
        """The probabilities for the next trip, as if it began now."""
        so_far = TripSoFar(np.zeros(1), self._nothing_yet, self._state.misfit[:, np.newaxis], belief[np.newaxis])
        return self._probabilities(so_far)[:, 0]

    def _weigh_context(self) -> None:
        self._context = self._state.history.context(self._norms, self._state.first_s)
        self._offsets = self._forecast.offsets(self._context)

    def _probabilities(self, so_far: TripSoFar) -> Floats:
        rows = evidence(self._norms, self._context, so_far)
        return self._forecast.probabilities(rows, self._offsets, so_far.distance_m)
