"""The predictors that a model is scored beside. Each uses only the past."""

from collections.abc import Iterator

import numpy as np

from offline_training.beliefs import beliefs_along
from offline_training.shifts import Shift
from offline_training.traces import trip_terms
from predictor.arrays import Ints
from predictor.forward_filter import ForwardFilter
from predictor.model import Model
from predictor.statistics import RATIOS, SUMMED, running_sums

WINDOW_S = 300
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
        self.belief = self.belief @ self._transition
        super().observe_snippet(snippet_class)

    def close_trip(self, trip_class: int | None) -> None:
        pass


def baseline_classes(shift: Shift, model: Model) -> Iterator[dict[str, Ints]]:
    """For each whole trip, each baseline's class index at every second."""
    previous = commonest = int(np.argmax(model.trained_on.class_shares))
    paper, textbook = (
        beliefs_along(
            shift.trips,
            kind(model.initial, model.transition, model.emission),
            model.trips,
            model.snippets,
            model.thresholds,
        )
        for kind in (ForwardFilter, _TextbookFilter)
    )
    trips = model.trips
    for trip, by_paper, by_textbook in zip(shift.trips, paper, textbook, strict=True):
        if trip.segment.partial:
            previous = commonest
            continue
        terms = trip_terms(shift, trip, model.thresholds)
        sums, seconds = running_sums(terms), np.arange(trip.segment.duration_s)
        yield {
            "commonest": np.full(len(seconds), commonest),
            "previous": np.full(len(seconds), previous),
            "textbook": by_textbook.beliefs.argmax(axis=1)[by_textbook.heard(seconds)],
            "paper": by_paper.beliefs.argmax(axis=1)[by_paper.heard(seconds)],
            "window": trips.classify(trips.measure(_window_sums(terms, sums, trips.features))),
            "so_far": (so_far := trips.classify(trips.measure(sums))),
        }
        previous = int(so_far[-1])


def _window_sums(terms: Ints, sums: Ints, features: tuple[str, ...]) -> Ints:
    window = sums.copy(order="K")
    window[WINDOW_S:, :SUMMED] -= sums[:-WINDOW_S, :SUMMED]
    for term in (RATIOS[name].numerator for name in features):
        if term >= SUMMED and len(sums) >= WINDOW_S:
            window[WINDOW_S - 1 :, term] = np.lib.stride_tricks.sliding_window_view(terms[term], WINDOW_S).max(axis=1)
    return window
