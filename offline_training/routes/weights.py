"""Learns what is usual in each cell, from the paces that were seen there."""

from collections.abc import Iterable

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.place.cells import PACES
from predictor.place.likelihood import MAX_WEIGHT, NEUTRAL_WEIGHT, WEIGHT_STEPS

_PRIOR_PASSES = 0.35  # every pace counts as seen this often, and as expected this often
_NEIGHBOUR = 0.22  # a cell's paces also count this much in each cell beside it, as no alignment is exact
_LIKE_PACE = 0.2  # and this much as the next faster and slower pace
_PRIOR_SHARE = 0.01  # and this share of a cell's passes more, so that no map is so sharp that one odd day is lost on it
_ROUNDS = 8


def learn_succession(drives: Iterable[Ints]) -> Floats:
    """The chance (PACES, PACES) of each pace after each pace, wherever the bus is."""
    pairs = np.concatenate([paces[:-1] * PACES + paces[1:] for paces in drives])
    counts = np.bincount(pairs, minlength=PACES * PACES).reshape(PACES, PACES) + 1
    succession: Floats = counts / counts.sum(axis=1, keepdims=True)
    return succession


def learn_weights(succession: Floats, cells: int, cell: Ints, before: Ints, pace: Ints, count: Floats) -> Ints:
    """Weights (cells, PACES) that bend `succession` to the passes seen: each a cell, its pace and the one before.

    In a cell, a pace's chance is that of `succession` times the cell's odds for it, normalised. Each round sets the
    odds to what was seen over what was expected without them, which climbs to the most likely odds.
    """
    seen, entered = (_blurred(_counts(cells, cell, paces, count)) for paces in (pace, before))
    prior = _PRIOR_PASSES + _PRIOR_SHARE * seen.sum(axis=1, keepdims=True)
    odds = np.ones((cells, PACES))
    for _ in range(_ROUNDS):
        expected = (entered / (odds @ succession.T)) @ succession
        odds = (seen + prior) / (expected + prior)
    weights: Ints = np.rint(np.log(odds) * WEIGHT_STEPS + NEUTRAL_WEIGHT).clip(0, MAX_WEIGHT).astype(np.int8)
    return weights


def _counts(cells: int, cell: Ints, pace: Ints, count: Floats) -> Floats:
    return np.bincount(cell * PACES + pace, count, cells * PACES).reshape(cells, PACES).astype(np.float64)


def _blurred(counts: Floats) -> Floats:
    beside = np.roll(counts, 1, axis=0) + np.roll(counts, -1, axis=0)
    along = (1 - 2 * _NEIGHBOUR) * counts + _NEIGHBOUR * beside
    padded = np.pad(along, ((0, 0), (1, 1)), "edge")
    blurred: Floats = (1 - 2 * _LIKE_PACE) * along + _LIKE_PACE * (padded[:, :-2] + padded[:, 2:])
    return blurred
