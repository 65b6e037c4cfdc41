"""A forward filter's belief along trips that are already cut."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from offline_training.shifts import Trip
from predictor.arrays import Floats, Ints
from predictor.classes import Classes
from predictor.forward_filter import ForwardFilter
from predictor.statistics import Term
from predictor.thresholds import Thresholds


class TripBeliefs(NamedTuple):
    beliefs: Floats  # (snippets + 1, trip classes): at the start, then after each snippet
    closing_rows: Ints  # (snippets,) in seconds since the trip's first

    def heard(self, rows: Ints) -> Ints:
        """How many snippets have closed by each of these seconds."""
        return self.closing_rows.searchsorted(rows, side="right")


def beliefs_along(
    shift: Sequence[Trip], forward: ForwardFilter, trips: Classes, snippets: Classes, thresholds: Thresholds
) -> Iterator[TripBeliefs]:
    sums = np.array([snippet.sums for trip in shift for snippet in trip.snippets]).reshape(-1, len(Term))
    snippet_classes = iter(snippets.classify(snippets.measure(sums)))
    trip_classes = trips.classify(trips.measure([trip.segment.sums for trip in shift]))
    forward.close_trip(None)
    for trip, trip_class in zip(shift, trip_classes, strict=True):
        beliefs = [forward.belief]
        for _ in trip.snippets:
            forward.observe_snippet(next(snippet_classes))
            beliefs.append(forward.belief)
        last_rows = np.array([snippet.last_s - trip.segment.first_s for snippet in trip.snippets], np.int64)
        yield TripBeliefs(np.array(beliefs), last_rows + thresholds.snippet_idle_s + 1)
        forward.close_trip(None if trip.segment.partial else trip_class)
