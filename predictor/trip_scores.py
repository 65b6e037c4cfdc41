"""Notes for each trip how much of the time its class was the published one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from predictor.arrays import Ints
from predictor.cutter import Segment
from predictor.estimator import NO_CLASS, Closed, Estimates, Status


@dataclass(frozen=True)
class TripResult:
    segment: Segment
    true_class: int
    snippets: list[Closed]
    share_right: float  # of its seconds
    class_changes: int


class TripScorer:
    """Remembers only when the published class changed, until the trip's own class is known."""

    def __init__(self) -> None:
        self._runs: list[tuple[int, int]] = []  # (first second, class)
        self._snippets: list[Closed] = []

    def feed(self, estimates: Estimates) -> list[TripResult]:
        published = estimates.trip_class
        for row in [0, *((published[1:] != published[:-1]).nonzero()[0] + 1).tolist()][: len(published)]:
            if not self._runs or self._runs[-1][1] != published.item(row):
                self._runs.append((int(estimates.samples.second[row]), int(published[row])))
        results = self.close(estimates.trips, estimates.snippets)
        if len(published) and estimates.status.item(-1) == Status.PRIOR:
            self._runs, self._snippets = self._runs[-1:], []
        return results

    def save(self) -> list[Any]:
        return [self._runs]

    def resume(self, saved: list[Any]) -> None:
        (self._runs,) = saved

    def close(self, trips: list[Closed], snippets: list[Closed]) -> list[TripResult]:
        self._snippets += snippets
        return [self._score(*trip) for trip in trips]

    def _score(self, trip: Segment, true_class: int) -> TripResult:
        starts_s, classes = np.array(self._runs).T
        seconds = np.diff(starts_s.clip(trip.first_s, trip.last_s + 1), append=trip.last_s + 1)
        snippets = [snippet for snippet in self._snippets if trip.first_s <= snippet.segment.first_s <= trip.last_s]
        self._runs = self._runs[starts_s.searchsorted(trip.last_s, "right") - 1 :]
        self._snippets = [snippet for snippet in self._snippets if snippet.segment.first_s > trip.last_s]
        share_right = float(seconds[classes == true_class].sum() / trip.duration_s)
        return TripResult(trip, true_class, snippets, share_right, class_changes(classes[seconds > 0]))


def class_changes(published: Ints) -> int:
    named = published[published != NO_CLASS]
    return int(np.count_nonzero(named[1:] != named[:-1]))
