"""One pass of the daemon's own core over a shift. Every score is taken from it."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace

import numpy as np

from offline_training.shifts import Shift, Trip, in_blocks
from predictor.arrays import Floats, Ints
from predictor.cutter import Segment
from predictor.estimator import Estimator, Method
from predictor.logbook import Driving, Logbook
from predictor.model import Model
from predictor.place.places import Places


@dataclass(frozen=True, eq=False)
class Replayed:
    """What the fused method published, with a row for each of the shift's samples."""

    shift: Shift  # with the trips that the model saw, which may be none
    trip_class: Ints
    status: Ints
    probabilities: Floats  # (classes, rows)
    places: Places | None
    driving: Driving


def replay(shift: Shift, model: Model) -> Replayed:
    estimator, logbook, driving = Estimator(model, Method.FUSED), Logbook(model), Driving.none(model)
    blocks = [estimator.feed(samples) for samples in in_blocks(shift.samples)]
    last_trips, last_snippets = estimator.finish()
    for block in blocks:
        logbook.note(block, driving)
    logbook.note_trips(last_trips, driving)
    trips = [trip for block in blocks for trip in block.trips] + last_trips
    snippets = [snippet for block in blocks for snippet in block.snippets] + last_snippets
    places = [block.places for block in blocks if block.places]
    return Replayed(
        shift=replace(shift, trips=_nested([t.segment for t in trips], [s.segment for s in snippets])),
        trip_class=np.concatenate([block.trip_class for block in blocks]),
        status=np.concatenate([block.status for block in blocks]),
        probabilities=np.concatenate([block.probabilities.T for block in blocks], axis=1),
        places=Places(*map(np.concatenate, zip(*places, strict=True))) if places else None,
        driving=driving,
    )


def _nested(trips: list[Segment], snippets: list[Segment]) -> list[Trip]:
    starts_s = [snippet.first_s for snippet in snippets]
    return [
        Trip(trip, snippets[bisect_left(starts_s, trip.first_s) : bisect_right(starts_s, trip.last_s)])
        for trip in trips
    ]
