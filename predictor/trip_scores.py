"""Notes for each trip how much of the time its class was the published one."""

from dataclasses import dataclass, field

import numpy as np

from predictor.arrays import Ints
from predictor.cutter import Segment
from predictor.estimator import NO_CLASS, Closed, Estimates, Status
from predictor.spans import spans


@dataclass(frozen=True)
class TripResult:
    segment: Segment
    true_class: int
    snippets: list[Closed]
    share_right: float  # of its seconds
    class_changes: int


@dataclass
class ScorerState:
    runs: list[tuple[int, int]] = field(default_factory=list)  # (first second, published class)


class TripScorer:
    """Remembers only when the published class changed, until the trip's own class is known."""

    def __init__(self, state: ScorerState | None = None) -> None:
        self.state = state or ScorerState()
        self._snippets: list[Closed] = []

    def feed(self, estimates: Estimates) -> list[TripResult]:
        published = estimates.trip_class
        starts = [rows.start for rows in spans(published)] if len(published) else []
        for row in starts:
            if not self.state.runs or self.state.runs[-1][1] != published.item(row):
                self.state.runs.append((int(estimates.samples.second[row]), int(published[row])))
        results = self.close(estimates.trips, estimates.snippets)
        if len(published) and estimates.status.item(-1) == Status.PRIOR:
            self.state.runs, self._snippets = self.state.runs[-1:], []
        return results

    def close(self, trips: list[Closed], snippets: list[Closed]) -> list[TripResult]:
        self._snippets += snippets
        return [self._score(*trip) for trip in trips]

    def _score(self, trip: Segment, true_class: int) -> TripResult:
        starts_s, classes = np.array(self.state.runs).T
        end_s = trip.last_s + 1
        seconds = np.diff(starts_s.clip(trip.first_s, end_s), append=end_s)  # of each run, within the trip
        snippets = [snippet for snippet in self._snippets if trip.first_s <= snippet.segment.first_s <= trip.last_s]
        last_run = starts_s.searchsorted(trip.last_s, "right") - 1
        self.state.runs = self.state.runs[last_run:]
        self._snippets = [snippet for snippet in self._snippets if snippet.segment.first_s > trip.last_s]
        share_right = float(seconds[classes == true_class].sum() / trip.duration_s)
        return TripResult(trip, true_class, snippets, share_right, class_changes(classes[seconds > 0]))


def class_changes(published: Ints) -> int:
    named = published[published != NO_CLASS]
    return int(np.count_nonzero(named[1:] != named[:-1]))
