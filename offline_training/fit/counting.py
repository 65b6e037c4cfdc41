"""Counts the hidden Markov model from classified trips and snippets."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats


class Labelled(NamedTuple):
    trip_class: int
    snippet_classes: Sequence[int]


def count_matrices(
    shifts: Iterable[Sequence[Labelled | None]], trip_classes: int, snippet_classes: int, mapped: bool = False
) -> tuple[Floats, Floats, Floats]:
    """Initial, transition and emission, with one added to every count. None is a trip of unknown class.

    With a map a shift begins with the way from the depot, so its first trip is its first whole one.
    """
    initial = np.ones(trip_classes)
    transition = np.ones((trip_classes, trip_classes))
    emission = np.ones((trip_classes, snippet_classes))
    for trips in shifts:
        if first := next(filter(None, trips), None) if mapped else trips[0]:
            initial[first.trip_class] += 1
        for before, after in pairwise(trips):
            if before and after:
                transition[before.trip_class, after.trip_class] += 1
        for trip in filter(None, trips):
            np.add.at(emission[trip.trip_class], list(trip.snippet_classes), 1)
    return _normalised(initial), _normalised(transition), _normalised(emission)


def _normalised(counts: Floats) -> Floats:
    shares: Floats = counts / counts.sum(axis=-1, keepdims=True)
    return shares
