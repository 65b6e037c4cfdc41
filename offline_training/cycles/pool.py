"""The real pieces that a cycle is built from, and the target that it should match."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from offline_training.cycles.profile import Profile, distribution, terms_of, whole_statistics
from offline_training.fit.spikes import plausible
from offline_training.shifts import Shift, Trip, statistics_of, whole_trips
from predictor.arrays import Floats, Ints
from predictor.errors import InputError
from predictor.model import Model
from predictor.statistics import RATIOS, STATISTICS, SUMMED, Term, piece_sums

MAXIMA = [index for index, ratio in enumerate(RATIOS.values()) if ratio.numerator >= SUMMED]
# A cycle opens with one second at rest, which is no stop.
_OPENING = np.isin(np.arange(len(Term)), [Term.IDLE, Term.KNOWN, Term.IN_SHARES]).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Pool:
    """A piece is a snippet with the idle that followed it. After a trip's last, that is one second."""

    target: Profile
    target_sums: Ints
    trips: int
    speeds: list[Ints]
    sums: Ints  # (pieces, len(Term))
    trip_class: Ints  # (pieces,) indices
    snippet_class: Ints
    snippets_per_trip: list[list[int]]  # for each trip class

    @property
    def duration_s(self) -> Ints:
        return self.sums[:, Term.KNOWN]

    def total(self, pieces: Sequence[int]) -> Ints:
        """The sums of the cycle that these pieces make."""
        sums = np.vstack((_OPENING, self.sums[list(pieces)]))
        return np.concatenate((sums[:, :SUMMED].sum(axis=0), sums[:, SUMMED:].max(axis=0)))

    def errors(self, pieces: Sequence[int]) -> Floats:
        return relative_errors(whole_statistics(self.total(pieces)), self.target.statistics)


def relative_errors(achieved: Floats, target: Floats) -> Floats:
    errors: Floats = np.abs(achieved - target) / np.where(target, target, 1)
    return errors


def make_pool(shifts: Sequence[Shift], model: Model, class_index: int | None) -> Pool:
    """The target is over all trips joined, with one zero second after each; a maximum is the mean of the trips' own."""
    speeds, sums, trip_classes, snippet_sums, trip_sums, seconds = [], [], [], [], [], []
    snippets_per_trip: list[list[int]] = [[] for _ in range(len(model.trips))]
    for shift, trip, trip_class in _trips(shifts, model, class_index):
        terms = terms_of(
            np.pad(shift.samples.speed[shift.rows(trip.segment)], (0, 1)), model.thresholds, from_rest=True
        )
        starts = [snippet.first_s - trip.segment.first_s for snippet in trip.snippets]
        speeds += np.split(terms[Term.SPEED].astype(np.int32), starts)[1:]
        sums.append(piece_sums(terms, starts))
        trip_classes += [trip_class] * len(starts)
        snippet_sums += [snippet.sums for snippet in trip.snippets]
        snippets_per_trip[trip_class].append(len(starts))
        trip_sums.append([*terms[:SUMMED].sum(axis=1), *trip.segment.sums[SUMMED:]])
        seconds.append(distribution(terms))
    if not trip_sums:
        which = "" if class_index is None else f" of class {class_index + 1}"
        if model.route_map:
            raise InputError(
                f"the logs hold no trip{which} from terminal to terminal of the model's route; add logs of that "
                "route, or use a model trained on these"
            )
        raise InputError(f"the logs hold no whole trip{which} to build a cycle from; add logs")
    target_sums = np.sum(trip_sums, axis=0)
    target = whole_statistics(target_sums)
    target[MAXIMA] /= len(trip_sums)
    every = np.concatenate(sums)
    # A piece with a hole or a spike in it could not be driven.
    (usable,) = (
        (every[:, Term.STEPPED] == list(map(len, speeds))) & plausible(whole_statistics(every), STATISTICS)
    ).nonzero()
    return Pool(
        target=Profile(target, np.sum(seconds, axis=0)),
        target_sums=target_sums,
        trips=len(trip_sums),
        speeds=[speeds[index] for index in usable],
        sums=every[usable],
        trip_class=np.array(trip_classes)[usable],
        snippet_class=model.snippets.classify(model.snippets.measure(snippet_sums))[usable],
        snippets_per_trip=snippets_per_trip,
    )


def _trips(shifts: Sequence[Shift], model: Model, class_index: int | None) -> Iterator[tuple[Shift, Trip, int]]:
    """Trips with a spike would spoil the target, so they are left out, unless the logs hold little else."""
    trips = [(shift, trip) for shift in shifts for trip in whole_trips([shift]) if trip.snippets]
    values = statistics_of(trip.segment for _, trip in trips)
    sound = plausible(values, STATISTICS)
    if 2 * np.count_nonzero(sound) < len(trips):
        sound = plausible(values, model.trips.features)
    classes = model.trips.classify(values[:, [STATISTICS.index(name) for name in model.trips.features]])
    for (shift, trip), trip_class, use in zip(trips, classes.tolist(), sound, strict=True):
        if use and class_index in (None, trip_class):
            yield shift, trip, trip_class
