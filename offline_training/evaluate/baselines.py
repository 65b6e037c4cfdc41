"""The predictors that a model is scored beside. Each uses only the past."""

from collections.abc import Iterator

import numpy as np

from offline_training.fit.beliefs import TripBeliefs, beliefs_along
from offline_training.fit.traces import trip_terms
from offline_training.shifts import Shift
from predictor.arrays import Floats, Ints
from predictor.forward_filter import ForwardFilter
from predictor.fused.blocks import Block, Layout
from predictor.fused.constants import WEIGHT_STEPS
from predictor.fused.evidence import belief_evidence
from predictor.fused.forecast import Forecast
from predictor.fused.steady_class import SteadyClass
from predictor.model import Model
from predictor.statistics import MPS_PER_STEP, RATIOS, SUMMED, Term, running_sums

WINDOW_S = 300
DEAF = "fused_without_snippets"
BASELINES = {
    "commonest": "commonest class",
    "previous": "previous trip's class",
    "textbook": "textbook per-snippet filter",
    "paper": "the paper's filter",
    "window": "5-minute sliding window",
    "so_far": "trip so far",
}


class _TextbookFilter(ForwardFilter):
    """Applies the transition matrix at every snippet, and knows nothing of trips."""

    def observe_snippet(self, snippet_class: int) -> None:
        self._state.belief = self.belief @ self._transition
        super().observe_snippet(snippet_class)

    def close_trip(self, trip_class: int | None) -> None:
        pass


def baseline_classes(shift: Shift, model: Model, probabilities: Floats) -> Iterator[dict[str, Ints]]:
    """For each whole trip, the class index at every second by each baseline, and by fused without snippets.

    `probabilities` (classes, rows of the shift) are the fused method's.
    """
    previous = commonest = int(np.argmax(model.trained_on.class_shares))
    paper, textbook = _beliefs(ForwardFilter, shift, model), _beliefs(_TextbookFilter, shift, model)
    trips = model.trips
    for trip, by_paper, by_textbook in zip(shift.trips, paper, textbook, strict=True):
        if trip.segment.partial:
            previous = commonest
            continue
        terms = trip_terms(shift, trip, model.thresholds)
        sums, heard = running_sums(terms), by_paper.heard(np.arange(trip.segment.duration_s))
        fused = probabilities[:, shift.rows(trip.segment)]
        distance_m = sums[:, Term.SPEED] * MPS_PER_STEP
        so_far = trips.classify(trips.measure(sums))
        yield {
            DEAF: _without_snippets(model.forecast, fused, by_paper.beliefs, heard, distance_m),
            "commonest": np.full(len(heard), commonest),
            "previous": np.full(len(heard), previous),
            "textbook": by_textbook.beliefs.argmax(axis=1)[heard],
            "paper": by_paper.beliefs.argmax(axis=1)[heard],
            "window": trips.classify(trips.measure(_window_sums(terms, sums, trips.features))),
            "so_far": so_far,
        }
        previous = int(so_far[-1])


def _beliefs(kind: type[ForwardFilter], shift: Shift, model: Model) -> Iterator[TripBeliefs]:
    forward = kind(model.initial, model.transition, model.emission)
    return beliefs_along(shift.trips, forward, model.trips, model.snippets, model.thresholds)


def _without_snippets(forecast: Forecast, fused: Floats, beliefs: Floats, heard: Ints, distance_m: Floats) -> Ints:
    """What fused would publish if the filter's belief stayed at its prior. The log-odds are linear in its evidence."""
    belief_rows = Layout(forecast.norms, len(fused)).rows[Block.BELIEF]
    evidence = belief_evidence(beliefs)
    back_to_prior = evidence[:, :1] - evidence  # (classes, snippets heard)
    log_factors = forecast.weights[:, :, belief_rows] @ back_to_prior / WEIGHT_STEPS
    factors = np.exp(log_factors).transpose(1, 0, 2)  # (classes - 1, bands, snippets heard)
    band = forecast.band_edges_m.searchsorted(distance_m, "right")
    odds = np.nan_to_num(fused, nan=1.0)  # a second without speed favours no class
    odds[1:] *= factors[:, band, heard]
    return SteadyClass().follow(odds / np.add.reduce(odds))


def _window_sums(terms: Ints, sums: Ints, features: tuple[str, ...]) -> Ints:
    window = sums.copy(order="K")
    window[WINDOW_S:, :SUMMED] -= sums[:-WINDOW_S, :SUMMED]
    for term in (RATIOS[name].numerator for name in features):
        if term >= SUMMED and len(sums) >= WINDOW_S:
            views = np.lib.stride_tricks.sliding_window_view(terms[term], WINDOW_S)
            window[WINDOW_S - 1 :, term] = views.max(axis=1)
    return window
